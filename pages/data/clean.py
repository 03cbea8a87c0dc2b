"""Who fails a check, what excluding people would do, and saving the result as a version."""

from dataclasses import replace
from typing import Any

import streamlit as st

from dissensus.agreement.exclusion import Exclusion
from dissensus.agreement.item_lists import items_labelled_by
from dissensus.agreement.screening import (
    MIN_SECONDS,
    PASS_MARK,
    Screening,
    gold_columns,
    screen_annotators,
    time_columns,
)
from dissensus.data import DEMO, Dataset
from dissensus.data.dataset import ANONYMOUS
from dissensus.data.wording import count, quoted
from dissensus.figures.curation import charted_groups, exclusion_bars
from dissensus.findings import cleaning
from dissensus.findings.record import paragraph
from pages.data import datasets
from pages.widgets import cached, items, state, text, view
from pages.widgets.show import choose_share, table

RULES = {
    "straight-lining": "One label for nearly everything",
    "gold": "Failed the gold posts",
    "speed": "Implausibly fast",
    "careless": "Follows nothing",
}
NO_COLUMN = {None: "Find it by its name", "": "Don't check"}
_screen = cached.cached("Checking each annotator")(screen_annotators)


def show() -> None:
    """The checks, the choice of whom to exclude, and its effect."""
    dataset = view.dataset(view.current().with_everyone())
    if dataset.anonymous or dataset.annotations.empty:
        text.inform(ANONYMOUS if dataset.anonymous else "There are no annotators here to check.")
        return
    headline, controls = st.columns([5, 1])
    with controls, st.popover("Options"):
        screening = _screen(dataset, **_choose_checks(dataset))
    with headline:
        text.finding(cleaning.screening_finding(screening))
        text.note(cleaning.checks_note(screening))
    if len(why := cleaning.reasons(screening)):
        items.table(why.to_frame(), "failed-checks", lambda name: _posts_by(dataset, [name]))
        text.note("Click someone to read their labels.")
    _choose_whom(screening)
    if excluded := list(view.current().selection.exclude):
        _before_and_after(dataset, view.exclusion())
        _save(screening, excluded)


def _choose_checks(dataset: Dataset) -> dict[str, Any]:
    """The arguments of `screen_annotators`. A column is only offered if it could serve."""
    chosen: dict[str, Any] = {}
    for name, label, columns in (
        ("gold", "Gold answers", gold_columns(dataset)),
        ("time", "Time spent", time_columns(dataset, any_name=True)),
    ):
        options: list[Any] = [*NO_COLUMN, *columns]
        chosen[name] = st.selectbox(label, options, format_func=lambda c: NO_COLUMN.get(c, c))
    chosen["pass_mark"] = choose_share("Gold posts to get right", PASS_MARK)
    chosen["min_seconds"] = st.number_input("Fewest seconds for a label", 0.0, value=MIN_SECONDS)
    return chosen


def _choose_whom(screening: Screening) -> None:
    st.subheader("Whom to exclude", anchor=False)
    excluded = list(view.current().selection.exclude)
    with st.container(horizontal=True):
        for rule in screening.flags:
            if failing := screening.flagged(rule):
                label = f"Exclude {len(failing):,}: {RULES[rule].lower()}"
                done = set(failing) <= set(excluded)
                st.button(label, on_click=view.exclude, args=failing, disabled=done)
    bound = state.bound("clean", excluded, view.exclude_only)
    st.multiselect(
        "Excluded", view.stored().annotators.index, placeholder="Choose by hand", **bound
    )
    if not excluded:
        text.note("Nothing is stored until you save. You will see first what it would change.")


def _before_and_after(dataset: Dataset, effect: Exclusion) -> None:
    """The effect of the exclusion, without its warnings: every page shows those at its top."""
    st.subheader("Before and after", anchor=False)
    verdict = cleaning.verdict_change_finding(effect)
    steady = verdict if verdict and verdict.verdict != "found" else None
    text.say(paragraph(steady, cleaning.agreement_change_finding(effect)))
    left, right = st.columns(2, gap="large")
    with left:
        table(cleaning.before_and_after(effect), "before-and-after", height="content")
        title = "Posts whose majority changes without them."
        changed = items.Items(title, dataset, effect.changes.index, effect.annotators.index)
        if len(effect.changes):
            label = f"Read the {count(len(effect.changes), 'post')} whose majority changes"
            items.button(label, lambda: changed._replace(more=effect.changes), "changed")
    with right:
        if len(groups := charted_groups(effect)):
            st.markdown("**Who is lost**")

            def lost(bar: dict[str, Any]) -> items.Items:
                trait, group = groups.index[bar["y"]]
                theirs = dataset.groups(trait)[effect.annotators.index] == group
                return _posts_by(dataset, list(theirs.index[theirs]))

            items.chart(exclusion_bars(effect), "who-is-lost", lost)
        items.table(effect.annotators, "excluded", lambda name: _posts_by(dataset, [name]))


def _posts_by(dataset: Dataset, annotators: list[str]) -> items.Items:
    title = f"Posts labelled by {quoted(annotators, last='or')}."
    return items.Items(title, dataset, items_labelled_by(dataset, annotators), annotators)


def _save(screening: Screening, excluded: list[str]) -> None:
    workspace, wanted = state.workspace(), view.wanted()
    if not workspace.may("save dataset"):
        text.inform("An administrator can save this as a version.")
        return
    with st.form("save-exclusion", enter_to_submit=False):
        reason = st.text_input("Reason", cleaning.suggested_reason(screening, excluded))
        place = f'as "{DEMO} cleaned"' if wanted.dataset == DEMO else "as a new version"
        text.note(
            f"This stores the whole dataset {place}, without them in any task. "
            f"{cleaning.still_kept_note(wanted.dataset)} "
            "The report and a release print the reason, so name nobody in it."
        )
        if st.form_submit_button("Save as a version", type="primary"):
            saved = workspace.datasets.exclude(
                wanted.dataset, wanted.selection.exclude, reason, version=wanted.version
            )
            view.turn_to(replace(wanted.with_everyone(), version=None))
            message = f'Saved version {saved.version} of "{saved.name}".'
            datasets.open_dataset(saved.name, message)
