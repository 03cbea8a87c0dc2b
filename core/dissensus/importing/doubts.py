"""Warnings about an import that worked, but may not mean what the user thinks."""

import pandas as pd

from dissensus.data.dataset import Dataset
from dissensus.data.wording import count, quoted
from dissensus.importing.ledger import Ledger
from dissensus.importing.recipe import Recipe
from dissensus.importing.repeats import CONFLICT, CONFLICT_RULE
from dissensus.importing.tasks import Task


def warn_of_twins(ids: pd.Series, role: str, recipe: Recipe, ledger: Ledger) -> None:
    """Ids are never merged, since `aB` and `Ab` can be two; but `Jo` and `jo` are probably one."""
    distinct = ids.dropna().drop_duplicates()
    plain = distinct.str.normalize("NFKC").str.lower().str.replace(r"\.0?$", "", regex=True)
    twins = distinct[plain.duplicated(keep=False)]
    if len(twins):
        first = sorted(twins, key=lambda name: (name.lower(), name))[:2]
        example = "" if recipe.pseudonym_key else f", such as {quoted(first)},"
        ledger.warn(
            f"{count(len(twins), f'{role} id')}{example} differ only in case or spelling. "
            "They are kept apart; if they are the same, spell them alike in the file."
        )


def warn_of_later_conflicts(tasks: list[Task], accounts: list[Ledger], ledger: Ledger) -> None:
    """Only the first task's account is shown, so name the other tasks whose repeats conflict."""
    names = [
        task.name
        for task, account in zip(tasks, accounts, strict=True)
        if any(reason == CONFLICT for _, reason, *_ in account.entries)
    ]
    if names:
        ledger.warn(f"An annotator's repeats conflict under {quoted(names)}; {CONFLICT_RULE}.")


def warn_of_wrong_columns(dataset: Dataset, recipe: Recipe, ledger: Ledger) -> None:
    """One item, one annotator or no overlap usually means that a column was mistaken."""
    for key, table in (("item", dataset.items), ("annotator", dataset.annotators)):
        if len(table) == 1:
            ledger.warn(
                f"Column {quoted(recipe.columns_for([key]))} holds one value, so it is probably "
                f"the wrong column for the {key}."
            )
    if not dataset.annotations["item"].duplicated().any():
        ledger.warn("No item has more than one label, and agreement needs overlap.")
