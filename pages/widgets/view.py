"""The view: dataset, version, task, filters, tie rule and run. It lives in the address.

The address keeps all that the visitor chose. A task may lack an excluded annotator or a filter's
value, so pages work with `current`: the part of those choices that is in force on this task.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from dissensus.agreement.exclusion import Exclusion, compare_pools
from dissensus.clustering.clusters import with_clusterings
from dissensus.clustering.representations import MOST_TO_PAIR
from dissensus.data import DEMO, Dataset, DissensusError, Selection, Ties, View
from dissensus.data.view import filter_options
from dissensus.data.wording import listing
from dissensus.findings.cleaning import changes_finding, exclusion_warnings
from dissensus.findings.exports import set_aside_finding
from dissensus.findings.models import own_view_note
from dissensus.workspace.datasets import DatasetInfo
from dissensus.workspace.queue import QueueSpec
from dissensus.workspace.run import Run, main_run
from pages.widgets import cached, state, text
from pages.widgets.show import download

TIES: dict[Ties, str] = {"drop": "Leave out", "positive": "Count as positive"}

_options = cached.cached("Listing the columns")(filter_options)
_exclusion = cached.cached("Seeing what the exclusion does")(compare_pools)
_apply = cached.cached("Filtering")(View.apply)
_split = cached.cached("Filtering")(View.split_for)
_with_clusterings = cached.cached("Adding the saved clusterings")(with_clusterings)


def wanted() -> View:
    """All that was chosen in this visit; at first, as the address has it."""
    if "view" not in st.session_state:
        st.session_state["view"] = View.from_query(state.address())
    return st.session_state["view"]


def current() -> View:
    """The view in force: what is `wanted`, without anything that this task lacks."""
    view = wanted()
    if view.describe():
        with suppress(DissensusError):  # the frame says why the dataset can't be opened
            in_force, _ = _split(view, stored())  # shared by views with the same filters
            return replace(view, selection=in_force.selection, ties=in_force.ties)
    return view


def for_task(task: str) -> View:
    """The view that is in force on any task. Says what another task has no use for."""
    in_force, aside = _split(wanted(), stored(task))
    if aside.describe() and task != stored().task:
        _say_set_aside(aside, task)
    return replace(wanted(), task=task, selection=in_force.selection, ties=in_force.ties)


def change(**fields: Any) -> None:
    """Change some of the view's fields."""
    turn_to(replace(wanted(), **fields))


def turn_to(view: View) -> None:
    """Replace the whole view, as for another dataset."""
    if view.dataset != wanted().dataset:
        for name in state.ABOUT_THE_DATASET:
            state.forget(name)
    st.session_state.pop("deleted", None)
    st.session_state["view"] = view
    with suppress(DissensusError):  # now, since a fragment or a dialog runs without the frame
        _write_address()


def exclude(*annotators: str) -> None:
    """Add to the excluded annotators."""
    _filter(exclude=[*wanted().selection.exclude, *annotators])


def exclude_only(annotators: Sequence[str]) -> None:
    """Choose whom this task excludes. Those whom only other tasks have stay excluded."""
    _filter(exclude=[*annotators, *_set_aside().selection.exclude])


def exclusion() -> Exclusion:
    """What the exclusions that are in force do."""
    return _exclusion(dataset(current().with_everyone()), dataset())


def stored(task: str | None = None) -> Dataset:
    """The dataset in view, whole and as it was stored; or another of its tasks."""
    view = wanted()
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
    return state.workspace().datasets.info(wanted().dataset, wanted().version).task_names


def task_to_name(task: str | None = None) -> str | None:
    """This task, or by default the one in view; None if it is the dataset's only one."""
    return (task or stored().task) if len(task_names()) > 1 else None


def finished_runs(task: str | None = None) -> list[Run]:
    """The runs on the dataset in view that are done, the oldest first."""
    return [run for run in state.workspace().runs.on(stored(task)) if run.status().state == "done"]


