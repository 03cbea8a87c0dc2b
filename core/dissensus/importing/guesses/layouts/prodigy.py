"""Prodigy's JSON Lines: a row for each example that someone answered."""

import re
from dataclasses import replace
from itertools import combinations
from typing import Any

import pandas as pd

from dissensus.data import DissensusError
from dissensus.data.wording import quoted
from dissensus.importing.guesses.contents import MOST_GUESSED_LABELS
from dissensus.importing.guesses.layouts import base, exports
from dissensus.importing.log import ImportLog
from dissensus.importing.names import named
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Question, Recipe
from dissensus.importing.values import as_cell, each_distinct, structured

SESSION_NAME = "session name"
# A session's id is DATASET-NAME, and either may have hyphens. `rater-2` is one name.
DATASET = re.compile(r"^.*-(?=[^-]*[^\W\d_][^-]*(?:-[0-9]+)*$)")
START_TIME = r"[0-9]{4}-[0-9]{2}-[0-9]{2}_[0-9]{2}-[0-9]{2}-[0-9]{2}$"
FEW_REPEATS = 0.1


def fit_prodigy(table: Table, recipe: Recipe) -> base.Fit:
    own = base.first_column(table.frame, "_input_hash", "_task_hash", "_view_id")
    return base.Fit.SIGNATURE if own and base.first_column(table.frame, "answer") else base.Fit.NO


def reshape_prodigy(table: Table, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """Choices among options, or a yes or no to a label."""
    rows = log.drop(table.frame, base.has_value(table.frame, "answer", "ignore"), "skipped")
    answer, asked = base.first_column(rows, "answer"), base.first_column(rows, "label")
    if answer is None:
        raise DissensusError(f'{table.name} has no "answer", as Prodigy\'s examples do.')
    annotator = base.first_column(rows, "_annotator_id", "_session_id")
    if annotator and "_session_id" in rows:  # examples from older versions have only the session
        rows = rows.assign(
            **{annotator: rows[annotator].mask(rows[annotator] == "", rows["_session_id"])}
        )
    roles = {"annotator": annotator, "item": base.first_column(rows, "_input_hash")}
    if accept := base.first_column(rows, "accept"):  # `answer` only says whether a choice stands
        rows = log.drop(rows, base.has_value(rows, "answer", "reject"), "rejected")
        labels = _choices(rows, accept, list(filter(None, roles.values())), recipe)
    elif asked:  # a yes-or-no question about each label
        labels = {
            name or answer: rows[answer].where(rows[asked] == name, "")
            for name in sorted(set(rows[asked]))
        }
    else:
        labels = {answer: rows[answer]}
    if "versions" in rows:
        log.warn(
            f"{table.name} comes from Prodigy's review, so its labels are the reviewer's. For "
            "each annotator's own, import the datasets that were reviewed."
        )
    described = [
        base.first_column(rows, "text"),
        base.first_column(rows, "context"),
        *base.with_prefix(rows, "meta."),
    ]
    kept = rows[[name for name in (*roles.values(), *described) if name]]
    return base.LongTable(kept.assign(**labels), roles | {"label": list(labels)}, list(labels))


def _choices(
    rows: pd.DataFrame, accept: str, keys: list[str], recipe: Recipe
) -> dict[str, pd.Series]:
    """What was selected, in a column for each question that people had about the same examples."""
    styles = exports.spread(rows.filter(regex="^config"), "config")
    several = base.has_value(styles, "config.choice_style", "multiple")
    if not base.has_value(styles, "config.choice_style", "single", "multiple").all():
        longer = each_distinct(rows[accept], lambda cell: len(structured(cell) or ()) > 1)
        several |= longer.any() & ~base.has_value(styles, "config.choice_style", "single")
    empty = rows[accept].str.strip() == "[]"
    chosen = rows[accept].mask(empty, "").mask(empty & several, exports.NOTHING)
    question = _questions(rows)
    if question is None or not keys or named([accept], recipe.label or ()):
        return {accept: chosen}
    again = rows[keys].assign(question=question).drop_duplicates().duplicated(keys)
    if not (again.any() or set(question) & set(recipe.label or ())):
        return {accept: chosen}
    return {name or accept: chosen.where(question == name, "") for name in question.unique()}


def _questions(rows: pd.DataFrame) -> pd.Series | None:
    """Each row's question, if there are a few: its heading, or options that no other shares."""
    if "label" in rows and 1 < rows["label"].nunique() <= MOST_GUESSED_LABELS:
        return rows["label"]
    options = {
        cell: sorted(as_cell(option.get("id")) for option in exports.objects(structured(cell)))
        for cell in rows.get("options", pd.Series()).unique()
    }
    sets = set(map(frozenset, options.values()))
    if not 0 < len(sets) <= MOST_GUESSED_LABELS or any(a & b for a, b in combinations(sets, 2)):
        return None
    return rows["options"].map({cell: " / ".join(ids[:4]) for cell, ids in options.items()})


def finish_prodigy(long: base.LongTable, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """Take every file's questions, and one person's sessions in several datasets as one."""
    frame = long.frame
    roles: dict[str, Any] = long.roles | {"label": [c for c in long.answers or () if c in frame]}
    long, column = replace(long, roles=roles), roles["annotator"]
    if column is None:
        return long
    ids = frame[column]
    if ids[ids.str.contains(START_TIME, na=False)].nunique() > 1:
        log.warn(
            "Some sessions are named after the time that Prodigy was started, not a person. Each "
            "is read as an annotator, so one person may count as several."
        )
    names = each_distinct(ids, lambda session: DATASET.sub("", session)).astype("str")
    if recipe.annotator is None:
        merge = _same_people(frame, roles, names, recipe, log)
    else:
        merge = bool(named([SESSION_NAME], [recipe.annotator]))
    if not merge:
        return long
    frame = frame.assign(**{column: names}).rename(columns={column: SESSION_NAME})
    return replace(long, frame=frame, roles=roles | {"annotator": SESSION_NAME})


def _same_people(
    frame: pd.DataFrame, roles: dict[str, Any], names: pd.Series, recipe: Recipe, log: ImportLog
) -> bool:
    """Whether ids that end in one name are one person. They are if they did different work."""
    column = roles["annotator"]
    sessions = frame[column].groupby(names).unique()
    shared = sessions[sessions.map(len) > 1]
    if shared.empty or len(sessions) == 1:  # or a dataset for each person, with one session name
        return False
    work = frame.filter([roles["item"], "text"]).join(frame[roles["label"]].notna())
    work = work.assign(**{SESSION_NAME: names, column: frame[column]})[names.isin(shared.index)]
    repeats = work.drop_duplicates().drop(columns=column).duplicated().mean()
    example = "" if recipe.pseudonym_key else f", as {quoted(shared.iloc[0][:2])} do"
    found = f"Some sessions have the same name in different Prodigy datasets{example}"
    if repeats <= FEW_REPEATS:
        log.warn(
            f'{found}. Each name is read as one person. Choose "{column}" as the annotator column '
            "if they are different people."
        )
        return True
    if len(shared) > 1:
        raise Question(
            f"{found}, and they label the same items. Is each name one person "
            f'("{SESSION_NAME}"), or is each session a different person ("{column}")?',
            "annotator",
            [SESSION_NAME, column],
        )
    log.warn(
        f"{found}. They label the same items, so they are read as different people. Choose "
        f'"{SESSION_NAME}" as the annotator column if they are one.'
    )
    return False
