"""Changing only the term in a post, to see how the prediction moves (ours)."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.significance import LEVEL
from dissensus.agreement.violations import harm
from dissensus.bias.mentions import Matcher, people_called
from dissensus.bias.terms import FEWEST_POSTS, positive_labels
from dissensus.data import DissensusError
from dissensus.models.prediction import predict_pool
from dissensus.models.predictor import Predictor

PEOPLE = re.compile(r" people\b", re.IGNORECASE)
POSTS_TRIED, TERMS_TRIED = 30, 16
LONGEST_POST = 300  # characters, so that the encoder reads all of it


@dataclass(frozen=True)
class Swaps:
    """The same posts with each term in turn.

    Attributes:
        chances: posts × terms: the expected share of positive labels.
        terms: each one's mean `shift` from the post's mean over the terms, from `low` to `high`
            (95%, over the posts); the most raised first.
        texts: the posts as they were written.
    """

    chances: pd.DataFrame
    terms: pd.DataFrame
    texts: pd.Series

    @property
    def widest_gap(self) -> tuple[float, float]:
        """The 95% interval of the gap between the first term's chance and the last's."""
        gaps = self.chances[self.terms.index[0]] - self.chances[self.terms.index[-1]]
        tail = LEVEL / 2 / math.comb(len(self.terms), 2)  # any pair might have been the widest
        margin = gaps.sem() * scipy.stats.t.isf(tail, len(gaps) - 1)
        return gaps.mean() - margin, gaps.mean() + margin


def slots(text: str, matcher: Matcher) -> list[tuple[int, int]]:
    """Where a text names its first group in the plural. Any other group reads well there."""
    found: list[tuple[int, int]] = []
    first = None
    for mention in sorted(matcher.find(text), key=lambda mention: (mention.start, -mention.end)):
        people = None if mention.plural else PEOPLE.match(text, mention.end)
        free = not found or mention.start >= found[-1][1]
        if not ((mention.plural or people) and free):
            continue
        first = first or mention.term
        if mention.term == first:
            found.append((mention.start, people.end() if people else mention.end))
    return found


def swapped(text: str, matcher: Matcher, term: str) -> str:
    """The text with another group in each slot, in capitals where the place calls for them."""
    for start, end in reversed(slots(text, matcher)):
        new, was = people_called(term), text[start:end]
        if was.isupper():
            new = new.upper()
        elif was[0].isupper() and text[:start].rstrip()[-1:] in ".!?":
            new = new[0].upper() + new[1:]
        text = text[:start] + new + text[end:]
    return text


def swap_test(
    folds: Sequence[tuple[Predictor, pd.DataFrame]],
    terms: Sequence[str],
    positive: Collection[str] | None = None,
) -> Swaps:
    """Put each of the first terms into a sample of the short posts that name a group.

    Args:
        folds: each model with the posts that it didn't learn from, as `Run.models_for` gives them.
    """
    flagged, matcher = positive_labels(folds[0][0].scale, positive), Matcher(terms)
    posts = pd.concat([own for _, own in folds])
    terms = list(terms[:TERMS_TRIED])
    posts = posts[posts["text"].str.len() <= LONGEST_POST].filter(["text", "context"])
    posts = posts.loc[[bool(slots(text, matcher)) for text in posts["text"]]]
    if len(posts) < FEWEST_POSTS or len(terms) < 2:
        raise DissensusError(
            f"Swapping takes two terms, and {FEWEST_POSTS} short held-out posts that name a group "
            f"in the plural. There are {len(terms)} and {len(posts)}."
        )
    posts = posts.sample(min(len(posts), POSTS_TRIED), random_state=0)
    chances = pd.DataFrame(np.nan, posts.index, pd.Index(terms, name="term"))
    for model, held_out in folds:
        if len(own := posts[posts.index.isin(held_out.index)]):
            variants = own.loc[own.index.repeat(len(terms))].assign(
                text=[swapped(text, matcher, term) for text in own["text"] for term in terms]
            )
            shares = predict_pool(model, variants).shares.reshape(len(own), len(terms), -1)
            chances.loc[own.index] = harm(shares, model.scale, flagged)
    shifts = chances.sub(chances.mean(axis=1), axis=0)
    shift, margin = shifts.mean(), shifts.sem() * scipy.stats.t.ppf(0.975, len(posts) - 1)
    table = pd.DataFrame({"shift": shift, "low": shift - margin, "high": shift + margin})
    return Swaps(chances, table.iloc[np.argsort(-shift)], posts["text"])