def choose() -> None:
    """The sidebar's controls. Filters stay folded until one is in use."""
    datasets = state.workspace().datasets
    if (name := wanted().dataset) not in (names := datasets.names()):
        turn_to(View())
        st.session_state["deleted"] = name, st.context.url
    _mention_deletion()
    with st.sidebar, text.errors_as_messages():
        name = wanted().dataset
        _select("Dataset", names, name, lambda name: turn_to(View(name)), describe_name)
        # Once set, the version stays: one that is saved later doesn't change this visit.
        _choose_among("version", datasets.versions(name)[::-1] or [1])
        _choose_among("task", task_names())
        if wanted().describe():  # and from then on, or removing the last filter would fold them
            st.session_state["filters-used"] = True
        with st.expander("Filters", expanded="filters-used" in st.session_state):
            _choose_filters(stored())
        _write_address()


def rerun_if_deleted() -> None:
    """A dataset that is deleted while its page is being drawn leaves only a part of the page."""
    with suppress(DissensusError):  # the frame has said why there is no workspace
        if wanted().dataset not in state.workspace().datasets.names():
            st.rerun()


def show_in_force(*, uses_runs: bool) -> None:
    """Above every page: whether the data is simulated, and what the filters and tie rule do."""
    _show_badge()
    view = current()
    if uses_runs:
        _mention_other_versions(view)
    if view != wanted():
        _say_set_aside(_set_aside())
    if not view.describe():
        return
    sentence = f"In view ({view.describe()}): {dataset().describe()}."
    if not view.selection.exclude:
        text.inform(sentence)
        return
    effect = exclusion()
    with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
        with st.container():
            text.say(f"{sentence} {changes_finding(effect.changes)}")
        download(effect.changes.reset_index, "changed-majorities", "Download the changes")
    if warnings := exclusion_warnings(effect):
        text.warn_of_each(warnings)


def replace_badge(label: str) -> None:
    """For a page that shows other data than the simulated dataset in view: say whose it is."""
    if place := st.session_state.get("badge"):
        place.badge(text.literal(label), color="gray")


def badge_queue(queue: QueueSpec) -> None:
    """A queue may hold real posts while the demo is in view."""
    if queue.dataset != wanted().dataset:
        replace_badge(f'Posts from "{queue.dataset}"')
    elif not queue.held_out:
        replace_badge("Your own posts, scored by a model that learnt from a simulation")


def choose_run(runs: list[Run]) -> Run:
    """A select box of runs. Until one is picked, a better one takes over when it finishes."""
    run = main_run(runs, current().run)
    _select("Run", [each.name for each in runs], run.name, lambda name: change(run=name))
    mention_view_of(run)
    return run


def mention_view_of(run: Run) -> None:
    """Say so if a run's figures follow other filters than those in view."""
    if not run.spec.view.filters_like(current()):
        text.inform(own_view_note(run.name, run.spec.view, judge=bool(run.spec.judge)))


def describe_name(name: str) -> str:
    """A dataset's name, as lists show it."""
    return f"{name} (simulated)" if name == DEMO else name


@st.cache_resource(max_entries=24, show_spinner="Opening the dataset…")
def _load(fingerprint: str, _name: str, _task: str, _version: int) -> Dataset:
    return state.workspace().datasets.load(_name, _task, _version)


def _show_badge() -> None:
    st.session_state["badge"] = None
    if not stored().simulated:
        return
    place = st.session_state["badge"] = st.empty()
    if stored().wholly_simulated:
        label = f'Simulated data: no real people or posts in "{wanted().dataset}"'
        place.badge(text.literal(label), icon=":material/science:", color="violet")
    else:
        replace_badge("Reviewers' own decisions, added to labels from a simulation")


def _write_address() -> None:
    """A link names a version or a task only where there is a choice."""
    view = wanted()
    version = view.version if len(state.workspace().datasets.versions(view.dataset)) > 1 else None
    task = view.task if len(task_names()) > 1 else None
    state.write_address(replace(view, version=version, task=task).to_query())


