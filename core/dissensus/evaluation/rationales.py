"""Which of the annotators' traits explain their labels (Davani 2022, chapter 5)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.items import describe_votes, texts_of
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.significance import LEVEL, MIN_GROUP, UNTESTED, tested_codes, upper_p
from dissensus.data import Dataset, DissensusError, unknown
from dissensus.data.traits import with_missing
from dissensus.evaluation.held_out import HeldOut
from dissensus.models.predictor import Rationale

COMPONENTS = 16
PERMUTATIONS = 1999
DRAWS_A_TRAIT = 100  # or with many traits, no p could be small enough to pass


@dataclass(frozen=True)
class Explained:
    """One fit's held-out labels, with what its model made of these traits on each."""

    held_out: HeldOut
    traits: list[str]
    rationale: Rationale

    def moved(self) -> pd.Series:
        """How hard the traits push on each item's labels, on average."""
        moved = pd.Series(np.abs(self.rationale.push).sum(axis=(1, 2)))
        return moved.groupby(self.held_out.dataset.annotations["item"]).mean()

    def of_trait(self, trait: str) -> pd.DataFrame:
        """A row a label: `item`, `annotator`, `weight`, and the push on each label by position."""
        place = self.traits.index(trait)
        pairs = self.held_out.dataset.annotations[["item", "annotator"]]
        pushes = pd.DataFrame(self.rationale.push[:, place])
        return pairs.assign(weight=self.rationale.weight[:, place]).join(pushes)

    def importance(self) -> pd.DataFrame:
        """Each trait's mean weight, split into its values' `importance` and `from_missing`."""
        dataset = self.held_out.dataset
        known = dataset.annotators[self.traits].notna().to_numpy()[dataset.codes.annotator]
        shares = [
            missing_share(self.rationale.push[:, place], known[:, place], dataset.codes.item)
            for place in range(len(self.traits))
        ]
        whole = pd.Series(self.rationale.weight.mean(axis=0, dtype=float), self.traits)
        return pd.DataFrame({"importance": whole - whole * shares, "from_missing": whole * shares})


