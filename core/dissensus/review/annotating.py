"""Reviewers' decisions as annotations of a dataset."""

import pandas as pd

from dissensus.dataset import Dataset
from dissensus.errors import DissensusError
from dissensus.wording import quoted

SOURCE = "review_queue"


def with_decisions(dataset: Dataset, decided: pd.DataFrame, queue: str) -> Dataset:
    """Each reviewer becomes an annotator, and each post that the dataset lacks an item.

    `decided` has `item`, `text`, `context`, `reviewer` and `label`. Whatever this queue added
    before is replaced, so that an undone decision goes too.
    """
    present = decided[decided["item"].isin(dataset.items.index)]
    texts = dataset.items.reindex(columns=["text"]).loc[present["item"], "text"].to_numpy()
    if len(changed := present["item"][present["text"].to_numpy() != texts]):
        raise DissensusError(
            f"The dataset now has another text for {quoted(changed)} than the one that was "
            "reviewed. Export the decisions instead."
        )
    annotators = "reviewer " + decided["reviewer"]
    added = decided[["item", "label"]].assign(annotator=annotators, **{SOURCE: queue})
    kept = dataset.annotations
    if SOURCE in kept:
        kept = kept[kept[SOURCE] != queue]
    annotations = pd.concat([kept, added]).drop_duplicates(["item", "annotator"], keep="last")
    if annotations[SOURCE].isna().all():
        annotations = annotations.drop(columns=SOURCE)
    new = decided.drop(present.index).set_index("item")[["text", "context"]]
    items = pd.concat([dataset.items, new.dropna(axis=1, how="all")])
    return dataset.replace(annotations=annotations, items=items)
