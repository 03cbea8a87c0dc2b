"""Dividing items into training, validation and held-out parts."""

import hashlib
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from dissensus.agreement.majority import majority_labels
from dissensus.data import Dataset, DissensusError, unknown
from dissensus.data.dataset import together
from dissensus.data.wording import count, quoted

HELD_OUT_SHARE = 0.2
VALIDATION_SHARE = 0.15
FEWEST_TEXTS = 10

SPLIT_NAMES = {
    "train": "train", "training": "train", "trn": "train",
    "dev": "dev", "development": "dev", "validation": "dev", "valid": "dev", "val": "dev",
    "test": "test", "testing": "test", "eval": "test", "holdout": "test", "held-out": "test",
}  # fmt: skip
SPLITTINGS = {
    "own": "The dataset's own split, or a random hold-out if it has none",
    "hold-out": "A random hold-out",
    "k-fold": "Stratified k-fold",
    "annotators": "Unseen annotators",
}
FOLDS, MOST_FITS = 5, 100


@dataclass(frozen=True)
class Splitting:
    """How a run is tested. Runs with equal splittings are tested on the same items.

    Attributes:
        method: "own" (the dataset's split, else a random hold-out), "hold-out" (a random fifth of
            the texts), "k-fold" (stratified), or "annotators" (as "own", but scored on a fifth of
            the annotators, who are kept out of training).
        folds: for "k-fold" alone; 5 unless given.
        repeats: how often the whole test is made, each time with the next seed.
        seed: for drawing the items, folds or annotators.

    Example:
        >>> Splitting("k-fold", folds=10, repeats=2).fits
        20
    """

    method: str = "own"
    _: KW_ONLY
    folds: int | None = None
    repeats: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in SPLITTINGS:
            raise unknown("way to split", self.method, SPLITTINGS)
        if self.method != "k-fold" and self.folds is not None:
            raise DissensusError(f'Folds are for the method "k-fold", not for "{self.method}".')
        if self.method == "k-fold" and self.folds is None:
            object.__setattr__(self, "folds", FOLDS)
        if (self.folds is not None and self.folds < 2) or self.repeats < 1 or self.fits > MOST_FITS:
            raise DissensusError(
                f"A run takes at least 2 folds and 1 repeat, and at most {MOST_FITS} fits in all."
            )

    @property
    def fits_a_repeat(self) -> int:
        """The number of folds, or 1."""
        return self.folds or 1

    @property
    def fits(self) -> int:
        """How many times the model is trained."""
        return self.fits_a_repeat * self.repeats


@dataclass(frozen=True)
class Split:
    """Three datasets with no item in common, and how they came about in a few words.

    Attributes:
        unseen: annotators whose labels were kept out of training, to be tested on.
    """

    train: Dataset
    validation: Dataset
    held_out: Dataset
    how: str
    unseen: tuple[str, ...] = ()

    @cached_property
    def learnt(self) -> Dataset:
        """The training and validation items together."""
        return together([self.train, self.validation])

    @property
    def whole(self) -> Dataset:
        """All three parts."""
        return together([self.train, self.validation, self.held_out])


def splits_of(dataset: Dataset, splitting: Splitting) -> Iterator[Split]:
    """The split of each fit, fold by fold and then repeat by repeat."""
    for seed in range(splitting.seed, splitting.seed + splitting.repeats):
        if splitting.method == "k-fold":
            yield from _folds(dataset, splitting.fits_a_repeat, seed)
        elif splitting.method == "annotators":
            dataset.require_annotators()
            yield _without_some_annotators(split_items(dataset, seed), seed)
        else:
            yield split_items(dataset, seed, own=splitting.method == "own")


def split_items(dataset: Dataset, seed: int = 0, *, own: bool = True) -> Split:
    """The dataset's own split if it has one, else a random one that keeps equal texts together.

    With only one of dev and test, that one is held out and validation comes out of train.
    """
    items = modelled_items(dataset)
    part = _own_parts(items) if own else None
    if part is None:
        held_out = _draw(post_keys(items[["text"]]), HELD_OUT_SHARE, seed)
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
    return _divided(dataset, part, how, seed)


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


def _divided(dataset: Dataset, part: pd.Series, how: str, seed: int) -> Split:
    if not (part == "dev").any():
        train = part.index[part == "train"]
        keys = post_keys(dataset.items.loc[train, ["text"]])
        part = part.mask(part.index.isin(train[_draw(keys, VALIDATION_SHARE, seed + 1)]), "dev")
    train, dev, test = (dataset.only_items(part.index[part == p]) for p in ("train", "dev", "test"))
    return Split(train, dev, test, how)


def _folds(dataset: Dataset, folds: int, seed: int) -> Iterator[Split]:
    """Distinct texts are dealt out in turn, one majority label (or tie) after another."""
    keys = post_keys(modelled_items(dataset)[["text"]])
    strata = majority_labels(dataset)[keys.index].fillna("").groupby(keys).min()
    if len(strata) < folds:
        raise DissensusError(f"{folds} folds are too many for {count(len(strata), 'text')}.")
    order = sorted(strata.items(), key=lambda text: (text[1], _digest(f"fold {seed} {text[0]}")))
    fold = keys.map({key: place % folds for place, (key, _) in enumerate(order)})
    for number in range(folds):
        part = pd.Series(np.where(fold == number, "test", "train"), index=keys.index)
        yield _divided(dataset, part, f"each of {folds} stratified folds in turn", seed)


def _without_some_annotators(split: Split, seed: int) -> Split:
    people = sorted(split.held_out.annotators.index, key=lambda name: _digest(f"{seed} {name}"))
    if len(people) < 3:
        raise DissensusError("A test on unseen annotators takes at least three annotators.")
    unseen = tuple(sorted(people[: round(HELD_OUT_SHARE * len(people))]))

    def without(part: Dataset) -> Dataset:
        labelled = part.items.index.isin(part.annotations["item"].unique())
        items = part.items.copy()
        if "label" in items:  # an aggregate of labels that include theirs
            items.loc[labelled, "label"] = None
        rows = part.annotations[~part.annotations["annotator"].isin(unseen)]
        return part.replace(annotations=rows, items=items)

    how = f"the labels of {count(len(unseen), 'unseen annotator')} on {split.how}"
    return Split(without(split.train), without(split.validation), split.held_out, how, unseen)


def _own_parts(items: pd.DataFrame) -> pd.Series | None:
    if "split" not in items or items["split"].nunique() < 2:
        return None
    part = items["split"].str.casefold().map(SPLIT_NAMES)
    unrecognised = items["split"][part.isna()].dropna().unique()
    if len(unrecognised) or not (part == "train").any():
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
