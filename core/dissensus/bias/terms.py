"""How posts that mention each social group were labelled."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.agreement.items import describe_votes, item_disagreement, texts_of
from dissensus.agreement.majority import majority_labels
from dissensus.agreement.significance import two_sided_p
from dissensus.bias.lexicon import TERMS
from dissensus.bias.mentions import find_mentions
from dissensus.bias.rates import FEWEST_POSTS, rates_by_term
from dissensus.dataset import Dataset
from dissensus.errors import DissensusError

SHUFFLES = 1999
MENTION, POSITIVE = "mention a term", "have a positive majority"
OTHER_SIDE = {MENTION: "don't", POSITIVE: "have a negative one, ties aside"}


@dataclass(frozen=True)
class TermRates:
    """The terms that a dataset's posts mention.

    Attributes:
        dataset: as it was measured, so binarised if that was asked for.
        mentions: a row for each `item` and `term`.
        items: each one's `disagreement`, `label_rate` and `majority` (1 if positive), all from 0 to
            1. Ordinal disagreement is the mean gap between two labels over the scale's length.
        counts: how many posts mention each term, the most frequent first.
        disagreement, label_rate: by term, as `rates_by_term` gives them. There are no label rates
            on a scale without a positive label.
    """

    dataset: Dataset
    mentions: pd.DataFrame
    items: pd.DataFrame
    counts: pd.Series
    disagreement: pd.DataFrame
    label_rate: pd.DataFrame

    def posts(self, term: str) -> pd.DataFrame:
        """The posts behind a term, the most contested first."""
        items = self.mentions["item"][self.mentions["term"] == term]
        votes = describe_votes(self.dataset.votes().loc[items])
        posts = texts_of(self.dataset).loc[items].assign(votes=votes)
        return posts.join(self.items["disagreement"]).sort_values("disagreement", ascending=False)


def measure_terms(
    dataset: Dataset, terms: Iterable[str] = TERMS, positive: Collection[str] | None = None
) -> TermRates:
    """Each term's frequency, label rate and disagreement. `positive` binarises a wider scale."""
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


def disagreement_contrasts(rates: TermRates, seed: int = 0) -> pd.DataFrame:
    """Permutation tests of disagreement by a term's presence and by label (the thesis's appendix).

    A row for each that can be made: the `posts` on that side, their `disagreement`, that of the
    `others`, and `p`.
    """
    items, rng = rates.items.dropna(subset="disagreement"), np.random.default_rng(seed)
    sides = {
        MENTION: pd.Series(items.index.isin(rates.mentions["item"]), items.index),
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
