"""The guesses about columns, labels and annotators, each with a control that corrects it."""

from collections.abc import Sequence

import streamlit as st

from dissensus.agreement.majority import preview_cuts
from dissensus.data import Dataset, DissensusError
from dissensus.data.wording import listing
from dissensus.importing.build.datasets import Imported
from dissensus.importing.build.tasks import find_tasks
from dissensus.importing.guesses.answers import label_columns
from dissensus.importing.guesses.contents import MOST_GUESSED_LABELS
from dissensus.importing.guesses.draft import Draft
from dissensus.importing.guesses.layouts import LAYOUTS
from dissensus.importing.guesses.scales import all_labels, chosen_order, found_labels, propose_order
from dissensus.importing.guesses.traits import is_amount
from dissensus.importing.limits import MOST_LABELS
from dissensus.importing.log import ImportLog
from dissensus.importing.recipe import ALL_BUT, EVERY_VALUE, NO_COLUMN, Recipe, new_key
from dissensus.importing.values import all_numbers, spelled_as
from pages.data.importer import choices
from pages.data.importer.choices import bound, correct, cuts_input
from pages.widgets import text
from pages.widgets.show import percent, table

MEANINGS = {
    "item": "What was labelled: an id, several columns together, or the text itself.",
    "annotator": "Who labelled it.",
    "label": "What they chose. Each column becomes a task of its own.",
    "text": "The post. Only the models need it.",
    "context": "What the post replies to.",
    "split": "The dataset's own train, dev and test split.",
}
SEPARATORS = {
    None: "Detect",
    "": "No",
    "\n": "On separate lines",
    ",": "With commas",
    ";": "With semicolons",
    "|": "With bars",
}


def choose_layout(layout: str | None) -> None:
    """The select box of layouts."""
    st.selectbox(
        "Layout",
        list(LAYOUTS),
        index=None if layout is None else 0,
        format_func=lambda name: LAYOUTS[name].title,
        **bound("layout", layout),
    )


def choose_columns(draft: Draft) -> None:
    """A control for the layout, and for each role that a column can have."""
    st.subheader("Columns", anchor=False)
    recipe, names = draft.recipe, list(draft.frame.columns)
    choose_layout(recipe.layout)
    if block := list(draft.long.columns):
        with st.expander(f"The {len(block):,} columns that hold labels"):
            options = [*block, *(name for name in draft.headings if name not in block)]
            st.multiselect("Label columns", options, **bound("columns", block))
    places = [*st.columns(3), *st.columns(3)]
    for place, (role, meaning) in zip(places, MEANINGS.items(), strict=True):
        value = getattr(recipe, role)
        if role in ("item", "label"):
            place.multiselect(
                role.capitalize(), names, help=meaning, wrap=False, **bound(role, list(value or ()))
            )
            continue
        place.selectbox(
            role.capitalize(),
            [NO_COLUMN, *names],
            index=None if value is None else 0,
            format_func=lambda name: name or "(none)",
            help=meaning,
            **bound(role, value),
        )
    for column, value in recipe.keep.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            text.note(f"Using {describe_kept(column, value)}.")
            st.button("Change", key=f"keep:{column}", on_click=correct, args=("keep", {}))
    _missing(draft)


def describe_kept(column: str, value: str) -> str:
    """The rows that are used, in a few words: `round: 2`."""
    if value.startswith(ALL_BUT):
        return f"{column}: all but {value.removeprefix(ALL_BUT)}"
    return f"{column}: {'all; the latest counts' if value == EVERY_VALUE else value}"


def _missing(draft: Draft) -> None:
    codes = sorted({code for found in draft.missing.values() for code in found})
    text.note(f"Read as missing: {', '.join(['empty cells', *codes])}.")
    with st.expander("Change what is read as missing"):
        names = list(dict.fromkeys([*draft.missing, *draft.frame, *draft.profiles]))
        another = st.selectbox("Add a column", names[len(draft.missing) :], index=None, width=320)
        for name in [*draft.missing, *filter(None, [another])]:
            missing = draft.missing.get(name, [])

            def store(chosen: list[str], name: str = name) -> dict[str, Sequence[str]]:
                if name in (draft.recipe.label or ()):
                    choices.forget_scale()
                return {**draft.recipe.missing, name: chosen}

            commonest = draft.cells(name).value_counts().index[:200]
            options = list(dict.fromkeys([*missing, *commonest]))
            st.multiselect(
                text.literal(f"Missing in {name}"),
                options,
                placeholder="Only empty cells",
                **bound("missing", missing, store, name),
            )


def choose_labels(draft: Draft, imported: Imported | None) -> None:
    """The controls for the first task's labels; other tasks follow where the choices fit."""
    recipe = draft.recipe
    if not recipe.label:
        return
    st.subheader("Labels", anchor=False)
    scale, recoding = st.container(), st.expander("Rename, abstain or multi-select")
    with recoding:
        st.selectbox(
            "Several choices in a cell",
            list(SEPARATORS),
            format_func=lambda mark: SEPARATORS.get(mark, mark),
            placeholder=SEPARATORS[None],
            width=320,
            **bound("multi_select", recipe.multi_select),
        )
    try:
        columns = label_columns(draft.frame, recipe, ImportLog())
        found = found_labels(find_tasks(draft.frame, recipe, ImportLog())[0].labels)
    except DissensusError:
        return  # the preview says why
    with recoding:
        _recode(all_labels(columns.values()), recipe)
    with scale:
        if recipe.label_bins or (len(found) > MOST_GUESSED_LABELS and all_numbers(found)):
            cuts_input("Cut the scores into bins that start at", "label_bins", recipe.label_bins)
        if 2 <= len(found) <= MOST_LABELS and imported:
            _scale(found, recipe, imported.before_binarising)
        elif recipe.order:
            _order(found, recipe)


