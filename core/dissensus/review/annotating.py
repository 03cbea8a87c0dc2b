"""Reviewers' decisions as annotations of a dataset."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from dissensus.data import PAIR, Dataset, DissensusError
from dissensus.data.dataset import REVIEW_QUEUE
from dissensus.data.votes import reviewer_vote
from dissensus.data.wording import quoted

Pair = tuple[str, str]
Labels = dict[tuple[str, str], pd.DataFrame]  # by source and label, a version's rows that hold it


def with_decisions(
    dataset: Dataset, queue: str, decisions: Mapping[str, pd.DataFrame], history: Iterable[Dataset]
) -> Dataset:
    """Each reviewer becomes an annotator, and each post that the dataset lacks an item.

    Whatever this queue added before is replaced, so that an undone decision goes too. If that
    decision had replaced another label by the same reviewer, that label comes back. A decision
    that was added before doesn't replace a later one from another queue. Among anonymous votes, a
    decision is one more vote, which doesn't carry the reviewer's name.

    Args:
        queue: the tag of the queue to add.
        decisions: by tag, every queue's `item`, `text`, `context`, `reviewer` and `label`.
        history: the dataset's versions, the newest first. It is read only if needed.
    """
    annotator = reviewer_vote if dataset.anonymous else "reviewer {}".format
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
    own = _sources(rows) == queue
    undone = rows.index[own].difference(added.index)
    contested = rows.index[~own].intersection(added.index)
    earlier = _earlier_labels(undone.union(contested), history)
    restored = _restored({pair: earlier[pair] for pair in undone}, decisions)
    replaced_since = [
        pair for pair in contested if (queue, added.at[pair, "label"]) in earlier[pair]
    ]
    annotations = pd.concat([rows[~own], *restored, added.drop(replaced_since)]).reset_index()
    annotations = annotations.drop_duplicates(PAIR, keep="last")
    if annotations[REVIEW_QUEUE].isna().all():
        annotations = annotations.drop(columns=REVIEW_QUEUE)
    new = decided.drop(present.index).drop_duplicates("item").set_index("item")[["text", "context"]]
    items = pd.concat([dataset.items, new.dropna(axis=1, how="all")])
    return dataset.replace(annotations=annotations, items=items)


def _as_annotations(decided: pd.DataFrame, queue: str) -> pd.DataFrame:
    return decided[[*PAIR, "label"]].assign(**{REVIEW_QUEUE: queue}).set_index(PAIR)


def _sources(rows: pd.DataFrame) -> pd.Series:
    """The queue that each annotation came from, or "" if it was imported."""
    return rows.reindex(columns=[REVIEW_QUEUE])[REVIEW_QUEUE].astype("str").fillna("")


def _earlier_labels(pairs: pd.Index, history: Iterable[Dataset]) -> dict[Pair, Labels]:
    """For each pair, the labels that replaced one another, without those that were taken back.

    A label that returns in a later version shows that all after it were taken back.
    """
    earlier: dict[Pair, Labels] = {pair: {} for pair in pairs}
    if not earlier:
        return earlier
    every_version = (version.annotations.set_index(PAIR) for version in history)
    for rows in reversed([rows[rows.index.isin(pairs)] for rows in every_version]):
        for pair in pairs.difference(rows.index):
            earlier[pair].clear()
        for pair, source, label in zip(rows.index, _sources(rows), rows["label"], strict=True):
            labels = earlier[pair]
            while (source, label) in labels:
                labels.popitem()
            labels[source, label] = rows
    return earlier


def _restored(
    earlier: Mapping[Pair, Labels], decisions: Mapping[str, pd.DataFrame]
) -> Iterator[pd.DataFrame]:
    """Each pair's latest annotation that its queue still stands by, or whose queue is gone."""
    standing = {tag: _as_annotations(decided, tag)["label"] for tag, decided in decisions.items()}
    for pair, labels in earlier.items():
        for (source, label), rows in reversed(labels.items()):
            if source not in standing or standing[source].get(pair) == label:
                yield rows.loc[[pair]]
                break
