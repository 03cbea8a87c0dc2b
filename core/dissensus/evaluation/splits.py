"""Dividing items into training, validation and held-out parts, without looking at labels."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.dataset import Dataset
from dissensus.errors import DissensusError
from dissensus.wording import count, quoted

HELD_OUT_SHARE = 0.2
VALIDATION_SHARE = 0.15
FEWEST_TEXTS = 10

SPLIT_NAMES = {
    "train": "train", "training": "train", "trn": "train",
    "dev": "dev", "development": "dev", "validation": "dev", "valid": "dev", "val": "dev",
    "test": "test", "testing": "test", "eval": "test", "holdout": "test", "held-out": "test",
}  # fmt: skip


@dataclass(frozen=True)
class Split:
    """Three datasets with no item in common, and how they came about in a sentence."""

    train: Dataset
    validation: Dataset
    held_out: Dataset
    how: str


def split_items(dataset: Dataset, seed: int = 0) -> Split:
    """The dataset's own split if it has one, else a random one that keeps equal texts together.

    With only one of dev and test, that one is held out and validation comes out of train.
    """
    items = modelled_items(dataset)
    keys = post_keys(items[["text"]])
    part = _own_parts(items)
    if part is None:
        held_out = _draw(keys, HELD_OUT_SHARE, seed)
        part = pd.Series(np.where(held_out, "test", "train"), index=items.index)
        how = f"a random {HELD_OUT_SHARE:.0%} of the texts"
    else:
        held_out_name = "test" if (part == "test").any() else "dev"
        part = part.replace(held_out_name, "test")
        how = f"the dataset's own {held_out_name} split"
        posts = post_keys(items)
        leaked = (part != "test") & posts.isin(posts[part == "test"])
        if leaked.any():
            part = part.mask(leaked, "unused")
            how += f", with {count(leaked.sum(), 'copy', 'copies')} of its posts left out"
    if not (part == "dev").any():
        train = part == "train"
        part[train] = np.where(_draw(keys[train], VALIDATION_SHARE, seed + 1), "dev", "train")
    train, dev, test = (
        dataset.only_items(items.index[part == p]) for p in ("train", "dev", "test")
    )
    return Split(train, dev, test, how)


def modelled_items(dataset: Dataset) -> pd.DataFrame:
    """The items that have a text."""
    if not dataset.has_text:
        raise DissensusError(
            "Models learn from the items' texts, and this dataset has none. "
            "Import it again with a text column."
        )
    return dataset.items.dropna(subset="text")


def post_keys(items: pd.DataFrame) -> pd.Series:
    """A hash of each text with its context, ignoring case and spacing."""
    posts = items["text"] + " \0 " + (items["context"].fillna("") if "context" in items else "")
    return posts.map(lambda post: _digest(" ".join(post.casefold().split())))


def _own_parts(items: pd.DataFrame) -> pd.Series | None:
    if "split" not in items or items["split"].nunique() < 2:
        return None
    part = items["split"].str.casefold().map(SPLIT_NAMES)
    strange = items["split"][part.isna()].dropna().unique()
    if len(strange) or not (part == "train").any():
        raise DissensusError(
            f"The dataset's split has the values {quoted(items['split'].dropna().unique())}, and "
            "training needs train with dev, validation or test. Rename them, or import without it."
        )
    return part.fillna("train") if part.nunique() > 1 else None


def _draw(keys: pd.Series, share: float, seed: int) -> np.ndarray:
    """Whether each text is in a random share of the distinct ones."""
    distinct = sorted(keys.unique(), key=lambda key: _digest(f"{seed} {key}"))
    if len(distinct) < FEWEST_TEXTS:
        raise DissensusError(
            f"There is too little to train on: {count(len(distinct), 'different text')} after "
            f"setting held-out items aside, and at least {FEWEST_TEXTS} are needed."
        )
    return keys.isin(distinct[: round(share * len(distinct))]).to_numpy()


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
