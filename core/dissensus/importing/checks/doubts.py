"""Rows and values that may not be real labels. Only the user can tell, so each is a question."""

import re
from collections.abc import Sequence

import pandas as pd

from dissensus.data import PAIR
from dissensus.data.wording import count, quoted
from dissensus.importing.checks.conditions import explaining_column
from dissensus.importing.guesses import chance, contents, keys
from dissensus.importing.guesses.answers import NOTHING_CHOSEN, OFF
from dissensus.importing.guesses.draft import Draft
from dissensus.importing.guesses.layouts import platforms, tools
from dissensus.importing.log import ImportLog
from dissensus.importing.names import SOURCE, STATUS_NAMES, named, named_as
from dissensus.importing.recipe import ALL_BUT, EVERY_VALUE, Candidate, Question
from dissensus.importing.values import all_numbers, plain, to_number

NO_ANSWER_CODE = re.compile(r"-?9+|9+[5-8]|-?(77+|88+)|-[1-8]")
NOT_DONE = re.compile(
    r"(?i)(not[ _-]?(yet[ _-]?)?|un)(started|labell?ed|annotated|done|coded|rated|reviewed|seen)"
    r"|to[ _-]?do|pending|skipped|incomplete|in[ _-]progress|queued|assigned|new|open|draft"
)
LONG_RUN = 5
# With fewer labels, real agreement is often within chance. With more, chance isn't mistaken for it.
FEWEST_TO_COMPARE, MOST_TO_DOUBT = 100, 5_000


def check_doubts(draft: Draft, labels: pd.DataFrame, others: pd.DataFrame, log: ImportLog) -> None:
    """Raise the first open question. Its answer goes into the recipe, so it is asked once.

    Args:
        labels: the `item`, `annotator` and first `label` of the rows in use.
        others: the same rows' columns that have no role.
    """
    if len(labels) < keys.FEWEST_ROWS:
        return
    settled = {name.casefold() for name in (*draft.given.missing, *draft.given.keep)}
    for name in draft.recipe.label or ():
        if name.casefold() not in settled:
            cells = draft.frame[name][labels.index]
            _check_no_answer_codes(draft, cells)
            _check_not_yet_labelled(draft, cells, labels)
    for name in others:
        if name.casefold() not in settled:
            _check_unfinished_rows(draft, others[name])
    if draft.given.label is None and draft.long.answers is None:
        _check_weak_tasks(draft, labels)
    if draft.given.item is None and draft.recipe.annotator:
        _check_conflicting_repeats(draft, labels, others)
        _check_parts_of_items(draft, labels, others)
        _check_repeated_texts(draft, labels, others, log)


def _missing_question(
    draft: Draft, column: str, codes: Sequence[str], message: str, *, yes: str, no: str
) -> Question:
    """The question whether these codes mean "no answer", with a sentence for each reply."""
    known = draft.missing.get(column, [])
    replies = {yes: [*known, *codes], no: known}
    candidates = [
        Candidate({"missing": {**draft.given.missing, column: missing}}, reply)
        for reply, missing in replies.items()
    ]
    options = [f"{column}={','.join(missing)}" for missing in replies.values()]
    return Question(message, "missing", options, candidates)


def _check_no_answer_codes(draft: Draft, cells: pd.Series) -> None:
    """Numbers far outside a scale, such as 999 among ratings from 1 to 5.

    A number that looks like a code is part of the scale if it lies within a step below the other
    labels or two steps above them, or mirrors them around zero.
    """
    values, recipe = list(cells.dropna().unique()), draft.recipe
    handled = set(map(plain, [*recipe.abstain, *recipe.rename, *(recipe.order or ())]))
    if not all_numbers(values) or len(values) > 2 * keys.MOST_SCORES:
        return
    suspects = [value for value in values if NO_ANSWER_CODE.fullmatch(plain(value))]
    scale = sorted({to_number(value) for value in values if value not in suspects})
    if len(scale) < 2:
        return
    step = max(pd.Series(scale).diff().max(), 1)
    low, high = scale[0], scale[-1]
    for value in sorted(suspects, key=lambda value: abs(to_number(value) - scale[0])):
        number = to_number(value)
        # Nobody may have chosen a bipolar scale's middle, or a short scale's last point but one.
        if (-high <= number < low and len(scale) < 3) or low - step <= number <= high + 2 * step:
            low, high = min(low, number), max(high, number)
    if low < 0:
        low = min(low, -high)
    codes = [v for v in suspects if not low <= to_number(v) <= high and plain(v) not in handled]
    if codes:
        raise _missing_question(
            draft,
            str(cells.name),
            codes,
            f'"{cells.name}" runs from {low:g} to {high:g}, but has {quoted(codes)} in '
            f"{count(cells.isin(codes).sum(), 'row')}. Does that mean no answer?",
            yes="It means no answer. Leave those rows out.",
            no="It is a label like the others.",
        )


