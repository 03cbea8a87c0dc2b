"""A plan for the next labels: which items get them, from whom, and what they should bring."""

from collections import deque
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.agreement import sample_size
from dissensus.agreement.allocation import MOST_AN_ITEM, allocate, forecast, surely_split
from dissensus.agreement.items import describe_votes, texts_of
from dissensus.agreement.kappa import measure_agreement
from dissensus.agreement.release import release_evidence
from dissensus.agreement.significance import LEVEL
from dissensus.agreement.vote_model import VoteModel
from dissensus.data import PAIR, Dataset, DissensusError, Scale
from dissensus.data.result import Result

RELIABILITY, GAP = 0.8, 0.1
NEWCOMER = "new annotator {}"


@dataclass(frozen=True)
class Plan(Result):
    """Which labels to ask for next.

    Attributes:
        budget: the most labels that could be asked for.
        sheet: a row for each label to ask for: the `item`, an `annotator` who hasn't labelled it,
            an empty `new label` whose heading names the task, and the item's `text` and `context`.
        items: for each item in the sheet, its present `votes` in words and its `new_labels`.
        forecast: a row each for the items that will be `tied`; those whose majority will have
            `flipped`; and how many more than today will have the label that most annotators would
            choose, as `gained`. Each has its count `now`, its expected `value`, and a 95% interval
            from `low` to `high`.
        split: the items that get no labels because people are surely split on them.
        newcomers: the names in the sheet that stand for people still to be recruited.
        reliability: for each number of `raters`, the `value` of the reliability of their average,
            from `low` to `high`.
        wanted_reliability, raters_needed: the aim, and how many raters an item needs to reach it;
            None if no number would.
        raters_now: the median number of labels an item.
        trait, gap, recruiting: with `by`, a row for each of that trait's groups, and else None. It
            has the group's `annotators`; its `difference` from the others in giving a `label`,
            from `low` to `high`; its `state` ("differs", "no such gap" or "open"); and how many
            people to `recruit` from it to settle that.
        other_recruits: how many more it takes from the other groups, to compare those with.
        scale: that of the labels.
    """

    budget: int
    sheet: pd.DataFrame
    items: pd.DataFrame
    forecast: pd.DataFrame
    split: pd.Index
    newcomers: list[str]
    reliability: pd.DataFrame
    wanted_reliability: float
    raters_needed: int | None
    raters_now: float
    trait: str | None
    gap: float
    recruiting: pd.DataFrame | None
    other_recruits: int
    scale: Scale


def plan_labels(
    dataset: Dataset,
    budget: int,
    *,
    reliability: float = RELIABILITY,
    by: str | None = None,
    gap: float = GAP,
    whole: Dataset | None = None,
    seed: int = 0,
) -> Plan:
    """Spend a budget of labels where they will settle most majorities.

    Args:
        dataset: the labels so far. Some item must have two. Its annotators get the new work.
        budget: how many labels can be bought. Any that would bring nothing are left unspent.
        reliability: the aim for the average of an item's labels, between 0 and 1.
        by: a trait, to say whom to recruit to settle whether its groups label differently.
        gap: the smallest such difference that matters, as a share of the labels or of the scale.
        whole: the dataset before any filter, so that labels outside the filter count as given.
        seed: for the simulations and the assignment.

    Example:
        >>> plan = plan_labels(Selection(most_active=20).apply(demo), 100, whole=demo)
        >>> len(plan.sheet), plan.forecast.index.tolist()
        (100, ['tied', 'flipped', 'gained'])
    """
    _check(budget, reliability, gap)
    agreement, rng = measure_agreement(dataset), np.random.default_rng(seed)
    votes = dataset.votes()
    votes = votes[votes.any(axis=1)]
    counts, scale = votes.to_numpy(), dataset.scale
    pool = pd.Index([], dtype="str") if dataset.anonymous else dataset.annotators.index
    answered = _answered(whole or dataset, pool)
    free = len(pool) - answered["item"].value_counts().reindex(votes.index, fill_value=0).to_numpy()
    room = free if np.median(free) >= 2 else np.full(len(votes), MOST_AN_ITEM)
    model = VoteModel.fit(counts, scale)
    bought = allocate(counts, room, int(budget), model, scale, dataset.ties, rng)
    wanted = pd.Series(bought, votes.index, name="new_labels")[bought > 0]
    sheet = _assign(wanted, pool, answered, rng)
    sheet[sheet_heading(dataset.task)] = pd.Series(dtype="str")
    single = sample_size.single_reliability(agreement.coefficients)
    recruiting, others = None, 0
    if by is not None:
        _check_trait(dataset, by)
        shown = release_evidence(dataset, agreement).traits.at[by, "rate_p"] <= LEVEL
        recruiting, others = sample_size.recruits_needed(dataset, by, gap, shown=shown)
    return Plan(
        budget=int(budget),
        sheet=sheet.join(texts_of(dataset), on="item"),
        items=describe_votes(votes.loc[wanted.index], scale).to_frame("votes").join(wanted),
        forecast=forecast(counts, bought, model, scale, dataset.ties, rng),
        split=votes.index[surely_split(counts, scale)],
        newcomers=sorted(set(sheet["annotator"]) - set(pool)),
        reliability=sample_size.reliability_curve(single),
        wanted_reliability=reliability,
        raters_needed=sample_size.raters_needed(single[0], reliability),
        raters_now=float(votes.sum(axis=1).median()),
        trait=by,
        gap=gap,
        recruiting=recruiting,
        other_recruits=others,
        scale=scale,
    )


