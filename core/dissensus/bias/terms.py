"""How posts that mention each social group were labelled, and how often a model errs on them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.items import describe_votes, item_disagreement, texts_of
from dissensus.agreement.majority import majority_labels
from dissensus.agreement.significance import LEVEL, corrected, two_sided_p
from dissensus.agreement.violations import flagged_labels, harm, most_flagged
from dissensus.bias.lexicon import TERMS
from dissensus.bias.mentions import find_mentions
from dissensus.data import Dataset, DissensusError, Scale
from dissensus.data.dataset import DIMENSIONS
from dissensus.data.result import Result
from dissensus.evaluation.held_out import HeldOut

SHUFFLES = 1999
MENTION, POSITIVE = "mention a term", "have a positive majority"
FEWEST_POSTS = 5
COLUMN_ENDINGS = {"rate": "", "low": "_low", "high": "_high", "p": "_p", "posts": "_posts"}


@dataclass(frozen=True)
class TermRates(Result):
    """The terms that a dataset's posts mention.

    Attributes:
        dataset: as it was measured, so binarised if that was asked for.
        mentions: a row for each `item` and `term`.
        items: each one's `disagreement`, `label_rate` and `majority` (1 if positive), all from 0 to
            1. Ordinal disagreement is the mean gap between two labels over the scale's length.
        counts: how many posts mention each term, the most frequent first.
        disagreement, label_rate: by term: its `posts`, their mean `rate` from `low` to `high`
            (95%), that of the `others`, a corrected `p`, and whether it is clearly `higher` or
            `lower`. There are no label rates on a scale without a positive label.
    """

    dataset: Dataset
    mentions: pd.DataFrame
    items: pd.DataFrame
    counts: pd.Series
    disagreement: pd.DataFrame
    label_rate: pd.DataFrame

    @property
    def main_measure(self) -> str:
        """The label rate, or the disagreement on a scale without a positive label."""
        return "label_rate" if self.dataset.scale.positive else "disagreement"

    def examples(self, term: str, measure: str) -> list[str]:
        """A term's items, first those that best show its `label_rate` or `disagreement`."""
        return examples(term, self.mentions, self.items[measure], getattr(self, measure))

    def posts(self, term: str) -> pd.DataFrame:
        """The posts that mention a term, those with the most disagreement first."""
        items = self.mentions["item"][self.mentions["term"] == term]
        votes = describe_votes(self.dataset.votes().loc[items], self.dataset.scale)
        posts = texts_of(self.dataset).loc[items].assign(votes=votes)
        return posts.join(self.items["disagreement"]).sort_values("disagreement", ascending=False)


def measure_terms(
    dataset: Dataset, terms: Iterable[str] = TERMS, positive: Collection[str] | None = None
) -> TermRates:
    """Each social-group term's frequency, label rate and disagreement.

    Args:
        dataset: with texts.
        terms: words or phrases, matched whole, in any case and in the plural too.
        positive: on a wider scale than binary, the labels that count as positive.

    Example:
        >>> rates = measure_terms(demo, ["teenager", "nurse"])
        >>> bool(rates.label_rate.at["teenager", "higher"])
        True
    """
    if not dataset.has_text:
        raise DissensusError("Terms are looked for in the items' texts, and this dataset has none.")
    dataset = dataset.binarised(positive) if positive else dataset
    scale, votes = dataset.scale, dataset.votes()
    size = votes.sum(axis=1)
    length = np.ptp(scale.values) if scale.kind == "ordinal" else 1
    items = pd.DataFrame({"disagreement": item_disagreement(dataset) / length})
    items[["label_rate", "majority"]] = np.nan
    if scale.positive:
        majority = majority_labels(dataset)
        items["majority"] = (majority == scale.positive).astype(float).where(majority.notna())
        items["label_rate"] = (votes[scale.positive] / size).fillna(items["majority"])
    items = items[dataset.items["text"].notna()]
    mentions = find_mentions(dataset.items["text"], terms)
    return TermRates(
        dataset,
        mentions,
        items,
        mentions["term"].value_counts().sort_index().sort_values(ascending=False, kind="stable"),
        rates_by_term(items["disagreement"], size - 1, mentions),
        rates_by_term(items["label_rate"], size.clip(lower=1), mentions),
    )