@dataclass(frozen=True)
class Rationales:
    """Which traits a run leans on.

    Attributes:
        traits: the most important first: `importance`, its `sd` and range from `low` to `high` over
            the fits, the permutation test's `p`, and whether it `passes`. What the model draws from
            who left the trait blank is no part of its importance, and is given as `from_missing`.
    """

    traits: pd.DataFrame
    fits: Sequence[Explained]

    @classmethod
    def of(cls, fits: Sequence[Explained], p: pd.Series) -> "Rationales":
        """Importance is the mean gate, or the share of the saliency, on held-out labels."""
        parts = [fit.importance() for fit in fits]
        each = pd.DataFrame([part["importance"] for part in parts])
        table = each.mean().to_frame("importance")
        table = table.assign(sd=each.std(), low=each.min(), high=each.max())
        table = table.assign(p=p, passes=lambda rows: rows["p"] <= LEVEL).rename_axis("trait")
        table["from_missing"] = pd.DataFrame([part["from_missing"] for part in parts]).mean()
        return cls(table.sort_values("importance", ascending=False, kind="stable"), fits)

    @property
    def passing(self) -> list[str]:
        """The traits that pass the test, the most important first."""
        return list(self.traits.index[self.traits["passes"]])

    @property
    def mostly_missing(self) -> list[str]:
        """The traits whose blanks tell the model more than their values do."""
        return list(self.traits.index[self.traits["from_missing"] > self.traits["importance"]])

    @property
    def annotators(self) -> list[str]:
        """Those who gave the held-out labels."""
        return sorted({name for fit in self.fits for name in fit.held_out.dataset.annotators.index})

    def by_value(self, dataset: Dataset, trait: str) -> pd.DataFrame:
        """Each group's held-out `annotators`, `importance`, and mean `push` `toward` a label.

        The push is a change of probability, or on an ordinal scale of the label in points.
        `observed` is how far the group's actual labels lie that way from their co-annotators'.
        """
        rows, scale = self._labels(trait), dataset.scale
        groups = with_missing(dataset.groups(trait))
        by_group = rows.groupby(groups.reindex(rows["annotator"]).array, observed=True)
        pushes = by_group[list(range(len(scale)))].mean().astype(float)
        toward, values = len(scale) - 1, scale.values
        if scale.kind == "nominal":  # the label that divides the groups most
            toward = int(pushes.max().sub(pushes.min()).idxmax())
            values = np.eye(len(scale))[toward]
        labels = LabelMatrix.of(dataset)
        departure = pd.Series(labels.residuals(values[labels.label, None])[:, 0])
        departure = departure.where(labels.company() > 0)
        observed = departure.groupby(groups.array[labels.annotator], observed=True)
        table = by_group.agg(annotators=("annotator", "nunique"), importance=("weight", "mean"))
        table = table.assign(push=pushes @ values, observed=observed.mean())
        return table.assign(toward=scale.labels[toward]).rename_axis("value")

    def posts(self, groups: pd.Series, annotators: pd.Index | None = None) -> pd.DataFrame:
        """The held-out posts on which a trait moves the probabilities most (mean `push`).

        The mean is over these `annotators`; by default, those who have a value.
        """
        rows = self._labels(str(groups.name))
        rows = rows[
            rows["annotator"].isin(groups.dropna().index if annotators is None else annotators)
        ]
        moved = rows.drop(columns=["item", "annotator", "weight"]).abs().sum(axis=1) / 2
        push = moved.groupby(rows["item"].array).mean().astype(float).nlargest(50)
        if (push := push[push > 0]).empty:
            raise DissensusError(f'The model reads "{groups.name}" on no held-out post.')
        datasets = [fit.held_out.dataset for fit in self.fits]
        texts = pd.concat(map(texts_of, datasets)).groupby("item").first()
        said = pd.concat([d.annotations[d.annotations["item"].isin(push.index)] for d in datasets])
        said = said.drop_duplicates(["item", "annotator"])
        group = with_missing(groups)[said["annotator"]].astype("str").array
        counts = pd.crosstab([said["item"].array, group], said["label"].array)
        scale = datasets[0].scale
        votes = describe_votes(counts.reindex(columns=list(scale.labels), fill_value=0), scale)
        votes = (votes.index.get_level_values(1) + ": " + votes).groupby(level=0).agg("; ".join)
        return push.to_frame("push").join(texts).assign(votes=votes).rename_axis("item")

    def most_moved(self) -> pd.DataFrame:
        """The texts of every fit's held-out posts, first those on which the traits push hardest."""
        parts = [
            texts_of(fit.held_out.dataset).join(fit.moved().rename("moved"), how="inner")
            for fit in self.fits
        ]
        posts = pd.concat(parts)
        return posts[~posts.index.duplicated()].sort_values("moved", ascending=False)

    def labels_on(self, item: str) -> pd.Series:
        """Each annotator's label on a held-out post."""
        held_out = (fit.held_out.dataset for fit in self.fits)
        rows = next(each for each in held_out if item in each.items.index).annotations
        return rows[rows["item"] == item].set_index("annotator")["label"]

    def of_label(self, item: str, annotator: str) -> pd.DataFrame:
        """For one held-out label, each trait's `value`, whether it was `kept`, and its `push`.

        The push is on the probability of the label that the annotator gave.
        """
        for fit in self.fits:
            dataset = fit.held_out.dataset
            rows = dataset.annotations
            for row in np.flatnonzero((rows["item"] == item) & (rows["annotator"] == annotator)):
                profile = dataset.annotators.loc[annotator, fit.traits]
                values = profile.map(lambda v: f"{v:g}" if isinstance(v, float) else v, "ignore")
                table = {
                    "value": values,
                    "kept": fit.rationale.kept[row],
                    "push": fit.rationale.push[row, :, dataset.codes.label[row]].astype(float),
                }
                return pd.DataFrame(table).rename_axis("trait").sort_values("push", key=abs)[::-1]
        raise DissensusError(f'No held-out label of "{annotator}" is on the item "{item}".')

    def _labels(self, trait: str) -> pd.DataFrame:
        if trait not in self.traits.index:
            raise unknown("trait", trait, self.traits.index)
        return pd.concat([fit.of_trait(trait) for fit in self.fits if trait in fit.traits])


def missing_share(push: np.ndarray, known: np.ndarray, item: np.ndarray) -> float:
    """The share of a trait's squared push that only tells who left it blank.

    A push is measured from the pool's average, so if the blanks are pushed up, everyone else is
    pushed down alike, and dropping the blanks' rows would leave that behind. The values get credit
    only for how they set apart the annotators of one item who have a value.

    Args:
        push: annotations × labels.
        known, item: for each annotation, whether its annotator has a value, and its item's number.
    """
    squares = np.square(push, dtype=float).sum(axis=1)
    if known.all() or not squares.any():
        return 0.0
    on_blanks = float(squares[~known].sum() / squares.sum())  # all there is without shared items
    everyone, valued = _variance_within(push, item), _variance_within(push[known], item[known])
    if not everyone > 0 or np.isnan(valued):
        return on_blanks
    return max(on_blanks, 1 - float(known.mean()) * valued / everyone)


