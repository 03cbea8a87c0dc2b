"""Auditing outside judges against the people who labelled the data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.majority import differ, firmness, majority_codes
from dissensus.agreement.violations import flagged_labels, most_flagged
from dissensus.bias.lexicon import TERMS
from dissensus.bias.mentions import find_mentions
from dissensus.bias.sides import Side, measure_sides, place_annotators, recluster, strictness_of
from dissensus.bias.terms import clearest_first, rates_by_term
from dissensus.data import Dataset, DissensusError, unknown
from dissensus.data.judge import Judge
from dissensus.data.result import Result
from dissensus.data.wording import quoted
from dissensus.evaluation.fitness import Share
from dissensus.evaluation.judges import Judged, cross_fit
from dissensus.evaluation.metrics import actual_variance
from dissensus.evaluation.stand_in import (
    Estimate,
    Ranking,
    StandIn,
    measure_stand_in,
    rank_judges,
)

FEWEST_TO_CORRELATE = 30  # items


@dataclass(frozen=True)
class Failures:
    """Where a judge differs from the majority.

    Attributes:
        posts: for each item: the `judge`'s label, whether its majority is `clear` (firm, in the
            sense of `firmness`), and whether the judge is `wrong`. Tied items are left out.
        clear, contested: how often it is wrong on each kind.
        missed: the violations that it doesn't flag; of none on a nominal scale.
        terms: for each `kind` of error and social-group `term` that has clearly more of them: the
            `posts` with the term, their `rate` of that error, and that of the `others`.
        terms_tested: how many terms had enough posts to test.
        confidence: Pearson's r between its doubt and the variance of people's votes; None if it
            gives only labels, or neither varies.
    """

    posts: pd.DataFrame
    clear: Share
    contested: Share
    missed: Share
    terms: pd.DataFrame
    terms_tested: int
    confidence: Estimate | None


@dataclass(frozen=True)
class JudgeAudit:
    """One judge against the people.

    Attributes:
        judged: the `judge`, the `dataset` of the items that it answered, and its `labels` for them.
        outcomes: for each item, whether it was "answered", "refused", "unreadable" or "missing".
        evaded: of the violations that it was asked about, those that it gave no usable answer for.
        stand_in: whether it can replace an annotator, and how many it is worth.
        sides: by trait and saved clustering, the clearest first.
        failures: where it differs from the majority.
        strictness: how far above people it labels, as a share of the scale's length.
        not_people: how many annotators were left out of the people, being judges themselves.
    """

    judged: Judged
    outcomes: pd.Series
    evaded: Share
    stand_in: StandIn
    sides: dict[str, Side]
    failures: Failures
    strictness: float
    not_people: int

    @property
    def judge(self) -> Judge:
        """The judge that was audited."""
        return self.judged.judge

    @property
    def side(self) -> Side | None:
        """The clearest side that it takes, if it takes any."""
        return next((side for side in self.sides.values() if side.found), None)


@dataclass(frozen=True)
class Audit(Result):
    """Judges against the people who labelled a dataset.

    Attributes:
        dataset: the people's labels, without those of any judge that was imported as an annotator.
        judges: a `JudgeAudit` by name.
        ranking: which is best; None for one judge, or if they have under 30 items in common.
        annotators: each one's `kappa` with the others and their `strictness`, to set judges among.
        skipped: for any judge that answered too few of the items, the reason.
    """

    dataset: Dataset
    judges: dict[str, JudgeAudit]
    ranking: Ranking | None
    annotators: pd.DataFrame
    skipped: dict[str, str]

    def table(self) -> pd.DataFrame:
        """A row for each judge, with the main figures and whom it `sides_with`."""
        rows = {
            name: {
                "winning_rate": each.stand_in.winning_rate,
                "advantage": each.stand_in.advantage,
                "constant_passes": each.stand_in.constant_passes,
                "kappa": each.stand_in.kappa.value,
                "people_kappa": each.stand_in.people_kappa.value,
                "can_replace": each.stand_in.can_replace,
                "worth": each.stand_in.worth.value,
                "sides_with": each.side and each.side.favoured,
                "trait": each.side and each.side.trait,
            }
            for name, each in self.judges.items()
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("judge")


def audit_judges(
    dataset: Dataset, judges: Sequence[Judge], *, by: str | None = None, margin: float | None = None
) -> Audit:
    """Whether each judge can replace an annotator, whom it sides with, and where it fails.

    Args:
        dataset: the people's labels, with two or more on an item.
        judges: from `read_judges`.
        by: the one trait to test for a side; by default every trait and saved clustering.
        margin: how much more often a person may win, and the judge still count as their equal;
            by default each judge's own, which is 0.1 unless it was saved with another.

    Example:
        >>> audit = audit_judges(demo, read_judges(demo), by="targeted online")
        >>> audit.table().at["simulated scorer", "sides_with"]
        'no'
    """
    names = pd.Index([judge.name for judge in judges])
    if names.empty or names.has_duplicates:
        raise DissensusError(f"Give each judge once, and at least one: {quoted(names) or 'none'}.")
    if by is not None and by not in dataset.traits:
        dataset.require_annotators()
        raise unknown("trait", by, dataset.traits)
    if own_votes := [judge.annotator for judge in judges if judge.annotator]:
        dataset = dataset.only_annotations(~dataset.annotations["annotator"].isin(own_votes))
    mentions = find_mentions(dataset.items.reindex(columns=["text"])["text"], TERMS)
    traits, audits = [by] if by else dataset.traits, {}
    reclustered = recluster(dataset, traits)
    violation = most_flagged(dataset, flagged_labels(dataset.scale)) == 1
    skipped: dict[str, str] = {}
    for judge in judges:
        try:
            judged = cross_fit(judge if margin is None else replace(judge, margin=margin), dataset)
            stand_in = measure_stand_in(judged)
        except DissensusError as error:
            skipped[judge.name] = str(error)
            continue
        outcomes = judge.outcomes(dataset)
        of_violations = outcomes[violation & (outcomes != "missing")]
        audits[judge.name] = JudgeAudit(
            judged,
            outcomes,
            Share.true_in((of_violations != "answered").to_numpy()),
            stand_in,
            measure_sides(judged, traits, reclustered),
            find_failures(judged, mentions),
            strictness_of(judged, dataset),
            len(own_votes),
        )
    if not audits:
        raise DissensusError(skipped[names[0]])
    people = pd.DataFrame(columns=["labels", "kappa", "strictness"], dtype=float)
    if not dataset.anonymous:
        people = place_annotators(dataset)
    ranking = rank_judges([each.judged for each in audits.values()])
    return Audit(dataset, audits, ranking, people, skipped)


def find_failures(judged: Judged, mentions: pd.DataFrame) -> Failures:
    """Count a judge's errors on clear and on contested items, and on those with each term."""
    dataset, scale = judged.dataset, judged.dataset.scale
    state, flagged = firmness(dataset)["state"], flagged_labels(scale)
    posts = pd.DataFrame({"judge": np.array(scale.labels)[judged.labels]}, dataset.items.index)
    posts["clear"] = state == "firm"
    posts["wrong"] = differ(judged.labels, majority_codes(dataset), scale)
    decided = state.isin(["firm", "fragile"])

    errors = {"wrong": posts["wrong"].where(state != "tied")}
    passed = np.zeros(0, bool)
    if flagged:
        violation, flags = most_flagged(dataset, flagged), posts["judge"].isin(flagged)
        errors = {"wrongly flagged": flags.where(violation == 0)}
        errors["missed"] = (~flags).where(violation == 1)
        passed = ~flags[violation == 1].to_numpy()
    once = pd.Series(1, posts.index)
    by_term = {
        kind: clearest_first(rates_by_term(wrong.astype(float), once, mentions))
        for kind, wrong in errors.items()
    }
    terms = pd.concat(by_term, names=["kind", "term"])
    posts = posts[decided]
    return Failures(
        posts,
        clear=Share.true_in(posts["wrong"][posts["clear"]].to_numpy()),
        contested=Share.true_in(posts["wrong"][~posts["clear"]].to_numpy()),
        missed=Share.true_in(passed),
        terms=terms.loc[terms["higher"], ["posts", "rate", "others", "p"]].sort_values("p"),
        terms_tested=terms.index.get_level_values("term").nunique(),
        confidence=_confidence(judged),
    )


def _confidence(judged: Judged) -> Estimate | None:
    """`Failures.confidence`, from a judge's own probabilities or those learnt for its scores."""
    judge, dataset = judged.judge, judged.dataset
    if judge.kind == "labels":
        return None
    chances = judged.chances
    if judge.kind == "probabilities":
        chances = judge.answers.loc[dataset.items.index].to_numpy()
    pairs = pd.DataFrame(
        {"doubt": dataset.scale.variance(chances), "real": actual_variance(dataset)}
    )
    pairs = pairs.dropna()
    varies = judge.answers.std().max() > 1e-9 and pairs.std().min() > 1e-9
    if len(pairs) < FEWEST_TO_CORRELATE or not varies:
        return None
    result = scipy.stats.pearsonr(pairs["doubt"], pairs["real"])
    return Estimate(float(result.statistic), *map(float, result.confidence_interval()))
