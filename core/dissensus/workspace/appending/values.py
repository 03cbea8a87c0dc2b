"""A later import's labels and traits, in the terms that the dataset already uses."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from dissensus.data import Dataset, DissensusError, Scale
from dissensus.data.traits import natural_order
from dissensus.data.wording import count, quoted
from dissensus.importing.build.tables import OTHER
from dissensus.importing.names import named
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import all_numbers, each_distinct, plain, spelling_key, to_number

BOUND = r"-?[0-9.]+(?:e[+-][0-9]+)?"
BIN = re.compile(rf"({BOUND})(?:(?: to |–)({BOUND}))?")  # as `binned` names one


def on_scale(old: Dataset, new: Dataset, recipe: Recipe, notes: list[str]) -> Dataset:
    """The new task on the dataset's scale, which grows if it must and safely can."""
    if _sides(old):
        return _binarised_alike(old, new, recipe, notes)
    names = _same_values(old.scale.labels, new.scale.labels, recipe.label_bins, "labels", notes)
    used = {names[label] for label in _labelled(new)["label"]}
    scale = old.scale
    if extra := sorted(used - set(scale.labels), key=natural_order):
        is_other_wording = len(extra) == len(used) > 1 and not all_numbers([*scale.labels, *used])
        if is_other_wording and scale.kind != "ordinal":
            raise _off_scale(old, extra, "Rename them to the dataset's labels.")
        scale = _wider(old, Scale(new.scale.kind, tuple(names.values())), extra, recipe)
        notes.append(f'"{old.task}" gains {quoted(extra)}. Its scale is now {scale.describe()}.')
    return new.recoded(lambda table: table.assign(label=table["label"].map(names)), scale)


def merged_traits(
    old: pd.DataFrame, new: pd.DataFrame, recipe: Recipe, notes: list[str]
) -> pd.DataFrame:
    """One table of annotators. Whoever is in both keeps the values that the dataset has."""
    people, newcomers = old.index.union(new.index), new.index.difference(old.index)
    spelled = {same[0]: name for name in old if (same := named(new.columns, [name]))}
    new = new.rename(columns={own: name for own, name in spelled.items() if name not in new})
    table = old.reindex(people)
    for name in new:
        values = new[name]
        if name in old and old[name].count():
            values = _alike(old[name], values, recipe, notes)
            both = pd.DataFrame({"was": old[name], "now": values}).dropna()
            if len(differ := both.index[(both["was"] != both["now"]) & (both["was"] != OTHER)]):
                notes.append(
                    f'The file has another "{name}" for {count(len(differ), "annotator")} '
                    f"({quoted(differ, most=3)}); the dataset's is kept."
                )
            values = table[name].fillna(values)
        if not pd.api.types.is_numeric_dtype(values):
            values = values.mask(values.map(values.value_counts()) < recipe.merge_below, OTHER)
        table[name] = values
    if gained := [name for name in new if name not in old]:
        notes.append(f"New among the traits: {quoted(gained)}, missing for anyone not in the file.")
    if len(newcomers) and (lacking := [name for name in old if name not in new]):
        notes.append(f"The file gives no {quoted(lacking, last='or')} for the new annotators.")
    return table


def _wider(old: Dataset, new: Scale, extra: list[str], recipe: Recipe) -> Scale:
    labels = [*old.scale.labels, *extra]
    if old.scale.kind == "nominal" or recipe.order == ():
        return Scale("nominal", tuple(sorted(labels, key=natural_order)))
    if recipe.order and set(labels) <= set(new.labels):
        return new
    if recipe.label_bins and all(map(BIN.fullmatch, labels)):
        return Scale("ordinal", tuple(sorted(labels, key=_span)))
    if recipe.ordinal and old.scale.kind == "ordinal" and all_numbers(labels):
        return Scale("ordinal", tuple(sorted(labels, key=to_number)))
    remedy = "Rename such a label, mark it as an abstention, or give the order of all the labels."
    raise _off_scale(old, extra, remedy)