def _set_aside() -> View:
    """The filters and tie rule that were chosen, but that this task has no use for."""
    return _split(wanted(), stored())[1]


def _say_set_aside(aside: View, task: str | None = None) -> None:
    (text.warn if aside.selection.where else text.note)(set_aside_finding(aside).on_task(task))


def _mention_deletion() -> None:
    """It stays until the page or the view changes, so that an automatic rerun doesn't end it."""
    name, page = st.session_state.get("deleted", (None, None))
    if name is not None and page == st.context.url:
        text.warn(f'There is no dataset "{name}" any more, so this is the demo.')
    else:
        st.session_state.pop("deleted", None)


def _choose_among(field: str, options: Sequence[Any]) -> None:
    """A version or a task; by default the first. One alone needs no select box."""
    if (value := getattr(wanted(), field)) not in options:
        if value is not None:
            text.warn(f'There is no {field} "{value}" here, so this is "{options[0]}".')
        value = options[0]
        st.session_state["view"] = replace(wanted(), **{field: value})
    if len(options) > 1:
        _select(field.title(), options, value, lambda value: change(**{field: value}))


def _choose_filters(whole: Dataset) -> None:
    """The controls show what is in force. A change keeps what was set aside for other tasks."""
    selection, aside = current().selection, _set_aside().selection
    if not (whole.anonymous or whole.confidential):
        _choose_annotators(whole, selection)
    _choose_values(whole, selection, aside)
    if whole.scale.kind == "binary":
        st.radio(
            "When the votes are tied",
            list(TIES),
            format_func=TIES.__getitem__,
            help=text.literal(
                f'A tied post has no majority. It can count as "{whole.scale.positive}" instead.'
            ),
            **state.bound("ties", current().ties, lambda ties: change(ties=ties)),
        )
    if wanted().describe():
        st.button("Clear the filters", on_click=_clear, type="tertiary")


def _choose_annotators(whole: Dataset, selection: Selection) -> None:
    bound = state.bound("exclude", list(selection.exclude), exclude_only)
    st.multiselect("Exclude annotators", whole.annotators.index, placeholder="Nobody", **bound)
    if len(whole.annotators) > MOST_TO_PAIR or selection.most_active:
        most = selection.most_active or MOST_TO_PAIR
        bound = state.bound(
            "active",
            bool(selection.most_active),
            lambda on: _filter(most_active=most if on else None),
        )
        st.toggle(f"Only the {most:,} most active", **bound)


def _choose_values(whole: Dataset, selection: Selection, aside: Selection) -> None:
    options = {**selection.where, **_options(whole)}  # a link can filter on any column

    def keep(column: str, values: list[str]) -> None:
        where = {**wanted().selection.where, column: [*values, *aside.where.get(column, ())]}
        _filter(where={name: kept for name, kept in where.items() if kept})

    def offer(chosen: list[str]) -> None:
        st.session_state["filter-columns"] = chosen
        removed, where = set(columns) - set(chosen), wanted().selection.where
        _filter(where={name: kept for name, kept in where.items() if name not in removed})

    offered = dict.fromkeys([*st.session_state.get("filter-columns", []), *selection.where])
    columns = [column for column in offered if column in options]
    if options:
        bound = state.bound("columns", columns, offer)
        st.multiselect("Keep only some posts, by", list(options), placeholder="All posts", **bound)
    for column in columns:
        values = list(selection.where.get(column, []))
        bound = state.bound(f"where:{column}", values, partial(keep, column))
        st.multiselect(text.literal(column), options[column], placeholder="Any", **bound)


def _clear() -> None:
    st.session_state["filter-columns"] = []
    change(selection=Selection(), ties="drop")


def _filter(**fields: Any) -> None:
    change(selection=replace(wanted().selection, **fields))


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
