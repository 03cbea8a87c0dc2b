"""The page's controls, and the results that its parts share."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from dissensus.agreement.kappa import Agreement, Rules
from dissensus.agreement.outvoted import Outvoting, compare_outvoting, measure_outvoting
from dissensus.agreement.release import TraitSplit, split_by
from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset
from dissensus.findings.outvoted import outvoted_gap_finding
from dissensus.findings.record import Finding, paragraph
from dissensus.findings.release import Release, judge_release
from pages.widgets import cached, state, text, view
from pages.widgets.show import choose_one


@dataclass(frozen=True)
class Analysis:
    """A filtered dataset, under some rules, split by up to two traits."""

    dataset: Dataset
    rules: Rules
    trait: str | None
    crossed_with: str | None
    min_group: int

    @property
    def agreement(self) -> Agreement:
        return cached.measure_agreement(self.dataset, **vars(self.rules))

    @property
    def outvoting(self) -> Outvoting:
        return _outvoting(self.dataset, self.rules)

    @property
    def outvoted_by_group(self) -> pd.DataFrame:
        traits = self.trait or "", self.crossed_with
        return _outvoted_by_group(self.dataset, self.rules, *traits, self.min_group)

    @property
    def task(self) -> str | None:
        """The task for a verdict to name, if there are several."""
        return view.task_to_name(self.dataset.task)

    def say(self, first: Finding, *rest: Finding) -> None:
        """Show a verdict, with its task."""
        text.finding(paragraph(first.on_task(self.task), *rest))

    @property
    def release(self) -> Release:
        return _release(self.dataset, self.rules, self.min_group, self.agreement)

    @property
    def groups(self) -> pd.Series | None:
        return self.dataset.groups(self.trait, self.crossed_with) if self.trait else None

    @property
    def split(self) -> TraitSplit:
        return _split(self.dataset, self.rules, self.trait, self.crossed_with, self.min_group, self)

    @property
    def gap(self) -> Finding | None:
        """Whether one of the trait's groups is outvoted more than the rest."""
        if not self.trait:
            return None
        return outvoted_gap_finding(self.outvoting, self.outvoted_by_group, self.split)

    def groups_or_advice(self) -> pd.Series | None:
        """The groups; if there are none, says how to get some."""
        groups = self.groups
        if groups is not None and groups.notna().any():
            return groups
        if self.dataset.traits:
            text.inform("Choose a trait that these annotators have under Split by.")
        else:
            text.inform(
                "This needs annotator traits. Import an annotator file, or save a clustering."
            )
        return None


def choose_analysis(dataset: Dataset) -> Analysis:
    """The controls, which are all about annotators."""
    if dataset.anonymous or dataset.confidential:
        return Analysis(dataset, Rules(dataset.ties), None, None, MIN_GROUP)
    trait = state.choose_trait("Split by", dataset, none="Nobody: show everyone")
    others = [name for name in dataset.traits if trait and name != trait]
    with st.popover("Options"):
        second = st.selectbox("And by", others, None, placeholder="Nothing") if others else None
        rules, min_group = _choose_rules(dataset)
    return Analysis(dataset, rules, trait, second, min_group)


_outvoting = cached.cached("Counting who is outvoted")(measure_outvoting)


@cached.cached("Counting who is outvoted")
def _outvoted_by_group(
    dataset: Dataset, rules: Rules, trait: str, crossed_with: str | None, min_group: int
) -> pd.DataFrame:
    groups = dataset.groups(trait, crossed_with)
    return compare_outvoting(_outvoting(dataset, rules), groups, min_group)


@cached.cached("Testing every trait")
def _release(dataset: Dataset, rules: Rules, min_group: int, _agreement: Agreement) -> Release:
    return judge_release(dataset, _agreement, min_group=min_group)


@cached.cached("Comparing the groups")
def _split(
    dataset: Dataset,
    rules: Rules,
    trait: str | None,
    crossed_with: str | None,
    min_group: int,
    _analysis: Analysis,
) -> TraitSplit:
    return split_by(
        dataset, _analysis.agreement, _analysis.release, trait or "", crossed_with, min_group
    )


def _choose_rules(dataset: Dataset) -> tuple[Rules, int]:
    """The rules for a kappa, and the smallest group to test."""
    own_vote = choose_one(
        "Own vote",
        ["Counts", "Left out"],
        help="The released label includes each annotator's own vote, which flatters everyone. "
        "Leave it out to compare them with the others only.",
        key="rules:own-vote",
        persist_state="session",
    )
    min_items = st.number_input(
        "Fewest items for a kappa",
        1,
        value=Rules.min_items,
        key="rules:items",
        persist_state="session",
    )
    min_group = st.number_input(
        "Smallest group to test", 2, value=MIN_GROUP, key="rules:group", persist_state="session"
    )
    return Rules(dataset.ties, own_vote == "Counts", min_items), min_group
