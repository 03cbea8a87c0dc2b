"""`Dataset`, the one data contract: who gave which label to what."""

import hashlib
import json
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from functools import cached_property
from inspect import signature
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from dissensus.data.errors import DissensusError, unknown
from dissensus.data.result import Result
from dissensus.data.rounds import RoundOrder
from dissensus.data.scale import Scale
from dissensus.data.traits import as_groups, crossed
from dissensus.data.wording import count, quoted

Ties = Literal["drop", "positive"]

PAIR = ["item", "annotator"]  # no two annotations of a task share both
KEYS = [*PAIR, "label"]
ITEM_ROLES = ["text", "context", "split"]
AGGREGATES = ["label", "original_label"]  # the only columns of the items that differ between tasks
REVIEW_QUEUE = "review_queue"  # the column that says which queue a decision came from
DIMENSIONS = ("warmth", "competence")  # of a stereotype
RATING_COLUMNS = {"annotator": "str", "group": "str"} | dict.fromkeys(DIMENSIONS, "float64")
CONDITION_NAMES = (
    "round", "condition", "wave", "phase", "pass", "session", "treatment", "arm", "stage",
    "attempt", "trial", "iteration", "guideline", "guidelines", "instructions", "time point",
)  # fmt: skip
ANONYMOUS = (
    "These votes are anonymous, and anything about annotators or their groups needs a file that "
    "says who gave each label."
)
CONFIDENTIAL = "These votes are confidential, so no one person's are shown."
NO_MODELS = (
    "A room's few posts are too few to train or test a model on. To see how one votes on them, "
    "choose it when you open the room."
)


class Codes(NamedTuple):
    """Each annotation as positions in `items`, `annotators` and `scale.labels`."""

    item: np.ndarray
    annotator: np.ndarray
    label: np.ndarray