def _variance_within(push: np.ndarray, item: np.ndarray) -> float:
    """The pooled variance between the pushes on one item; NaN if no item has two."""
    rows, freedom = pd.DataFrame(push, dtype=float), len(item) - len(np.unique(item))
    departures = (rows - rows.groupby(item).transform("mean")).to_numpy()
    return float(np.square(departures).sum() / freedom) if freedom else np.nan


def side_by_side(columns: Mapping[str, Rationales], field: str = "importance") -> pd.DataFrame:
    """Traits × methods, or traits × tasks, the most important on average first."""
    importance = pd.DataFrame({name: each.traits["importance"] for name, each in columns.items()})
    order = importance.mean(axis=1).sort_values(ascending=False, kind="stable").index
    return pd.DataFrame({name: each.traits[field] for name, each in columns.items()}).loc[order]


def trait_p_values(
    dataset: Dataset, vectors: np.ndarray, seed: int = 0, permutations: int = PERMUTATIONS
) -> pd.Series:
    """Each trait's p, times the number of traits (Bonferroni); NaN if too few have it.

    `vectors` describes each item's text. Profiles are permuted over the annotators, and a trait
    may show in how strict they are, or in which posts they are strict about.
    """
    rng, labels = np.random.default_rng(seed), LabelMatrix.of(dataset)
    permutations = max(permutations, DRAWS_A_TRAIT * len(dataset.traits) - 1)
    departures = _departures(labels, vectors)
    compared = np.bincount(labels.annotator, labels.company() > 0, labels.annotators) > 0
    p = dict.fromkeys(dataset.traits, np.nan)
    for trait in dataset.traits:
        values, groups = dataset.annotators[trait], dataset.groups(trait)
        known, design = _design(values[compared], groups[compared])
        if design.shape[1]:
            orders = rng.permuted(np.tile(np.arange(len(design)), (permutations + 1, 1)), axis=1)
            orders[0] = np.arange(len(design))
            sides = (side[compared][known] for side in departures)
            explained = np.column_stack([_explained(design, orders, side) for side in sides])
            ranks = scipy.stats.rankdata(-explained, "max", axis=0)
            together = -np.log(ranks).sum(axis=1)  # Fisher's combination
            p[trait] = float(upper_p(together[0], together[1:]))
    each = pd.Series(p, dtype=float, name="p").rename_axis("trait")
    return (each * each.count()).clip(upper=1)


def _explained(design: np.ndarray, orders: np.ndarray, departures: np.ndarray) -> np.ndarray:
    """For each order of the profiles, the sum of squares that the trait accounts for."""
    return np.sum([np.square(column[orders] @ departures).sum(1) for column in design.T], axis=0)


def _departures(labels: LabelMatrix, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each annotator's summed residuals, and residuals × text features, in units of their noise."""
    centred = vectors - vectors.mean(axis=0)
    topics = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -COMPONENTS:]
    topics /= np.maximum(topics.std(axis=0), 1e-6)
    strictness, concerns = [], []
    for residuals in labels.residuals(labels.scores()).T:
        own = labels.sparse(residuals)
        noise = np.sqrt(own.power(2).sum(axis=1) + 1)[:, None]
        mean = own.sum(axis=1) / np.bincount(labels.annotator, minlength=labels.annotators)
        strictness.append(own.sum(axis=1)[:, None] / noise)
        concerns.append(labels.sparse(residuals - mean[labels.annotator]) @ topics / noise)
    return np.hstack(strictness), np.hstack(concerns)


def _design(values: pd.Series, groups: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Who can be tested, and an orthonormal basis for the trait among them: ranks, or groups."""
    if pd.api.types.is_numeric_dtype(values):
        known = values.notna().to_numpy()
        columns = values[known].rank().to_numpy()[:, None]
        enough = known.sum() >= MIN_GROUP + values.value_counts().max()
    else:
        codes, names = tested_codes(groups)
        known, enough = codes != UNTESTED, len(names) > 1
        columns = np.eye(len(names))[codes[known]][:, 1:]
    if not enough:
        return known, np.empty((0, 0))
    return known, np.linalg.qr(columns - columns.mean(axis=0))[0]