def _check_not_yet_labelled(draft: Draft, cells: pd.Series, labels: pd.DataFrame) -> None:
    """Empty lists of choices, where they are all or the end of an annotator's work."""
    empty = cells == NOTHING_CHOSEN
    if not empty.any() or not draft.recipe.annotator:
        return
    by_annotator = empty[::-1].groupby(labels["annotator"])
    last_run = by_annotator.cummin().groupby(labels["annotator"]).sum()
    unlikely = by_annotator.mean().median() ** last_run < 0.01 / len(last_run)
    if ((last_run >= LONG_RUN) & (unlikely | by_annotator.all())).any():
        raise _missing_question(
            draft,
            str(cells.name),
            [NOTHING_CHOSEN],
            f'Nothing is chosen under "{cells.name}" in {count(empty.sum(), "row")}, and an '
            "annotator's rows end in a long run of these. Are they not labelled yet, or do they "
            "say that no option applies?",
            yes="They are not labelled yet. Leave them out.",
            no="They say no to every option.",
        )


def _check_unfinished_rows(draft: Draft, cells: pd.Series) -> None:
    """Rows whose status says that nobody has worked on them, and that all hold one answer."""
    name, values = str(cells.name), cells.dropna().unique()
    if not 1 < len(values) <= contents.MOST_GUESSED_LABELS:
        return
    is_status = bool(named([name], STATUS_NAMES))
    for value in values:
        if not (NOT_DONE.fullmatch(value) or (is_status and value.casefold() in OFF)):
            continue
        rows = draft.frame.loc[cells.index[cells == value], list(draft.recipe.label or ())]
        rows = rows.dropna(how="all")
        if len(rows) < 3 or len(rows.drop_duplicates()) > 1:
            continue
        doubt = (
            f'The {count(len(rows), "row")} where "{name}" is "{value}" all hold the same answer '
            f"({quoted(rows.iloc[0].dropna().unique())}), as if nobody had worked on them."
        )
        answers = {ALL_BUT + value: "Leave those rows out.", EVERY_VALUE: "They are real labels."}
        candidates = [
            Candidate({"keep": {**draft.given.keep, name: kept}}, answer)
            for kept, answer in answers.items()
        ]
        options = [f"{name}={kept}" for kept in answers]
        raise Question(f"{doubt} Should they be left out?", "keep", options, candidates)


def _check_weak_tasks(draft: Draft, labels: pd.DataFrame) -> None:
    """Columns with labels of their own, on which annotators agree so little that it may be luck."""
    names = list(draft.recipe.label or ())
    familiar = draft.given.annotator or named_as("annotator", [draft.recipe.annotator or ""])
    if len(names) < 2 or len(labels) > MOST_TO_DOUBT:
        return
    if familiar and len(labels) < FEWEST_TO_COMPARE:
        return
    rows = draft.frame.loc[labels.index, names]
    found = {name: chance.agreement(rows[name], labels["item"]) for name in names}
    best = max(names, key=lambda name: found[name].z)
    sure = [name for name in names if name == best or found[name].z > chance.CLEAR + 1]
    if familiar and found[best].is_clear:
        sure = [name for name in names if name in sure or found[name].size > found[best].size / 2]
    known = set(rows[sure].stack().dropna())
    weak = [name for name in names if name not in sure and not set(rows[name].dropna()) <= known]
    if not weak:
        return
    doubt = f"Annotators hardly agree on {quoted(weak)}, whose values differ from {quoted(sure)}."
    candidates = [
        Candidate({"label": [c for c in names if c not in weak]}, f"Without {quoted(weak)}."),
        Candidate({"label": names}, "Each of them is a task."),
    ]
    raise Question(f"{doubt} Which columns hold labels?", "label", names, candidates)