class Dataset(Result):
    """One labelling task: three tables and a label scale. Treat it as immutable.

    Ids and labels are text, and rows are kept sorted, so that nothing depends on their order.

    Attributes:
        annotations: `item`, `annotator`, `label` and any other columns; a pair occurs once.
        items: indexed by item; optionally `text`, `context`, `split` and other columns. An item
            that nobody labelled is kept only if it has an aggregated `label` here.
        annotators: indexed by annotator; a column a trait, text or numeric, NaN where missing.
        scale: the labels that could be chosen.
        abstentions: `item`, `annotator` and `label` of answers that are counted but don't vote.
        rounds, superseded: where annotators labelled items again, the `column` that names the round
            and its `names` in order; and the annotations that a later round took the place of.
            Otherwise None.
        ratings: how each `annotator` rated a social `group`'s `warmth` and `competence`, or None.
        task: the name of this task, where several share items and annotators.
        derived: traits that were worked out from these very labels, such as a saved clustering,
            each with its groups in order. No test of them on these labels would mean anything.
        simulated: whether the labels come from a simulation rather than from people, but for any
            reviewers' decisions among them; see `wholly_simulated`.
        anonymous: whether nobody knows who cast the votes. `annotator` then only numbers each
            item's votes, and the same number on two items is not one person. There are no traits.
        confidential: whether the annotators were promised that nobody would see their labels, as in
            a room. No page or export then has one's own labels, and traits can't be crossed.
        ties: whether a tied item has no majority ("drop"), or the "positive" label. A `View` sets
            this, and every analysis of the dataset follows it.
        whole_pool: the `annotators` before any filter, whose groups every part keeps.

    Example:
        >>> rows = pd.DataFrame({"item": "post", "annotator": ["a", "b"], "label": ["ok", "hate"]})
        >>> Dataset(rows, Scale("binary", ("ok", "hate"))).describe()
        '2 labels from 2 annotators on 1 item'
    """

    def __init__(
        self,
        annotations: pd.DataFrame,
        scale: Scale,
        *,
        items: pd.DataFrame | None = None,
        annotators: pd.DataFrame | None = None,
        abstentions: pd.DataFrame | None = None,
        ratings: pd.DataFrame | None = None,
        task: str = "label",
        derived: Mapping[str, Sequence[str]] | None = None,
        simulated: bool = False,
        anonymous: bool = False,
        ties: Ties = "drop",
        rounds: RoundOrder | None = None,
        superseded: pd.DataFrame | None = None,
        confidential: bool = False,
    ) -> None:
        self.annotations = _checked_annotations(annotations, scale)
        self.items = _table_of("item", items, self.annotations, also_with="label")
        if "label" in self.items:
            _check_labels(self.items["label"].dropna(), scale)
        self.annotators = _table_of("annotator", annotators, self.annotations)
        abstentions = self.annotations.head(0) if abstentions is None else abstentions
        self.abstentions = abstentions[KEYS].astype("str").sort_values(KEYS, ignore_index=True)
        self.rounds = rounds if rounds and rounds.column in self.annotations else None
        superseded = superseded if self.rounds else None
        self.superseded = _checked_superseded(superseded, self.annotations, scale)
        self.ratings = None if ratings is None else _checked_ratings(ratings)
        self.scale = scale
        self.task = task
        self.derived = dict(derived or {})
        self.simulated = simulated
        self.anonymous = anonymous
        self.confidential = confidential
        if self.traits:
            self.require_annotators()
        self.ties = _checked_ties(ties, scale)
        self.whole_pool = self.annotators

    def __repr__(self) -> str:
        return f"<Dataset: {self.describe()}; {self.scale.describe()}>"

    def describe(self) -> str:
        """The dataset's size in a few words."""
        if self.annotations.empty:
            return f"{count(len(self.items), 'item')} with an aggregated label and no annotators"
        simulated = "simulated " if self.wholly_simulated else ""
        some = ""
        if self.simulated and not self.wholly_simulated:
            some = f" ({self.annotations[REVIEW_QUEUE].isna().sum():,} of them simulated)"
        if self.anonymous:
            votes = count(len(self.annotations), simulated + "anonymous vote")
            return f"{votes}{some} on {count(len(self.items), 'item')}"
        return (
            f"{count(len(self.annotations), simulated + 'label')}{some} from "
            f"{count(len(self.annotators), simulated + 'annotator')} on "
            f"{count(len(self.items), 'item')}"
        )

    @property
    def wholly_simulated(self) -> bool:
        """Whether it is simulated, and no reviewer has added a decision or a post to it."""
        sources = self.annotations.get(REVIEW_QUEUE)
        return self.simulated and (sources is None or bool(sources.isna().all()))

    @property
    def traits(self) -> list[str]:
        """The names of the annotators' traits."""
        return list(self.annotators.columns)

    @property
    def has_text(self) -> bool:
        """Whether any item has a text, which the models need."""
        return "text" in self.items and bool(self.items["text"].notna().any())

    @property
    def has_overlap(self) -> bool:
        """Whether any item has two labels, which agreement needs."""
        return bool(self.annotations["item"].duplicated().any())

    def require_annotators(self) -> None:
        """Refuse anonymous votes. Whatever follows a person from item to item asks this first."""
        if self.anonymous:
            raise DissensusError(ANONYMOUS)

    def refuse_confidential(self) -> None:
        """Whatever hands out one person's labels, or a group's on one item, asks this first."""
        if self.confidential:
            raise DissensusError(f"{CONFIDENTIAL} Only each post's totals can be exported.")

    @cached_property
    def codes(self) -> Codes:
        """The annotations as integer arrays, for computing."""
        return Codes(
            self.items.index.get_indexer(self.annotations["item"]),
            self.annotators.index.get_indexer(self.annotations["annotator"]),
            pd.Index(self.scale.labels).get_indexer(self.annotations["label"]),
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the labels, items and annotators, for knowing what a run was trained on."""
        scale = self.scale
        header = [scale.kind, scale.labels, self.task, self.simulated, *self.derived.items()]
        if self.anonymous:
            header.append("anonymous")
        if self.confidential:
            header.append("confidential")
        if self.rounds:
            header.append((self.rounds.column, self.rounds.names))
        digest = hashlib.sha256(json.dumps(header).encode())
        indexed = [_aggregates_last(self.items).reset_index(), self.annotators.reset_index()]
        optional = [table for table in (self.ratings, self.superseded) if table is not None]
        for table in (self.annotations, self.abstentions, *indexed, *optional):
            for name, column in table.items():  # plain bytes, which no library's version changes
                codes, values = pd.factorize(column)
                digest.update(json.dumps([name, values.tolist()]).encode())
                digest.update(codes.astype("<i8").tobytes())
        return digest.hexdigest()[:20]

    @cached_property
    def cache_key(self) -> str:
        """The fingerprint, with all else that results depend on: the tie rule and the bins."""
        pool = pd.util.hash_pandas_object(self.whole_pool).sum()
        return f"{self.fingerprint} {self.ties} {pool}"

    def votes(self) -> pd.DataFrame:
        """How many annotators chose each label: a row for each item, a column for each label."""
        shape = len(self.items), len(self.scale)
        votes = tally(self.codes.item, self.codes.label, shape)
        return pd.DataFrame(votes, index=self.items.index, columns=list(self.scale.labels))

    def vote_shares(self) -> pd.DataFrame:
        """The split of each item's votes: items × labels; NaN without any."""
        votes = self.votes()
        return votes.div(votes.sum(axis=1), axis=0)

    def label_shares(self) -> pd.Series:
        """Each label's share of the annotations, or of the aggregated labels if that is all."""
        labels = self.items["label"] if self.annotations.empty else self.annotations["label"]
        return labels.value_counts(normalize=True).reindex(self.scale.labels, fill_value=0)

    def groups(self, trait: str, crossed_with: str | None = None) -> pd.Series:
        """Each annotator's group under a trait, or under two at once; NaN where missing.

        Numbers are binned. Any part of a dataset keeps the bins and groups of the whole.

        Args:
            trait, crossed_with: names from `traits`.
        """
        self.require_annotators()
        if trait not in self.annotators:
            raise unknown("trait", trait, self.traits)
        if crossed_with and self.confidential:
            raise DissensusError(f"{CONFIDENTIAL} Two traits together could single someone out.")
        groups = as_groups(self.whole_pool[trait]).reindex(self.annotators.index)
        if trait in self.derived:
            groups = groups.cat.set_categories(self.derived[trait])
        return crossed(groups, self.groups(crossed_with)) if crossed_with else groups

    @property
    def condition(self) -> str | None:
        """The column of the annotations that names their round or condition, if any."""
        if self.rounds:
            return self.rounds.column
        return next((c for c in self.annotations if c.casefold() in CONDITION_NAMES), None)

    def in_rounds(self, rounds: Collection[str]) -> "Dataset":
        """With the labels that were given in these rounds, even where a later one superseded them.

        Other labels stay, for a filter on the `condition` to remove.
        """
        if self.rounds is None or self.superseded is None:
            return self
        rows = pd.concat([self.superseded, self.annotations], ignore_index=True)
        latest, earlier = self.rounds.split_latest(rows[rows[self.rounds.column].isin(rounds)])
        rows = pd.concat([self.annotations, latest]).drop_duplicates(PAIR, keep="last")
        return self.part(annotations=rows, superseded=earlier)

    def with_ties(self, ties: Ties) -> "Dataset":
        """The dataset under another tie rule. "drop" is the default, and changes nothing."""
        if ties in ("drop", self.ties):
            return self
        changed = copy(self)
        changed.ties = _checked_ties(ties, self.scale)
        vars(changed).pop("cache_key", None)
        return changed

    def part(self, **tables: pd.DataFrame) -> "Dataset":
        """The dataset with fewer rows in these tables. It keeps the groups of the whole."""
        part = self.replace(**tables)
        part.whole_pool = self.whole_pool
        return part

    def replace(self, **changes: Any) -> "Dataset":
        """A dataset like this one, with some of the constructor's arguments changed."""
        parts = {name: getattr(self, name) for name in signature(Dataset).parameters}
        changed = Dataset(**parts | changes)
        if self.whole_pool is not self.annotators and "annotators" not in changes:
            changed.whole_pool = self.whole_pool
        return changed

    def only_annotations(self, wanted: pd.Series) -> "Dataset":
        """The annotations for which `wanted` is true, with their items and annotators."""
        return self.part(annotations=self.annotations[wanted])

    def only_items(self, items: Collection[str]) -> "Dataset":
        """The items with these ids, with their annotations and the annotators who gave them."""
        return self.part(
            annotations=self.annotations[self.annotations["item"].isin(items)],
            abstentions=self.abstentions[self.abstentions["item"].isin(items)],
            items=self.items[self.items.index.isin(items)],
        )

    def binarised(self, positive: Collection[str]) -> "Dataset":
        """The `positive` labels against the rest. The originals stay in `original_label`."""
        for label in positive:
            if label not in self.scale.labels:
                raise unknown("label", label, self.scale.labels)
        high = [label for label in self.scale.labels if label in positive]
        low = [label for label in self.scale.labels if label not in positive]
        if not high or not low:
            raise DissensusError("Some labels must count as positive, and some must not.")
        yes = "/".join(high) if len(high) <= 5 else f"{high[0]}…{high[-1]}"
        no = "/".join(low) if len(low) <= 5 else f"not {yes}"
        side = dict.fromkeys(high, yes) | dict.fromkeys(low, no)

        def recode(table: pd.DataFrame) -> pd.DataFrame:
            if len(self.scale) == 2:
                return table
            return table.assign(original_label=table["label"], label=table["label"].map(side))

        return self.recoded(recode, Scale("binary", (no, yes)))

    def recoded(self, recode: Callable[[pd.DataFrame], pd.DataFrame], scale: Scale) -> "Dataset":
        """On another scale, with `recode` applied to every table that has a `label` on this one."""
        tables = {name: getattr(self, name) for name in ("annotations", "items", "superseded")}
        labelled = {name: t for name, t in tables.items() if t is not None and "label" in t}
        return self.replace(scale=scale, **{name: recode(t) for name, t in labelled.items()})


def together(parts: Sequence[Dataset]) -> Dataset:
    """Parts of one dataset that share no item, as one."""
    tables = {
        name: pd.concat([getattr(part, name) for part in parts])
        for name in ("annotations", "abstentions", "items", "annotators")
    }
    tables["annotators"] = tables["annotators"][~tables["annotators"].index.duplicated()]
    return parts[0].part(**tables)


def tally(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], weights: np.ndarray | None = None
) -> np.ndarray:
    """How often each (row, column) occurs, or the sum of its weights."""
    return np.bincount(rows * shape[1] + columns, weights, shape[0] * shape[1]).reshape(shape)


