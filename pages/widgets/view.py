"""The view in force: dataset, version, task, filters, tie rule and run. It lives in the address."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from dissensus.agreement.majority import majority_changes
from dissensus.clustering.clusters import with_clusterings
from dissensus.clustering.representations import MOST_TO_PAIR
from dissensus.data import DEMO, Dataset, Selection, Ties, View
from dissensus.data.view import filter_options
from dissensus.data.wording import listing
from dissensus.findings.agreement import changes_finding
from dissensus.findings.groups import lost_groups_warning
from dissensus.findings.models import own_view_note
from dissensus.workspace.datasets import DatasetInfo
from dissensus.workspace.run import Run, main_run
from pages.widgets import cached, state, text
from pages.widgets.show import download

TIES: dict[Ties, str] = {"drop": "Leave out", "positive": "Count as positive"}

_options = cached.cached("Listing the columns")(filter_options)
_changes = cached.cached("Counting flipped labels")(majority_changes)
_apply = cached.cached("Filtering")(View.apply)
_with_clusterings = cached.cached("Adding the saved clusterings")(with_clusterings)


def current() -> View:
    """As it was last changed in this visit; at first, as the address has it."""
    if "view" not in st.session_state:
        st.session_state["view"] = View.from_query(state.address())
    return st.session_state["view"]


def change(**fields: Any) -> None:
    """Change some of the view's fields."""
    st.session_state["view"] = replace(current(), **fields)


def turn_to(view: View) -> None:
    """Replace the whole view, as for another dataset."""
    st.session_state["view"] = view


def exclude(annotator: str) -> None:
    """Add someone to the excluded annotators."""
    _filter(exclude=[*current().selection.exclude, annotator])


def stored(task: str | None = None) -> Dataset:
    """The dataset in view, whole and as it was stored; or another of its tasks."""
    view = current()
    info = state.workspace().datasets.info(view.dataset, view.version)
    return load(info, task or view.task)


def load(info: DatasetInfo, task: str | None) -> Dataset:
    """A task of any stored dataset, read once for everyone."""
    summary = info.tasks[info.task_number(task)]
    return _load(summary["fingerprint"], info.name, summary["task"], info.version)


def dataset(view: View | None = None, *, clusterings: bool = True) -> Dataset:
    """As `Workspace.open`, but cached: the part that is in view, or in a run's view."""
    view = view or current()
    return through(view, stored()) if clusterings else _apply(view, stored())


def through(view: View, whole: Dataset) -> Dataset:
    """Any stored dataset through a view, with its saved clusterings among its traits."""
    return _apply(view, _with_clusterings(whole, state.workspace().clusterings.all(whole)))


def task_names() -> list[str]:
    """The tasks of the dataset in view."""
    return state.workspace().datasets.info(current().dataset, current().version).task_names


def finished_runs(task: str | None = None) -> list[Run]:
    """The runs on the dataset in view that are done, the oldest first."""
    return [run for run in state.workspace().runs.on(stored(task)) if run.status().state == "done"]


def choose(*, filters_open: bool) -> None:
    """The sidebar's controls. Whatever the workspace no longer has is dropped from the view."""
    datasets = state.workspace().datasets
    if current().dataset not in (names := datasets.names()):
        text.warn(f'There is no dataset "{current().dataset}" any more, so this is the demo.')
        turn_to(View())
    with st.sidebar, text.errors_as_messages():
        name = current().dataset
        _select("Dataset", names, name, lambda name: turn_to(View(name)), describe_name)
        versions = datasets.versions(name)[::-1] or [1]
        if current().version not in versions:  # one that is saved later doesn't change this visit
            change(version=versions[0])
        if len(versions) > 1:
            _select("Version", versions, current().version, lambda n: change(version=n))
        if current().task not in (tasks := task_names()):
            change(task=tasks[0])
        if len(tasks) > 1:
            _select("Task", tasks, current().task, lambda task: change(task=task))
        text.note(f"{stored().describe()}.")
        _drop_what_is_absent(stored())
        with st.expander("Filters and ties", expanded=filters_open or bool(current().describe())):
            _choose_filters(stored())
        # A link names a version or a task only where there is a choice.
        version = current().version if len(versions) > 1 else None
        task = current().task if len(tasks) > 1 else None
        state.write_address(replace(current(), version=version, task=task).to_query())


