"""Where an import goes: to a dataset of its own, or into one that is here already."""

import streamlit as st

from dissensus.data import DEMO
from dissensus.importing.build.datasets import Imported
from dissensus.importing.recipe import Recipe
from dissensus.workspace import recipes, versions
from dissensus.workspace.appending.ids import Unclear
from dissensus.workspace.datasets import DatasetInfo
from pages.data.datasets import open_dataset
from pages.data.importer import choices
from pages.data.importer.files import Files
from pages.widgets import state, text
from pages.widgets.show import file_button

ADD_HELP = "The files are read as that dataset's were, and saved with it as its next version."
SAME_ITEMS = {None: "Let the texts decide", True: "It is the same item", False: "It is another"}
ALL_VOTES = {None: "Let the counts decide", True: "All votes so far", False: "Only new votes"}

# Kept while the files, the choices and the dataset's version stay. A cached function takes `files`
# only as part of its key; an argument that starts with _ is left out of the key.
cached = st.cache_resource(
    scope="session",
    max_entries=2,
    show_spinner="Comparing with the dataset…",
    hash_funcs={
        Recipe: Recipe.to_json,
        Imported: lambda imported: imported.recipe.to_json(),
        Files: lambda files: [t.serial for t in files.annotations + files.annotators + files.items],
        DatasetInfo: lambda info: (info.name, info.version, info.created),
    },
)


def choose_dataset(files: Files, read: recipes.Read) -> None:
    """Offer to add the files to a dataset, whose recipe is then the one to correct."""
    if names := _destinations():
        st.selectbox(
            "Add to a dataset",
            names,
            index=None,
            placeholder="No, make a new one",
            help=ADD_HELP,
            key=choices.uploader_key("add to"),
            width=320,
        )
    if info := _destination():
        choices.start_from(_fitted(info, files, choices.recipe(), read))


def save(imported: Imported, files: Files) -> None:
    """Store the import, and switch to its dataset."""
    given = choices.as_applied(imported.recipe)
    if info := _destination():
        _append(imported, files, given, info)
        return
    datasets = state.workspace().datasets
    with st.container(horizontal=True, vertical_alignment="bottom"):
        suggested = f"my {DEMO}" if files.name == DEMO else files.name[:80]
        name = st.text_input("Name", suggested, width=320).strip()
        taken = name != DEMO and name in datasets.names()
        new_version = taken and st.checkbox("Save as a new version")
        clicked = st.button("Save dataset", type="primary", icon=":material/save:")
        if taken and name in _destinations():
            chosen = {choices.uploader_key("add to"): name}
            st.button("Add to it instead", on_click=st.session_state.update, args=(chosen,))
        _mapping_button(imported)
    notes = _losses(datasets.info(name), files, given, imported) if new_version else []
    for note in notes:
        text.warn(note)
    if clicked:
        upcoming = versions.prepare_replacement(datasets, name, imported, given)
        upcoming.save(datasets, new_version=new_version)
        choices.finish()
        open_dataset(name, " ".join([f'Saved "{name}".', *notes]))


def _append(imported: Imported, files: Files, given: Recipe, info: DatasetInfo) -> None:
    st.subheader(text.literal(f'Adding to "{info.name}"'), anchor=False)
    outcome = st.container()
    same_items = st.radio(
        "When the dataset already has an item's id",
        list(SAME_ITEMS),
        format_func=SAME_ITEMS.__getitem__,
        horizontal=True,
        key=choices.uploader_key(f"same items:{info.name}"),
    )
    all_votes = None
    if imported.dataset.anonymous:
        all_votes = st.radio(
            "On the dataset's items, the file holds",
            list(ALL_VOTES),
            format_func=ALL_VOTES.__getitem__,
            horizontal=True,
            key=choices.uploader_key(f"all votes:{info.name}"),
        )
    with outcome:
        try:
            upcoming = _appended(info, files, given, same_items, all_votes, imported)
        except Unclear as unclear:
            text.inform(unclear.question)
            return
        size = upcoming.imported.dataset.describe()
        text.finding(f"{upcoming.describe(saved=False)} In all, that is {size}.")
        for note in upcoming.notes:
            text.warn(note)
    with st.container(horizontal=True):
        label, icon = "Add to the dataset", ":material/library_add:"
        clicked = st.button(label, type="primary", icon=icon, disabled=upcoming.provenance is None)
        _mapping_button(imported)
    text.note("The present version stays, with its runs and clusterings.")
    if clicked:
        upcoming.save(state.workspace().datasets)
        choices.finish()
        open_dataset(info.name, upcoming.describe())


def _destinations() -> list[str]:
    """The datasets that files can be added to. Real labels aren't mixed into a simulation."""
    stored = state.workspace().datasets.table()
    return list(stored.index[~stored["simulated"]])


def _destination() -> DatasetInfo | None:
    name = st.session_state.get(choices.uploader_key("add to"))
    datasets = state.workspace().datasets
    return versions.appendable(datasets, name) if name in datasets.names() else None


def _mapping_button(imported: Imported) -> None:
    help = "Replay these choices next time, here or on the command line."
    file_button("Save the mapping", imported.recipe.to_json(), "mapping.json", "mapping", help=help)


@cached
def _fitted(info: DatasetInfo, files: Files, given: Recipe, _read: recipes.Read) -> Recipe:
    """As much of the dataset's recipe as fits. The form then shows any question or error."""
    tasks = state.workspace().datasets.load_all(info)
    return recipes.fit_recipe(info.recipe, tasks, given, _read, already_read=True).recipe


@cached
def _appended(
    info: DatasetInfo,
    files: Files,
    given: Recipe,
    same_items: bool | None,
    all_votes: bool | None,
    imported: Imported,
) -> versions.NextVersion:
    return versions.prepare_append(
        state.workspace().datasets, info, imported, given, same_items, all_votes
    )


@cached
def _losses(info: DatasetInfo, files: Files, given: Recipe, imported: Imported) -> list[str]:
    return versions.prepare_replacement(
        state.workspace().datasets, info.name, imported, given
    ).notes