def _recode(labels: list[str], recipe: Recipe) -> None:
    if len(labels) > 2 * MOST_GUESSED_LABELS:
        return
    renamed = list(dict.fromkeys(recipe.rename.get(label, label) for label in labels))
    st.multiselect(
        "Abstentions",
        renamed,
        help='Answers such as "unclear", which are counted but don\'t vote.',
        placeholder="None",
        **bound("abstain", [label for label in recipe.abstain if label in renamed]),
    )
    with st.container(horizontal=True):
        for label in labels:

            def store(name: str, label: str = label) -> dict[str, str]:
                names = {**recipe.rename, label: name.strip()}
                return {old: new for old, new in names.items() if new}

            st.text_input(
                text.literal(f"Rename {label}"),
                width=200,
                **bound("rename", recipe.rename.get(label, ""), store, label),
            )


def _scale(found: list[str], recipe: Recipe, dataset: Dataset) -> None:
    labels = list(dataset.scale.labels)
    positive = [label for label in spelled_as(recipe.positive or (), labels) if label in labels]
    if dataset.scale.kind == "binary":
        st.selectbox(
            "Positive label",
            labels,
            help="What is being looked for, such as hate or irony.",
            width=320,
            **bound("positive", positive[0] if positive else labels[1]),
        )
        return
    left, right = st.columns(2)
    with left:
        _order(found, recipe)
    if dataset.scale.kind == "nominal":
        title = "Binarise: the labels that count as positive"
        right.multiselect(
            title, labels, placeholder="Keep all labels", **bound("positive", positive)
        )
        return

    def and_above(lowest: str | None) -> list[str] | None:
        return labels[labels.index(lowest) :] if lowest else None

    with right:
        st.selectbox(
            "Binarise: positive from",
            labels[1:] if len(positive) < 2 or positive[0] != labels[0] else labels,
            index=None,
            placeholder="Keep all labels",
            **bound("positive", next(iter(positive), None), and_above),
        )
    if len(labels) <= MOST_GUESSED_LABELS and len(dataset.annotations):
        shares = {
            name: percent(name.replace("_", " ").capitalize())
            for name in ("positive_labels", "positive_majorities")
        }
        table(preview_cuts(dataset), "cuts", shares)
        text.note("A majority changes if it becomes a tie, or falls on the other side of the cut.")


def _order(found: list[str], recipe: Recipe) -> None:
    if recipe.label_bins:
        return
    proposal, order = propose_order(found), list(chosen_order(found, recipe))
    st.multiselect(
        "Order, low to high",
        list(dict.fromkeys([*order, *(proposal or found)])),
        help="Pick every label in order. Leave it empty if they are unordered categories.",
        placeholder="Unordered",
        wrap=len(found) <= MOST_GUESSED_LABELS,
        **bound("order", order),
    )
    if proposal and not order:
        label = text.literal(f"Use the order {listing(proposal, most=7)}")
        st.button(label, type="primary", on_click=correct, args=("ordinal", True))


def choose_traits(draft: Draft) -> None:
    """The traits, their bins and merges, and pseudonyms."""
    recipe = draft.recipe
    if not recipe.annotator:
        return
    st.subheader("Annotators", anchor=False)
    traits = list(recipe.traits or ())
    st.multiselect(
        "Traits",
        draft.trait_options,
        help="Columns that describe the annotator, such as age or gender. The preview says why "
        "another was not taken; add it here to overrule that.",
        placeholder="None",
        **choices.bound_traits(traits),
    )
    st.toggle(
        "Replace annotators' ids with pseudonyms",
        help="The real ids aren't stored. A saved mapping gives the same pseudonyms next time, "
        "so keep it private.",
        **bound("pseudonym_key", bool(recipe.pseudonym_key), lambda on: new_key() if on else None),
    )
    if traits:
        with st.expander("Bin numbers, or merge small groups"):
            _grouping(draft, traits)


def _grouping(draft: Draft, traits: list[str]) -> None:
    recipe = draft.recipe
    numeric = [name for name in traits if is_amount(draft.cells(name).drop_duplicates())]
    codes = [name for name in numeric if name in recipe.categorical]
    st.number_input(
        "Merge groups with fewer annotators than",
        0,
        width=320,
        **bound("merge_below", recipe.merge_below),
    )
    if numeric:
        st.multiselect(
            "Numbers that are codes, not amounts",
            [n for n in numeric if n not in recipe.bins],
            **bound("categorical", codes),
        )
    with st.container(horizontal=True):
        for name in (name for name in numeric if name not in codes):

            def store(cuts: list[float], name: str = name) -> dict[str, Sequence[float]]:
                return {
                    trait: at for trait, at in {**choices.recipe().bins, name: cuts}.items() if at
                }

            cuts_input(f"Bins of {name} start at", "bins", recipe.bins.get(name, ()), store)