def show_in_force(*, uses_runs: bool) -> None:
    """Above every page: whether the data is simulated, and what the filters and tie rule do."""
    view = current()
    if stored().simulated:
        label = f'Simulated data: no real people or posts in "{view.dataset}"'
        st.badge(text.literal(label), icon=":material/science:", color="violet")
    if uses_runs:
        _mention_other_versions(view)
    if not view.describe():
        return
    sentence, after = f"In view ({view.describe()}): {dataset().describe()}.", dataset()
    if not view.selection.exclude:
        text.inform(sentence)
        return
    before = dataset(view.with_everyone())
    changes = _changes(before, after)
    with st.container(border=True, gap=None):
        text.say(f"{sentence} {changes_finding(changes)}")
        download(changes.reset_index, "changed-majorities", "Download the changes")
    if warning := lost_groups_warning(before, after):
        text.warn(warning)


def choose_run(runs: list[Run]) -> Run:
    """A select box of runs. Until one is picked, a better one takes over when it finishes."""
    run = main_run(runs, current().run)
    _select("Run", [each.name for each in runs], run.name, lambda name: change(run=name))
    mention_view_of(run)
    return run


def mention_view_of(run: Run) -> None:
    """Say so if a run's figures follow other filters than those in view."""
    if not run.spec.view.filters_like(current()):
        text.inform(own_view_note(run.name, run.spec.view))


def describe_name(name: str) -> str:
    """A dataset's name, as lists show it."""
    return f"{name} (simulated)" if name == DEMO else name


@st.cache_resource(max_entries=24, show_spinner="Opening the dataset…")
def _load(fingerprint: str, _name: str, _task: str, _version: int) -> Dataset:
    return state.workspace().datasets.load(_name, _task, _version)


def _drop_what_is_absent(whole: Dataset) -> None:
    """After a change of task or version, or on following an old link."""
    view, options = current(), _options(whole)
    where = {
        column: kept
        for column, values in view.selection.where.items()
        if (kept := [value for value in values if value in options.get(column, ())])
    }
    excluded = [name for name in view.selection.exclude if name in whole.annotators.index]
    selection = replace(view.selection, where=where, exclude=excluded)
    change(
        selection=Selection(where=where) if whole.anonymous else selection,
        ties=view.ties if whole.scale.kind == "binary" else "drop",
    )
    if current() != view:
        text.warn(f"Some of these don't apply to this data, and were dropped: {view.describe()}.")


def _choose_filters(whole: Dataset) -> None:
    selection, options = current().selection, _options(whole)

    def keep(column: str, values: list[str]) -> None:
        where = {**selection.where, column: values}
        _filter(where={column: values for column, values in where.items() if values})

    def offer(columns: list[str]) -> None:
        st.session_state["filter-columns"] = columns
        _filter(where={name: kept for name, kept in selection.where.items() if name in columns})

    offered = dict.fromkeys([*st.session_state.get("filter-columns", []), *selection.where])
    columns = [column for column in offered if column in options]
    if options:
        bound = state.bound("columns", columns, offer)
        st.multiselect("Columns", list(options), placeholder="All items", **bound)
    for column in columns:
        values = list(selection.where.get(column, []))
        bound = state.bound(f"where:{column}", values, partial(keep, column))
        st.multiselect(text.literal(column), options[column], placeholder="Any", **bound)
    if not whole.anonymous:
        _choose_annotators(whole, selection)
    st.radio(
        "Tied items",
        list(TIES),
        format_func=TIES.__getitem__,
        disabled=whole.scale.kind != "binary",
        help="A tie has no majority. On a binary scale it can count as positive: half or more.",
        **state.bound("ties", current().ties, lambda ties: change(ties=ties)),
    )


def _choose_annotators(whole: Dataset, selection: Selection) -> None:
    bound = state.bound("exclude", list(selection.exclude), lambda names: _filter(exclude=names))
    st.multiselect("Exclude annotators", whole.annotators.index, placeholder="Nobody", **bound)
    if len(whole.annotators) > MOST_TO_PAIR or selection.most_active:
        most = selection.most_active or MOST_TO_PAIR
        bound = state.bound(
            "active",
            bool(selection.most_active),
            lambda on: _filter(most_active=most if on else None),
        )
        st.toggle(f"Only the {most:,} most active", **bound)


def _filter(**fields: Any) -> None:
    change(selection=replace(current().selection, **fields))


def _select(
    label: str,
    options: Sequence[Any],
    value: Any,
    on_change: Callable[[Any], None],
    describe: Callable[[Any], str] = str,
) -> None:
    st.selectbox(label, options, format_func=describe, **state.bound(label, value, on_change))


def _mention_other_versions(view: View) -> None:
    """Say where a dataset's runs are, if this version has none."""
    runs = [run for run in state.workspace().runs.all() if run.spec.dataset == view.dataset]
    if runs and view.version not in (trained := {run.spec.version for run in runs}):
        text.inform(
            f"This is version {view.version} of the dataset, and its runs are on version "
            f"{listing(sorted(trained))}. Choose the version in the sidebar, or train again."
        )