def _off_scale(old: Dataset, labels: Iterable[str], remedy: str) -> DissensusError:
    return DissensusError(
        f'The file has {quoted(labels)} under "{old.task}", whose scale is '
        f"{old.scale.describe()}. {remedy}"
    )


def _binarised_alike(old: Dataset, new: Dataset, recipe: Recipe, notes: list[str]) -> Dataset:
    """The new task binarised as the old was, and under the old one's names for the two sides."""
    sides, own = _sides(old), _sides(new)
    written = list(own or _labelled(new)["label"])
    names = _same_values(list(sides), written, recipe.label_bins, "labels", notes)
    no, yes = old.scale.labels
    positive = set(map(spelling_key, recipe.positive or ()))
    if moved := [
        label
        for label, side in own.items()
        if names[label] in sides and (sides[names[label]] == yes) != (side == new.scale.positive)
    ]:
        raise _off_scale(old, moved, "Choose the same positive labels as the dataset has.")
    if unseen := [label for label in written if names[label] not in sides]:
        if not positive or recipe.label_bins:
            raise _off_scale(old, unseen, "Name the positive labels, or rename these.")
        for label in unseen:
            sides[names[label]] = yes if spelling_key(label) in positive else no
            notes.append(f'The new label "{label}" counts as "{sides[names[label]]}".')

    def recode(table: pd.DataFrame) -> pd.DataFrame:
        original = table.get("original_label", table["label"]).map(names)
        return table.assign(original_label=original, label=original.map(sides))

    return new.recoded(recode, old.scale)


def _labelled(task: Dataset) -> pd.DataFrame:
    """Each distinct `label` that is in use, with its `original_label` if it has one."""
    columns = ["label", "original_label"]
    labelled = (task.annotations, task.items, task.superseded)
    tables = (each.reindex(columns=columns).astype("str") for each in labelled if each is not None)
    return pd.concat(tables).dropna(subset="label").drop_duplicates()


def _sides(task: Dataset) -> dict[str, str]:
    """For a binarised task, the label that each original one became."""
    return _labelled(task).dropna().set_index("original_label")["label"].to_dict()


def _alike(old: pd.Series, new: pd.Series, recipe: Recipe, notes: list[str]) -> pd.Series:
    """A trait's new values, as numbers if the old are, and else spelled and binned as they are."""
    if pd.api.types.is_numeric_dtype(old):
        numbers = pd.to_numeric(new, errors="coerce")
        if len(odd := new[numbers.isna()].dropna().unique()):
            notes.append(f'"{old.name}" holds numbers, so {quoted(odd)} is left missing.')
        return numbers
    if pd.api.types.is_numeric_dtype(new):
        new = each_distinct(new, lambda number: plain(str(number))).astype("str")
    cuts = next((recipe.bins[name] for name in named(recipe.bins, [str(old.name)])), ())
    names = _same_values(old.dropna().unique(), new.dropna().unique(), cuts, f'"{old.name}"', notes)
    return new.map(names).astype("str")


def _same_values(
    old: Iterable[str], new: Iterable[str], cuts: Sequence[float], what: str, notes: list[str]
) -> dict[str, str]:
    """For each new value, the old one that is the same word or the same bin; else itself."""

    def key(value: str) -> str | int:
        if cuts and BIN.fullmatch(value):  # a bin is named by the values that it happens to hold
            return int(np.searchsorted(np.sort(cuts), np.mean(_span(value)), side="right"))
        return spelling_key(value)

    known = {key(value): value for value in old}
    names = {value: known.get(key(value), value) for value in new}
    for value, name in names.items():
        if isinstance(key(value), int):
            (low, high), (least, most) = _span(name), _span(value)
            if least < low or most > high:
                notes.append(f'The bin "{name}" of {what} keeps its name, and takes in "{value}".')
    return names


def _span(name: str) -> tuple[float, float]:
    [(low, high)] = BIN.findall(name)
    return float(low), float(high or low)