def _aggregates_last(items: pd.DataFrame) -> pd.DataFrame:
    """The items with their columns in the order that a stored dataset has."""
    return items[[*items.columns.drop(AGGREGATES, errors="ignore"), *items.filter(AGGREGATES)]]


def _checked_annotations(annotations: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    _check_columns(annotations, KEYS, "the annotations")
    for column in KEYS:
        if gaps := int(annotations[column].isna().sum()):
            raise DissensusError(f"The {column} is missing from {count(gaps, 'annotation')}.")
    table = annotations.astype(dict.fromkeys(KEYS, "str"))
    _check_labels(table["label"], scale)
    repeats = table[table.duplicated(PAIR)]
    if len(repeats):
        item, annotator = repeats.iloc[0][PAIR]
        raise DissensusError(f'Annotator "{annotator}" labels item "{item}" more than once.')
    columns = KEYS + [column for column in table if column not in KEYS]
    return table[columns].sort_values(PAIR, ignore_index=True)


def _checked_superseded(
    superseded: pd.DataFrame | None, annotations: pd.DataFrame, scale: Scale
) -> pd.DataFrame | None:
    """The superseded labels whose pair is still among the annotations; None without any."""
    if superseded is None or superseded.empty:
        return None
    _check_columns(superseded, KEYS, "the superseded labels")
    table = superseded.astype(dict.fromkeys(KEYS, "str")).merge(annotations[PAIR])
    _check_labels(table["label"], scale)
    columns = KEYS + [column for column in table if column not in KEYS]
    return table[columns].sort_values(columns, ignore_index=True) if len(table) else None


def _checked_ties(ties: Ties, scale: Scale) -> Ties:
    if ties not in ("drop", "positive"):
        raise unknown("tie rule", ties, ["drop", "positive"])
    if ties == "positive" and scale.kind != "binary":
        raise DissensusError(
            f"Ties can only count as positive on a binary scale, and this one is {scale.kind}. "
            "Leave ties out, or binarise the labels when importing."
        )
    return ties


def _checked_ratings(ratings: pd.DataFrame) -> pd.DataFrame:
    _check_columns(ratings, RATING_COLUMNS, "the ratings")
    table, keys = ratings[list(RATING_COLUMNS)].astype(RATING_COLUMNS), ["annotator", "group"]
    if len(repeats := table[table.duplicated(keys)]):
        annotator, group = repeats.iloc[0][keys]
        raise DissensusError(f'Annotator "{annotator}" rates "{group}" more than once.')
    return table.sort_values(keys, ignore_index=True)


def _check_columns(table: pd.DataFrame, needed: Collection[str], where: str) -> None:
    for column in needed:
        if column not in table:
            raise unknown("column", column, map(str, table.columns), where=where)


def _check_labels(labels: pd.Series, scale: Scale) -> None:
    if absent := sorted(set(labels.unique()) - set(scale.labels)):
        raise DissensusError(f"The scale ({quoted(scale.labels)}) lacks {quoted(absent)}.")


def _table_of(
    key: str, table: pd.DataFrame | None, annotations: pd.DataFrame, also_with: str = ""
) -> pd.DataFrame:
    """One sorted row for each item or annotator in the annotations.

    Any other row stays only if it has a value in the column `also_with`.
    """
    ids = pd.Index(annotations[key].unique(), dtype="str")
    if table is None:
        table = pd.DataFrame(index=ids)
    if key in table:
        table = table.set_index(key)
    table = table.set_axis(table.index.astype("str"))
    if table.index.has_duplicates:
        twice = table.index[table.index.duplicated()].unique()
        raise DissensusError(f"The {key} table lists {quoted(twice)} more than once.")
    if also_with in table:
        ids = ids.union(table.index[table[also_with].notna()])
    table = table.reindex(ids.sort_values()).rename_axis(key)
    numeric = table.select_dtypes("number").columns
    return table.astype({column: "float64" if column in numeric else "str" for column in table})
