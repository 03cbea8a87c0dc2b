"""Whether a later file's anonymous votes include those that the dataset has, or are further ones.

No vote can be recognised, so only each item's counts can be compared.
"""

from collections.abc import Sequence

import pandas as pd

from dissensus.data import Dataset
from dissensus.data.votes import FIRST_REVIEWER, number_votes, vote_numbers
from dissensus.data.wording import count
from dissensus.workspace.appending.ids import Unclear

MOSTLY = 0.8  # short of all, since a growing export may also correct or withdraw some votes
FEWEST_SPLITS = 10  # other people may well repeat a unanimous vote, or a few split ones
ANSWER = ["item", "label"]

Pairs = Sequence[tuple[Dataset, Dataset]]  # each task that both have: the old and the new


class SameVotesUnclear(Unclear):
    """Nothing shows whether a file's votes include the dataset's."""

    question = (
        "The votes are anonymous, and the file has enough of each label to include those that the "
        "dataset has on the same items. Does it hold all votes so far, or only new ones?"
    )
    flags = "--all-votes or --new-votes"


def includes_old_votes(pairs: Pairs) -> bool | None:
    """Whether the file's votes on the shared items include the dataset's; None if it can't be told.

    They do if none is lacking, and most items have exactly the same, including many split ones.
    """
    counts = [_counts(old, new) for old, new in pairs]
    if not any(map(len, counts)):
        return False
    both = pd.concat(counts, keys=range(len(counts)), names=["task"])
    included = (both["new"] >= both["old"]).groupby("item").all()
    same = (both["new"] == both["old"]).groupby("item").all()
    split = ((both["old"] > 0).groupby(["task", "item"]).sum() > 1).groupby("item").any()
    if included.all() and same.mean() > 0.5 and (same & split).sum() >= FEWEST_SPLITS:
        return True
    return None if included.mean() >= MOSTLY else False


def join_votes(
    old: pd.DataFrame, new: pd.DataFrame, task: str, notes: list[str], *, all_votes: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The old votes to keep, and the new ones to add, numbered on from each item's last.

    Args:
        all_votes: whether the new ones are all of their items' votes, except reviewers' decisions.
    """
    imported = _imported(old)
    shared = imported[imported["item"].isin(new["item"].unique())]
    items = count(shared["item"].nunique(), "item")
    if len(shared) and all_votes:
        withdrawn, new = _unmatched(shared, new), _unmatched(new, shared)
        old = old.drop(withdrawn.index)
        notes.append(f'Under "{task}", the file repeats the votes on {items}; each counts once.')
        if len(withdrawn):
            gone = count(len(withdrawn), "vote")
            notes.append(f'Under "{task}", the dataset loses {gone} that the file no longer has.')
    elif len(shared):
        notes.append(
            f'Under "{task}", the votes on {items} are added to those that the dataset has. If '
            "the file includes the earlier ones, say that it holds all votes (--all-votes)."
        )
    last = vote_numbers(imported["annotator"]).groupby(imported["item"]).max()
    return old, new.assign(annotator=number_votes(new["item"], after=last))


def _imported(votes: pd.DataFrame) -> pd.DataFrame:
    """Without reviewers' decisions, which no export holds."""
    return votes[vote_numbers(votes["annotator"]) < FIRST_REVIEWER]


def _counts(old: Dataset, new: Dataset) -> pd.DataFrame:
    """By item and label, the `old` and the `new` number of votes on the items that both have."""
    was, now = (_imported(pd.concat([t.annotations, t.abstentions])) for t in (old, new))
    counts = {
        "old": was[was["item"].isin(now["item"].unique())].value_counts(ANSWER),
        "new": now[now["item"].isin(was["item"].unique())].value_counts(ANSWER),
    }
    return pd.DataFrame(counts).fillna(0)


def _unmatched(votes: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """`votes` minus `others`, counted by item and label."""
    cancelled = others.value_counts(ANSWER).reindex(
        pd.MultiIndex.from_frame(votes[ANSWER]), fill_value=0
    )
    return votes[votes.groupby(ANSWER).cumcount() >= cancelled.to_numpy()]
