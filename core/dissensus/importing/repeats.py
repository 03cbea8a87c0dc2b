"""An annotator who labelled the same item more than once."""

import pandas as pd

from dissensus.data.wording import count
from dissensus.importing.ledger import Ledger

PAIR = ["item", "annotator"]
CONFLICT = "conflicts with the annotator's other label"
CONFLICT_RULE = (
    "the label given most often is kept, and a tie is settled by a repeatable random draw"
)


def merge_repeats(annotations: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """One row a pair, with the label that the annotator gave most often.

    Equally frequent labels are settled by a hash of the row: as fair as a coin, and the same
    whatever the order of the file.
    """
    repeated = annotations.duplicated(PAIR, keep=False)
    if not repeated.any():
        return annotations
    rows = annotations[repeated]
    keys = rows[[*PAIR, "label"]]
    ranking = pd.DataFrame(
        {
            "times": keys.groupby(list(keys)).transform("size"),
            "coin": pd.util.hash_pandas_object(keys, index=False),
            "rest": pd.util.hash_pandas_object(rows, index=False),
        }
    )
    kept = rows.loc[ranking.sort_values(list(ranking), ascending=False).index].drop_duplicates(PAIR)
    same = int(ranking["times"][kept.index].sum()) - len(kept)
    ledger.record("merged", "repeats the same label", same)
    ledger.record("dropped", CONFLICT, len(rows) - len(kept) - same)
    message = (
        f"{count(len(rows) - len(kept), 'duplicate row')}: an annotator labelled the same item "
        "again, and counts once."
    )
    if conflicts := int((rows.groupby(PAIR)["label"].nunique() > 1).sum()):
        pairs = count(len(kept), "pair")
        message += f" The repeats conflict for {conflicts:,} of {pairs}; {CONFLICT_RULE}."
    ledger.warn(message)
    return pd.concat([annotations[~repeated], kept])


def self_agreement(annotations: pd.DataFrame) -> str:
    """How often those who labelled an item again gave the same label, in a sentence."""
    again = annotations[annotations.duplicated(PAIR, keep=False)]
    same = again.groupby(PAIR)["label"].nunique() == 1
    return f"They agreed with themselves in {same.mean():.0%} of {count(len(same), 'case')}."
