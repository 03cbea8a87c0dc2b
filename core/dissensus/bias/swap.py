"""Changing only the term in a post, to see how the prediction moves (ours)."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import stats

from dissensus.bias.errors import positive_labels
from dissensus.bias.mentions import Matcher, plural_of
from dissensus.bias.rates import FEWEST_POSTS
from dissensus.errors import DissensusError
from dissensus.wording import count

if TYPE_CHECKING:
    from dissensus.models.model import Model

MOST_POSTS, MOST_TERMS = 30, 16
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


def swapped(text: str, matcher: Matcher, term: str) -> str:
    """The text with another term for each mention of its first, keeping number and capitals."""
    mentions = sorted(matcher.find(text), key=lambda mention: (mention.start, -mention.end))
    parts, place = [], 0
    for old in mentions:
        if old.term == mentions[0].term and old.start >= place:
            new, was = plural_of(term) if old.plural else term, text[old.start : old.end]
            if was[0].isupper():
                new = new.upper() if was.isupper() and len(was) > 1 else new[0].upper() + new[1:]
            parts += [text[place : old.start], new]
            place = old.end
    return "".join([*parts, text[place:]])


def swap_test(
    model: "Model",
    posts: pd.DataFrame,
    terms: Sequence[str],
    positive: Collection[str] | None = None,
    seed: int = 0,
) -> Swaps:
    """Put each of the first terms into a sample of the short posts that mention any."""
    is_positive, matcher = positive_labels(model.card.scale, positive), Matcher(terms)
    terms = list(terms[:MOST_TERMS])
    posts = posts[posts["text"].str.len() <= LONGEST_POST].filter(["text", "context"])
    posts = posts.loc[[any(matcher.find(text)) for text in posts["text"]]]
    if len(posts) < FEWEST_POSTS or len(terms) < 2:
        raise DissensusError(
            f"Swapping takes two terms and {FEWEST_POSTS} short held-out posts that mention one; "
            f"there are {count(len(terms), 'term')} and {count(len(posts), 'such post')}."
        )
    posts = posts.sample(min(len(posts), MOST_POSTS), random_state=seed)
    variants = posts.loc[posts.index.repeat(len(terms))].assign(
        text=[swapped(text, matcher, term) for text in posts["text"] for term in terms]
    )
    chance = (model.shares(variants) @ is_positive).reshape(len(posts), len(terms))
    chances = pd.DataFrame(chance, posts.index, pd.Index(terms, name="term"), dtype=float)
    shifts = chances.sub(chances.mean(axis=1), axis=0)
    shift, margin = shifts.mean(), shifts.sem() * stats.t.ppf(0.975, len(posts) - 1)
    table = pd.DataFrame({"shift": shift, "low": shift - margin, "high": shift + margin})
    return Swaps(chances, table.iloc[np.argsort(-shift)], posts["text"])
