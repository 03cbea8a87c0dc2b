"""Finding the block of label columns in a wide table."""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from dissensus.importing.missing import BLANKS, PLATFORM_CODES, SKIPPED
from dissensus.importing.names import named, named_as, words
from dissensus.importing.recipe import ROLES, Recipe
from dissensus.importing.shapes import MOST_GUESSED_LABELS, has_repeats
from dissensus.importing.values import spelling_key

NOT_ANSWERS = {
    "gold", "majority", "consensus", "final", "truth", "adjudicated", "aggregated", "mean", "avg",
    "average", "median", "total", "agreement", "age", "gender", "sex", "education", "race",
    "agree", "agreed", "disagree", "disagreement", "match", "sum", "count", "likes", "retweets",
    "replies", "upvotes", "consent",
}  # fmt: skip
LONGEST_NAME = 3
ABOUT_RESPONDENT = re.compile(
    r"(?i)^(what|which|please)\b.*\byour (age|gender|sex|race|ethnicity|(highest )?(level of )?"
    r"education)\b|^how (old are|often do) you\b|^(i|do you) (consent|agree to)\b"
)
GRID_STEM = re.compile(r".+ \[(?=.+\]$)|\w+_(?=[0-9]+$)")


def other_columns(frame: pd.DataFrame, recipe: Recipe) -> set[str]:
    """The columns that are known not to hold one annotator's or one item's labels."""
    chosen = [
        *recipe.columns_for(role for role in ROLES if role != "label"),
        *(recipe.traits or ()),
    ]
    known = {*named(frame, chosen), *filter(_holds_no_answers, frame)}
    for role in (*ROLES, "condition"):
        known.update(named_as(role, frame))
    first = frame.columns[0]
    if first == "column 1" and not has_repeats(frame[first]):
        known.add(first)
    return known


def label_block(frame: pd.DataFrame, recipe: Recipe) -> list[str]:
    """The largest set of columns that draw on the same few values; empty without two."""
    others = other_columns(frame, recipe)
    used = {name: labels_in(frame[name]) for name in frame if name not in others}
    times = Counter(value for values in used.values() for value in values)
    if not times or max(times.values()) < 2:
        return []
    # Grow the scale from its commonest value, through the columns that mostly stay within it.
    commonest = max(sorted(times), key=times.__getitem__)
    seeds = Counter(value for values in used.values() if commonest in values for value in values)
    scale = {value for value in seeds if times[value] > 1}
    block = [name for name, values in used.items() if 2 * len(values & scale) >= len(values) > 0]
    return block if len(block) > 1 else []


def labels_in(cells: pd.Series) -> set[str]:
    """A column's distinct values, however they are spelled; empty if they are too many."""
    values = cells.unique()
    if len(values) > 2 * MOST_GUESSED_LABELS:
        return set()
    return set(map(spelling_key, values)) - PLATFORM_CODES - BLANKS - SKIPPED - {""}


def without_lone_questions(block: Sequence[str]) -> list[str]:
    """Where grids such as `Q5_1`, `Q5_2` hold most of a survey, the rest asks about the person."""
    stems = {name: found[0] for name in block if (found := GRID_STEM.match(name))}
    times = Counter(stems.values())
    grids = [name for name, stem in stems.items() if times[stem] > 1]
    return grids if 2 * len(grids) > len(block) else list(block)


def _holds_no_answers(heading: str) -> bool:
    """A long heading may be a post, which can mention race or a final without asking for it."""
    parts = words(heading).split()
    if len(parts) > LONGEST_NAME:
        return bool(ABOUT_RESPONDENT.search(heading))
    return bool(NOT_ANSWERS & set(parts) or re.match(r"(is|has|n|num)_", heading))
