"""Reviewers' decisions as annotations of a dataset."""

import zlib
from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from dissensus.data import Dataset, DissensusError
from dissensus.data.wording import quoted

SOURCE = "review_queue"
PAIR = ["item", "annotator"]


def with_decisions(
    dataset: Dataset, queue: str, decisions: Mapping[str, pd.DataFrame], history: Iterable[Dataset]
) -> Dataset:
    """Each reviewer becomes an annotator, and each post that the dataset lacks an item.

    Whatever this queue added before is replaced, so that an undone decision goes too. If that
    decision had replaced another label by the same reviewer, that label comes back.
    Among anonymous votes, a decision is one more vote, which doesn't carry the reviewer's name.

    Args:
        queue: the tag of the queue to add.
        decisions: by tag, every queue's `item`, `text`, `context`, `reviewer` and `label`.
        history: the dataset's versions, the newest first. It is read only as far as needed.
    """
    annotator = _vote_number if dataset.anonymous else "reviewer {}".format
    decisions = {
        tag: table.assign(annotator=table["reviewer"].map(annotator).astype("str"))
        for tag, table in decisions.items()
    }
    decided = decisions[queue]
    present = decided[decided["item"].isin(dataset.items.index)]
    texts = dataset.items.reindex(columns=["text"]).loc[present["item"], "text"].to_numpy()
    if len(changed := present["item"][present["text"].to_numpy() != texts]):
        raise DissensusError(
            f"The dataset now has another text for {quoted(changed)} than the one that was "
            "reviewed. Export the decisions instead."
        )
    rows, added = dataset.annotations.set_index(PAIR), _as_annotations(decided, queue)
    own = rows.reindex(columns=[SOURCE])[SOURCE] == queue
    restored = _replaced(rows.index[own].difference(added.index), decisions, history)
    annotations = pd.concat([rows[~own], *restored, added]).reset_index()
    annotations = annotations.drop_duplicates(PAIR, keep="last")
    if annotations[SOURCE].isna().all():
        annotations = annotations.drop(columns=SOURCE)
    new = decided.drop(present.index).set_index("item")[["text", "context"]]
    items = pd.concat([dataset.items, new.dropna(axis=1, how="all")])
    return dataset.replace(annotations=annotations, items=items)


def _vote_number(reviewer: str) -> str:
    """Above any imported vote's number, and always the same, so that nobody votes twice."""
    return str(2**32 + zlib.crc32(reviewer.encode()))


def _as_annotations(decided: pd.DataFrame, queue: str) -> pd.DataFrame:
    return decided[[*PAIR, "label"]].assign(**{SOURCE: queue}).set_index(PAIR)


def _replaced(
    pairs: pd.Index, decisions: Mapping[str, pd.DataFrame], history: Iterable[Dataset]
) -> Iterator[pd.DataFrame]:
    """For each of these pairs, its latest annotation that no queue has taken back."""
    standing = {tag: _as_annotations(decided, tag).index for tag, decided in decisions.items()}
    versions = iter(history)
    while len(pairs) and (version := next(versions, None)):
        rows = version.annotations.set_index(PAIR)
        rows = rows[rows.index.isin(pairs)]
        sources = rows.reindex(columns=[SOURCE])[SOURCE]
        undone = pd.Series(
            [tag in standing and pair not in standing[tag] for pair, tag in sources.items()],
            rows.index,
            dtype=bool,
        )
        yield rows[~undone]
        pairs = rows.index[undone]