def _check_conflicting_repeats(draft: Draft, labels: pd.DataFrame, others: pd.DataFrame) -> None:
    """An item column that is too coarse, so that many labels would be lost as duplicates."""
    if EVERY_VALUE in draft.recipe.keep.values() or not labels.duplicated(PAIR).any():
        return
    repeats = keys.repeats(labels["label"], contents.key_of(labels, PAIR))
    if not repeats.conflicting:
        return
    item = list(draft.recipe.item or ())
    doubt = (
        f"With {quoted(item)} as the item, {repeats.lost:,} of {count(len(labels), 'label')} "
        "repeat an annotator and an item, often with another answer, and would be left out."
    )
    recurring = [name for name in others if others[name].nunique() <= len(others) / 2]
    candidates = [Candidate({"item": item}, "They are repeats. Count each annotator once.")]
    question = "Which columns identify an item?"
    if apart := explaining_column(labels, others[recurring]):
        candidates.insert(0, Candidate({"item": [*item, apart]}, f'"{apart}" is part of the item.'))
        question += f' If "{apart}" names different questions, keep one of its values instead.'
    raise Question(f"{doubt} {question}", "item", [*item, *others], candidates)


def _check_parts_of_items(draft: Draft, labels: pd.DataFrame, others: pd.DataFrame) -> None:
    """A column, such as an aspect, that explains the repeats and within which labels agree more."""
    again = labels.duplicated(PAIR, keep=False)
    if again.sum() < keys.FEWEST_ROWS or draft.recipe.keep:
        return
    item, before = list(draft.recipe.item or ()), chance.agreement(labels["label"], labels["item"])
    for name in others.columns.difference([SOURCE, *named_as("condition", others)]):
        rows = labels.assign(part=others[name])
        if (
            others[name].nunique() > contents.MOST_GUESSED_LABELS
            or rows[again].duplicated([*PAIR, "part"]).any()
        ):
            continue
        after = chance.agreement(labels["label"], contents.key_of(rows, ["item", "part"]))
        if after.size - before.size > chance.CLEAR * after.error:
            doubt = f'The labels of an item agree far better within each "{name}".'
            candidates = [
                Candidate({"item": [*item, name]}, f'"{name}" is part of the item.'),
                Candidate({"item": item}, f'Pool the labels, whatever the "{name}".'),
            ]
            raise Question(f"{doubt} Is it part of the item?", "item", [*item, name], candidates)


def _check_repeated_texts(
    draft: Draft, labels: pd.DataFrame, others: pd.DataFrame, log: ImportLog
) -> None:
    """The same texts under different ids, as when a batch is published twice.

    It asks if an annotation tool made the ids, and only warns if they are the user's own.
    """
    item = list(draft.recipe.item or ())
    content = draft.recipe.columns_for(["context", "text"])
    if not draft.recipe.text or draft.recipe.text in item or SOURCE in item:
        return
    items = draft.frame.loc[labels.drop_duplicates("item").index].dropna(subset=content[-1])
    again = items.duplicated(content, keep=False)
    if again.sum() < max(keys.FEWEST_ROWS, 0.3 * len(items)):
        return
    # The items differ after all if other columns, such as a target, tell them apart.
    names = others.columns.difference([SOURCE, *named_as("condition", others)])
    of_item = [name for name in names if contents.constancy(others[name], labels["item"]) == 1]
    if items.duplicated([*content, *of_item], keep=False).sum() < again.sum() / 2:
        return
    texts = items[again].drop_duplicates(content)[content[-1]]
    doubt = (
        f"Under different values of {quoted(item)}, {count(len(texts), 'text')} appear more than "
        f"once, such as {quoted(texts.head(1))}."
    )
    if draft.recipe.layout not in tools.LAYOUTS | platforms.LAYOUTS:
        log.warn(doubt)
        return
    candidates = [
        Candidate({"item": content}, "Equal texts are one item."),
        Candidate({"item": item}, "They are separate items."),
    ]
    raise Question(f"{doubt} Is each of them one item?", "item", [*content, *item], candidates)