def disagreement_contrasts(rates: TermRates) -> pd.DataFrame:
    """Permutation tests of disagreement by a term's presence and by label (Davani 2022, appendix).

    A row for each that can be made: the `posts` on that side, their `disagreement`, that of the
    `others`, and `p`.
    """
    items, rng = rates.items.dropna(subset="disagreement"), np.random.default_rng(0)
    sides = {
        MENTION: pd.Series(items.index.isin(rates.mentions["item"].unique()), items.index),
        POSITIVE: items["majority"].dropna().astype(bool),
    }
    rows = {}
    for name, side in sides.items():
        values, posts = items["disagreement"][side.index], int(side.sum())
        if min(posts, len(side) - posts) >= FEWEST_POSTS:
            levels, times = np.unique(values, return_counts=True)
            null = rng.multivariate_hypergeometric(times, posts, SHUFFLES) @ levels / posts
            own = values[side].mean()
            rows[name] = posts, own, values[~side].mean(), float(two_sided_p(own, null))
    columns = ["posts", "disagreement", "others", "p"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("posts that")


@dataclass(frozen=True)
class TermErrors:
    """A model's errors against the majority label, on the posts where the tie rule gives one.

    Attributes:
        items: the share of its tests in which each post was among the `false positives` or the
            `false negatives`; NaN for the one that it can't be.
        false_positives, false_negatives: by term, as `rates_by_term` gives them. The first is out
            of the actual negatives, and the second of the actual positives.
        repeated: whether any post was tested by several fits.
        binarised: whether the scale is wider than binary, so that votes were split in two.
        of_policy: whether the errors are a policy's wrongful removals and missed violations.
    """

    items: pd.DataFrame
    mentions: pd.DataFrame
    false_positives: pd.DataFrame
    false_negatives: pd.DataFrame
    repeated: bool = False
    binarised: bool = False
    of_policy: bool = False


def positive_labels(scale: Scale, positive: Collection[str] | None) -> tuple[str, ...]:
    """The flagged labels, which must be named unless the scale is binary."""
    if not (positive or scale.positive):
        raise DissensusError(
            f"The labels are {scale.kind}, so say which of them count as positive (--positive)."
        )
    return flagged_labels(scale, positive or None)


def term_errors(
    fits: Sequence[HeldOut], terms: Iterable[str], positive: Collection[str] | None = None
) -> TermErrors:
    """Errors by term. A post tested in several repeats counts once, by the share that erred."""
    tests = pd.concat([_mistakes(fit, positive) for fit in fits])
    items = tests.drop(columns="text").groupby("item").mean()
    errors = errors_by_term(items, tests["text"].groupby("item").first(), terms)
    binarised = len(fits[0].dataset.scale) > 2 and not fits[0].judge
    return replace(errors, repeated=len(tests) > len(items), binarised=binarised)


def errors_by_term(items: pd.DataFrame, texts: pd.Series, terms: Iterable[str]) -> TermErrors:
    """From the `items` of a `TermErrors`, and their texts."""
    mentions, once = find_mentions(texts, terms), pd.Series(1, items.index)
    false_positives, false_negatives = (rates_by_term(items[c], once, mentions) for c in items)
    return TermErrors(items, mentions, false_positives, false_negatives)


def _mistakes(fit: HeldOut, positive: Collection[str] | None) -> pd.DataFrame:
    """On a wider scale the predicted majority's split is binarised, as the actual votes are."""
    dataset, pool, scale = fit.dataset, fit.prediction.pool, fit.dataset.scale
    labels = positive_labels(scale, positive)
    actual, share = most_flagged(dataset, labels), harm(pool.split, scale, labels)
    flagged = np.isin(scale.labels, labels)[pool.label]
    if len(scale) > 2 and not fit.judge:  # a judge's own label stands
        flagged = np.where(np.isclose(share, 0.5), flagged, share > 0.5)
    wrong = {
        "false positives": np.where(actual == 0, flagged, np.nan),
        "false negatives": np.where(actual == 1, ~flagged, np.nan),
    }
    return dataset.items[["text"]].assign(**wrong)


def rates_by_term(shares: pd.Series, trials: pd.Series, mentions: pd.DataFrame) -> pd.DataFrame:
    """Each term's `posts`, mean `rate` from `low` to `high` (Wilson, 95%), `others` and `p`.

    `shares` holds a value from 0 to 1 for each item, or NaN, and rests on so many `trials`. A post
    counts for more than one trial only as far as the spread between the posts bears that out.
    `p` is Fisher's exact test on those counts, corrected across terms; its verdict is `higher`,
    `lower` or neither.
    """
    items = pd.DataFrame({"share": shares, "square": shares**2, "trials": trials, "posts": 1})
    items = items.dropna(subset="share")
    own = mentions.join(items, on="item", how="inner").groupby("term")[list(items)].sum()
    (rate, size), (others, others_size) = _rate_and_size(own), _rate_and_size(items.sum() - own)
    z = scipy.stats.norm.ppf(0.975)
    centre = (rate + z**2 / (2 * size)) / (1 + z**2 / size)
    margin = z * np.sqrt(rate * (1 - rate) / size + (z / (2 * size)) ** 2) / (1 + z**2 / size)
    cells = pd.concat(
        [rate * size, (1 - rate) * size, others * others_size, (1 - others) * others_size], axis=1
    )
    tested = cells[own["posts"] >= FEWEST_POSTS].dropna().round().astype(int)
    each = [scipy.stats.fisher_exact(row.reshape(2, 2)).pvalue for row in tested.to_numpy()]
    p = corrected(pd.Series(each, tested.index, dtype=float)).reindex(own.index)
    low, high = (centre - margin).clip(0, 1), (centre + margin).clip(0, 1)
    table = own[["posts"]].assign(rate=rate, low=low, high=high, others=others, p=p)
    clear = p <= LEVEL
    return table.assign(higher=clear & (rate > others), lower=clear & (rate < others))


def clearest_first(rates: pd.DataFrame) -> pd.DataFrame:
    """The rows of `rates_by_term` with enough posts, from the surest gap either way."""
    rates = rates[rates["posts"] >= FEWEST_POSTS]
    gap = (rates["rate"] - rates["others"]).abs() * np.sqrt(rates["posts"])
    return rates.iloc[np.lexsort([-gap.fillna(0).to_numpy(float), rates["p"].to_numpy(float)])]


def examples(
    term: str, mentions: pd.DataFrame, shares: pd.Series, rates: pd.DataFrame
) -> list[str]:
    """The items behind a term's rate. The lowest come first if it is below the other posts'."""
    own = shares.reindex(mentions["item"][mentions["term"] == term]).dropna()
    below = term in rates.index and rates.at[term, "rate"] < rates.at[term, "others"]
    return list(own.sort_values(ascending=bool(below), kind="stable").index)


def _rate_and_size(sums: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    posts = sums["posts"].where(sums["posts"] > 0)
    rate = (sums["share"] / posts).clip(0, 1)
    most = rate * (1 - rate)
    # As if two more posts had the widest spread, since a few can be alike by luck.
    spread = (sums["square"] - posts * rate**2 + 2 * most) / (posts + 1)
    size = (posts * most / spread.where(most > 1e-9)).fillna(posts)
    return rate, size.clip(posts, sums["trials"])


def term_table(
    rates: TermRates, errors: TermErrors | None = None, scores: pd.DataFrame | None = None
) -> pd.DataFrame:
    """A row for each term that is mentioned, the most frequent first; NaN for what is unknown."""
    nothing = pd.DataFrame(columns=[*COLUMN_ENDINGS, *DIMENSIONS], dtype=float)
    parts = {
        "label_rate": rates.label_rate,
        "disagreement": rates.disagreement,
        "false_positive_rate": errors.false_positives if errors else nothing,
        "false_negative_rate": errors.false_negatives if errors else nothing,
    }
    table = rates.counts.to_frame("items")
    for name, part in parts.items():
        table = table.assign(
            **{name + ending: part[field] for field, ending in COLUMN_ENDINGS.items()}
        )
    return table.assign(**(nothing if scores is None else scores)[list(DIMENSIONS)])
