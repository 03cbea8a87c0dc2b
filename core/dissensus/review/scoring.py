"""Predictions for a table of new posts."""

from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from dissensus.errors import DissensusError
from dissensus.importing.names import find_column
from dissensus.importing.values import tidy
from dissensus.models.card import Card
from dissensus.models.panel import UNSEEN
from dissensus.models.progress import Progress, silently

if TYPE_CHECKING:
    from dissensus.models.model import Model

Aim = Literal["error", "f1"]
ADDED = ["prediction", "probability", "uncertainty"]


def score_posts(
    model: "Model", table: pd.DataFrame, *, aim: Aim = "error", progress: Progress = silently
) -> pd.DataFrame:
    """The same rows in order, with `prediction`, `probability` and `uncertainty` added.

    A row without a text gets none. Columns that already have those names are kept, with
    " (input)" after the name.
    """
    posts = _posts(table.reset_index(drop=True)).dropna(subset="text")
    if posts.empty:
        raise DissensusError("Every row's text is empty.")
    scale, rows = model.card.scale, np.arange(len(posts))
    predicted = model.predict(posts, rows, posts["annotator"], progress=progress)
    pool, own = predicted.pool, predicted.individual
    known = model.card.panel.seats(posts["annotator"]) != UNSEEN
    if aim == "f1":
        label = np.where(known, own.label_for_f1, pool.label_for_f1)
    else:
        label = np.where(known, own.label, pool.label)
    added = pd.DataFrame(
        {
            "prediction": np.array(scale.labels)[label],
            "probability": own.probabilities[rows, 1 if scale.kind == "binary" else label],
            "uncertainty": scale.variance(pool.shares),
        },
        index=posts.index,
    )
    added = added.reindex(range(len(table))).set_axis(table.index).round(6)
    return pd.concat([table.rename(columns={c: f"{c} (input)" for c in ADDED}), added], axis=1)


def unknown_annotators(card: Card, table: pd.DataFrame) -> list[str]:
    """The annotators named in a table whom a model was not trained on."""
    return sorted(set(_posts(table)["annotator"].dropna()) - set(card.panel.voter_of))


def _posts(table: pd.DataFrame) -> pd.DataFrame:
    """The columns that a model reads, cleaned as they were for training."""
    by_name = {str(column).casefold(): column for column in table}
    by_name["text"] = find_column(map(str, table.columns), "text", "the posts")
    cells = {
        role: tidy(table[by_name[role]].astype("str"))
        for role in ("text", "context", "annotator")
        if role in by_name
    }
    return pd.DataFrame(cells).reindex(columns=["text", "context", "annotator"]).astype("str")
