"""Everything known of each term, as one table."""

import pandas as pd

from dissensus.bias.errors import TermErrors
from dissensus.bias.terms import TermRates
from dissensus.dataset import DIMENSIONS

FIELDS = {"rate": "", "low": "_low", "high": "_high", "p": "_p", "posts": "_posts"}


def term_table(
    rates: TermRates, errors: TermErrors | None = None, scores: pd.DataFrame | None = None
) -> pd.DataFrame:
    """A row for each term that is mentioned, the most frequent first; NaN for what is unknown."""
    nothing = pd.DataFrame(columns=[*FIELDS, *DIMENSIONS], dtype=float)
    parts = {
        "label_rate": rates.label_rate,
        "disagreement": rates.disagreement,
        "false_positive_rate": errors.false_positives if errors else nothing,
        "false_negative_rate": errors.false_negatives if errors else nothing,
    }
    table = rates.counts.to_frame("items")
    for name, part in parts.items():
        table = table.assign(**{name + ending: part[field] for field, ending in FIELDS.items()})
    return table.assign(**(nothing if scores is None else scores)[list(DIMENSIONS)])