def sheet_heading(task: str) -> str:
    """The heading of the column to fill in, by which an append recognises a sheet and its task."""
    return "new label" if task == "label" else f"new label ({task})"


def _check(budget: int, reliability: float, gap: float) -> None:
    if not (budget >= 1 and float(budget).is_integer()):
        raise DissensusError(f"The budget is a number of labels, 1 or more, not {budget}.")
    if not 0 < reliability < 1:
        raise DissensusError(f"A reliability is between 0 and 1, such as 0.8, not {reliability:g}.")
    if not 0.01 <= gap <= 1:
        raise DissensusError(f"The gap is a share from 0.01 to 1, such as 0.1, not {gap:g}.")


def _check_trait(dataset: Dataset, trait: str) -> None:
    dataset.groups(trait)  # which says why, if there is no such trait
    if trait in dataset.derived:
        raise DissensusError(f'"{trait}" was found in the labels, so you can\'t recruit by it.')


def _answered(dataset: Dataset, pool: pd.Index) -> pd.DataFrame:
    """The pool's pairs of item and annotator that have a label or an abstention."""
    pairs = pd.concat([dataset.annotations[PAIR], dataset.abstentions[PAIR]]).drop_duplicates()
    return pairs[pairs["annotator"].isin(pool)]


def _assign(
    wanted: pd.Series, pool: pd.Index, answered: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """Annotators take turns, so that the work is even. One who has seen an item keeps their place.

    Where everyone has seen it, it goes to people who are still to be recruited.
    """
    seen = answered[answered["item"].isin(wanted.index)].groupby("item")["annotator"].agg(set)
    names = (NEWCOMER.format(number) for number in range(1, len(pool) + MOST_AN_ITEM + 1))
    newcomers = [name for name in names if name not in pool][:MOST_AN_ITEM]
    queue, rows = deque(rng.permutation(pool.tolist()).tolist()), []
    for item, labels in wanted.items():
        seen_by = seen.get(item, ())
        skipped: list[str] = []
        chosen: list[str] = []
        while queue and len(chosen) < labels:
            if (annotator := queue.popleft()) in seen_by:
                skipped.append(annotator)
            else:
                chosen.append(annotator)
        queue.extendleft(reversed(skipped))
        queue.extend(chosen)
        rows += [(item, name) for name in [*chosen, *newcomers][:labels]]
    sheet = pd.DataFrame(rows, columns=PAIR, dtype="str")
    return sheet.sort_values(["annotator", "item"], ignore_index=True)
