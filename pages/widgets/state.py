"""What the visitor has chosen. It lives in the address too, so that it survives a reload."""

from collections.abc import Callable, Sequence

import streamlit as st

from dissensus.agreement import summary
from dissensus.clustering.saved import with_clusterings
from dissensus.dataset import Dataset
from dissensus.errors import DissensusError
from dissensus.models.catalog import DEFAULT_MODEL
from dissensus.wording import listing
from dissensus.workspace.datasets import DEMO
from dissensus.workspace.run import Run
from dissensus.workspace.workshop import Workshop
from dissensus.workspace.workspace import Workspace
from pages.widgets import cached, entry, text

KEPT_IN_THE_ADDRESS = ("run", "blur", "blind")  # also on pages that don't draw them

_with_clusterings = cached.cached("Adding the saved clusterings")(with_clusterings)


def workspace() -> Workspace:
    """This visitor's workspace."""
    entry.member()  # fragments and dialogs run without the frame, so they are checked here
    if folder := entry.ACCESS.workshop:
        return Workshop(folder).workspace_of(entry.visitor_token())
    return Workspace()


def remember(name: str, value: str) -> None:
    """Change a choice from the next run of the page."""
    st.session_state[f"chosen:{name}"] = value


def chosen(name: str) -> str | None:
    """A choice made in this visit, else the one in the address."""
    return st.session_state.setdefault(f"chosen:{name}", st.query_params.get(name))


def remembered_choice(
    label: str,
    name: str,
    options: Sequence[str],
    default: str,
    describe: Callable[[str], str] = str,
    *,
    pin_default: bool = True,
) -> str:
    """A select box whose value outlasts the page; unless `pin_default`, only once it is picked."""
    key, wanted = f"widget:{name}", chosen(name)
    value = st.session_state[key] = wanted if wanted is not None and wanted in options else default
    if pin_default or value == wanted:
        remember(name, value)
        st.query_params[name] = value
    st.selectbox(
        label,
        options,
        format_func=describe,
        key=key,
        on_change=lambda: remember(name, st.session_state[key]),
    )
    return value


def remembered_switch(label: str, name: str) -> bool:
    """A toggle that is off at first, and whose value outlasts the page."""
    key = f"widget:{name}"
    if on := chosen(name) == "on":
        st.query_params[name] = "on"
    else:
        st.query_params.pop(name, None)
    st.session_state[key] = on
    st.toggle(label, key=key, on_change=lambda: remember(name, "on" * st.session_state[key]))
    return on


def choose_dataset() -> None:
    """The sidebar's choice of dataset, and of version and task where it has several."""
    datasets = workspace().datasets
    names, wanted = datasets.names(), chosen("dataset")
    if wanted and wanted not in names:
        text.warn(f'There is no dataset "{wanted}" any more, so this is the demo.')
    for choice in KEPT_IN_THE_ADDRESS:
        if value := chosen(choice):
            st.query_params[choice] = value
    with st.sidebar, text.errors_as_messages():
        name = remembered_choice("Dataset", "dataset", names, DEMO, describe_name)
        _choose_version(name)
        tasks = task_names()
        if len(tasks) > 1:
            remembered_choice("Task", "task", tasks, tasks[0])
        else:
            remember("task", tasks[0])
            st.query_params.pop("task", None)
        text.note(f"{dataset().describe()}.")


def _choose_version(name: str) -> None:
    """The newest at first. One that someone saves later doesn't change this visit."""
    if st.session_state.setdefault("last-dataset", name) != name:
        st.session_state["last-dataset"] = name
        remember("version", "")
    remember("version", current := str(version()))
    if len(versions := workspace().datasets.versions(name)) < 2:
        st.query_params.pop("version", None)
        return
    remembered_choice("Version", "version", [str(n) for n in versions[::-1]], current)


def mention_other_versions() -> None:
    """Say where a dataset's runs are, if this version has none."""
    runs = [run for run in workspace().runs.all() if run.spec.dataset == dataset_name()]
    if runs and version() not in (trained := {run.spec.version for run in runs}):
        text.inform(
            f"This is version {version()} of the dataset, and its runs are on version "
            f"{listing(sorted(trained))}. Choose the version in the sidebar, or train again."
        )


def describe_name(name: str) -> str:
    """A dataset's name, as lists show it."""
    return f"{name} (simulated)" if name == DEMO else name


def dataset_name() -> str:
    """The name of the chosen dataset."""
    return chosen("dataset") or DEMO


def version() -> int:
    """The chosen version of the dataset; by default the newest."""
    versions = workspace().datasets.versions(dataset_name())
    return next((n for n in versions if str(n) == chosen("version")), max(versions, default=1))


def dataset(task: str | None = None) -> Dataset:
    """The chosen dataset's chosen task, or another of its tasks."""
    info = workspace().datasets.info(dataset_name(), version())
    number = info.task_number(task or chosen("task"))
    return _load(
        info.tasks[number]["fingerprint"], info.name, info.task_names[number], info.version
    )


def page_dataset() -> Dataset:
    """The chosen dataset, announcing itself if it is simulated."""
    data = dataset()
    if data.simulated:
        st.badge(
            "Simulated data: no real people or posts", icon=":material/science:", color="violet"
        )
    return data


@st.cache_resource(max_entries=24, show_spinner="Opening the dataset…")
def _load(fingerprint: str, _name: str, _task: str, _version: int) -> Dataset:
    return workspace().datasets.load(_name, _task, _version)


def choose_trait(label: str, data: Dataset, none: str | None = None) -> str | None:
    """A select box of traits that keeps its value from page to page. `none` offers no trait."""
    if not data.traits:
        text.note("This dataset has no annotator traits, so there are no groups to compare.")
        return None
    with st.container(width=200):
        options = [*data.traits, ""] if none else data.traits
        return (
            remembered_choice(label, "trait", options, options[0], lambda t: t or str(none)) or None
        )


def finished_runs(data: Dataset) -> list[Run]:
    """The runs on a dataset that are done, the oldest first."""
    return [run for run in workspace().runs.on(data) if run.status().state == "done"]


def chosen_run(runs: list[Run]) -> Run:
    """The run that was picked; at first, the newest of the default model if there is one."""
    return max(
        reversed(runs),
        key=lambda run: (run.name == chosen("run"), run.spec.settings.model == DEFAULT_MODEL),
    )


def choose_run(runs: list[Run]) -> Run:
    """A select box of runs."""
    run = chosen_run(runs)
    # Not pinned, or the first run to finish would stay chosen when a better one has.
    remembered_choice("Run", "run", [each.name for each in runs], run.name, pin_default=False)
    return run


def require_text(data: Dataset, use: str = "Models learn from") -> None:
    """End a page that reads texts, if there are none."""
    if not data.has_text:
        message = f"{use} the items' texts, and this dataset has none."
        text.needs(message, "data", "Import it again with a text column")


def require_overlap(data: Dataset) -> None:
    """End a page that compares annotators, if no two of them labelled the same item."""
    try:
        summary.require_overlap(data)
    except DissensusError as error:
        text.needs(str(error), "data", "See what this data can carry")


def task_names() -> list[str]:
    """The chosen dataset's tasks."""
    return workspace().datasets.info(dataset_name(), version()).task_names


def with_saved_clusterings(data: Dataset) -> Dataset:
    """A stored dataset with its saved clusterings among its traits."""
    return _with_clusterings(data, workspace().clusterings.all(data))
