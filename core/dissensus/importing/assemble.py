"""The second half of an import: a draft to a dataset, with the account of how."""

from copy import deepcopy
from dataclasses import dataclass

import pandas as pd

from dissensus.dataset import KEYS, Dataset
from dissensus.errors import DissensusError
from dissensus.importing.columns import ROLES, constancy
from dissensus.importing.draft import Draft
from dissensus.importing.labels import known_labels, scale_for
from dissensus.importing.ledger import Ledger
from dissensus.importing.profiles import annotator_columns, one_value_each
from dissensus.importing.recipe import Question, Recipe
from dissensus.importing.repeats import merge_repeats
from dissensus.importing.values import unify_spellings
from dissensus.wording import count, listing, quoted


@dataclass(frozen=True)
class Imported:
    """A dataset that has been read but not yet stored.

    Attributes:
        recipe: every choice that was made, guesses included.
        rows: the `rows` of the files for each `outcome` (kept, merged or dropped) and `reason`.
        warnings: what could change how the results are read.
    """

    dataset: Dataset
    recipe: Recipe
    rows: pd.DataFrame
    warnings: list[str]


def assemble(draft: Draft) -> Imported:
    """Build the dataset that a draft describes, or say what is missing from it."""
    ledger, recipe = deepcopy(draft.ledger), draft.recipe
    roles = _roles(draft)
    rows = draft.frame
    for key in KEYS:
        rows = ledger.drop(rows, rows[roles[key]].isna(), f"no {key}")
        if rows.empty:
            raise DissensusError(f'Column "{roles[key]}" of {draft.name} holds no {key}s.')
    if lost := len(draft.frame) - len(rows):
        ledger.warn(f"Left out {count(lost, 'row')} without an item, an annotator or a label.")
    labels, merged = unify_spellings(rows[roles["label"]])
    for label, spellings in merged.items():
        ledger.warn(f'Merged {quoted(spellings)} into the label "{label}".')
    scale = scale_for(labels, recipe, ledger)

    others = [column for column in rows if column not in {*roles.values(), *(recipe.traits or ())}]
    of_item = [c for c in others if constancy(rows[c], rows[roles["item"]]) == 1]
    # A column that describes people, and wasn't chosen as a trait, isn't stored at all.
    personal = annotator_columns(rows, roles["annotator"], others)
    of_annotation = [column for column in others if column not in {*of_item, *personal}]
    annotations = _renamed(rows[of_annotation]).assign(
        item=rows[roles["item"]], annotator=rows[roles["annotator"]], label=labels
    )
    annotations = merge_repeats(annotations, ledger)
    ledger.record("kept", "an annotation", len(annotations))
    dataset = Dataset(
        annotations,
        scale,
        items=_items(rows, roles, of_item, ledger),
        annotators=_annotators(draft, rows.set_index(roles["annotator"]), ledger),
        task=roles["label"],
    )
    if recipe.positive:
        dataset = dataset.binarised(known_labels(recipe.positive, scale.labels))
    _warn_of_wrong_columns(dataset, roles, ledger)
    return Imported(dataset, recipe, ledger.table(), ledger.warnings)


def _roles(draft: Draft) -> dict[str, str]:
    roles = {role: column for role in ROLES if (column := getattr(draft.recipe, role))}
    for key in ("annotator", "item", "label"):
        if key not in roles:
            raise Question(
                f"Which column of {draft.name} holds the {key}? "
                f"Its columns are: {listing(draft.frame.columns, most=30)}.",
                key,
            )
    if len({roles[key] for key in KEYS}) < len(KEYS):
        raise DissensusError("The item, the annotator and the label need a column each.")
    return roles


def _renamed(frame: pd.DataFrame) -> pd.DataFrame:
    """Other columns, out of the way of the names that mean something in a dataset."""
    return frame.rename(columns={role: f"{role} (file)" for role in (*ROLES, "original_label")})


def _items(
    rows: pd.DataFrame, roles: dict[str, str], others: list[str], ledger: Ledger
) -> pd.DataFrame:
    item = rows[roles["item"]].rename("item")
    described = {role: rows[roles[role]] for role in ("text", "context", "split") if role in roles}
    for role, values in described.items():
        unclear = values.groupby(item).nunique() > 1
        if unclear.any():
            ledger.warn(
                f"The {role} differs between the rows of {count(unclear.sum(), 'item')} "
                f"({quoted(unclear.index[unclear], most=3)}); the most common is kept. "
                f'Check that "{roles["item"]}" identifies an item.'
            )
            pairs = pd.DataFrame({"item": item, "value": values}).value_counts().sort_index()
            common = pairs.sort_values(kind="stable").reset_index().groupby("item")["value"].last()
            described[role] = item.map(common)
    return (
        pd.DataFrame(described, index=rows.index).join(_renamed(rows[others])).groupby(item).first()
    )


def _annotators(draft: Draft, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    traits = list(draft.recipe.traits or ())
    from_file = [trait for trait in traits if trait in draft.profiles]
    table = one_value_each(rows[[trait for trait in traits if trait not in from_file]], ledger)
    if from_file:
        if unlisted := sorted(table.index.difference(draft.profiles.index)):
            ledger.warn(
                f"The annotator file has no row for {count(len(unlisted), 'annotator')} "
                f"({quoted(unlisted, most=3)}), so their traits are missing."
            )
        table = table.join(one_value_each(draft.profiles[from_file], ledger))
    return table[traits].rename(columns={"annotator": "annotator (file)"})


def _warn_of_wrong_columns(dataset: Dataset, roles: dict[str, str], ledger: Ledger) -> None:
    for key, table in (("item", dataset.items), ("annotator", dataset.annotators)):
        if len(table) == 1:
            ledger.warn(
                f'Column "{roles[key]}" holds one value, so it is probably the wrong column for '
                f"the {key}."
            )
    if not dataset.annotations["item"].duplicated().any():
        ledger.warn("No item has more than one label, and agreement needs overlap.")
