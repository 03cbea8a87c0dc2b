"""Finding the block of label columns in a wide table, and melting it."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from dissensus.errors import DissensusError
from dissensus.importing.layouts.base import beside
from dissensus.importing.ledger import Ledger
from dissensus.importing.limits import check_rows
from dissensus.importing.names import named, named_as, words
from dissensus.importing.recipe import Recipe
from dissensus.importing.shapes import MOST_GUESSED_LABELS, repeats
from dissensus.importing.table import Table
from dissensus.importing.values import BLANKS, PLATFORM_CODES, spelling_key

NOT_ANSWERS = {
    "gold", "majority", "consensus", "final", "truth", "adjudicated", "aggregated", "mean", "avg",
    "average", "median", "total", "agreement", "age", "gender", "sex", "education", "race",
}  # fmt: skip


def other_columns(frame: pd.DataFrame, recipe: Recipe) -> set[str]:
    """The columns that are known not to hold one annotator's or one item's labels."""
    chosen = [
        *(recipe.item or ()),
        *(recipe.traits or ()),
        recipe.annotator,
        recipe.text,
        recipe.context,
        recipe.split,
    ]
    known = {
        *named(frame, filter(None, chosen)),
        *(c for c in frame if NOT_ANSWERS & set(words(c).split())),
    }
    for role in ("item", "annotator", "text", "context", "split", "condition"):
        known.update(named_as(role, frame))
    first = frame.columns[0]
    if first == "column 1" and not repeats(frame[first]):
        known.add(first)
    return known


def label_block(frame: pd.DataFrame, recipe: Recipe) -> list[str]:
    """The largest set of columns that draw on the same few values; empty without two."""
    others, used = other_columns(frame, recipe), {}
    for name in frame:
        values = frame[name].head(5_000).unique()
        if name not in others and len(values) <= 2 * MOST_GUESSED_LABELS:
            used[name] = set(map(spelling_key, values)) - PLATFORM_CODES - BLANKS - {""}
    times = Counter(value for values in used.values() for value in values)
    if not times or max(times.values()) < 2:
        return []
    # Grow the scale from its commonest value, through the columns that mostly stay within it.
    commonest = max(sorted(times), key=times.__getitem__)
    seeds = Counter(value for values in used.values() if commonest in values for value in values)
    scale = {value for value in seeds if times[value] > 1}
    block = [name for name, values in used.items() if 2 * len(values & scale) >= len(values) > 0]
    return block if len(block) > 1 else []


def melt(table: Table, columns: Sequence[str], heading: str, ledger: Ledger) -> pd.DataFrame:
    """A row for each filled cell of the columns: its `label`, and its column under `heading`."""
    frame = table.frame.reset_index(drop=True)
    if not columns:
        raise DissensusError(
            f"No columns of {table.name} share a set of labels. Name those that do."
        )
    filled = (frame[list(columns)].apply(lambda cells: cells.str.strip()) != "").to_numpy()
    check_rows(filled.sum(), table.name)
    ledger.record("dropped", "no labels in the row", (~filled.any(axis=1)).sum())
    ledger.unpack(filled.any(axis=1).sum())
    places, rows = filled.T.nonzero()
    labels = pd.concat([frame[name][filled[:, place]] for place, name in enumerate(columns)])
    answers = pd.DataFrame({heading: pd.Index(columns)[places], "label": labels.array})
    return beside(frame.drop(columns=list(columns)).iloc[rows], answers)
