"""Which columns of a wide table hold labels, and which annotator and task each heading names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import pandas as pd

from dissensus.data.wording import quoted
from dissensus.importing.guesses import chance, contents
from dissensus.importing.guesses.layouts.base import ColumnMap, one_task
from dissensus.importing.log import ImportLog
from dissensus.importing.names import named, named_as, words
from dissensus.importing.recipe import ROLES, Recipe
from dissensus.importing.values import all_numbers, is_number, spelling_key

NOT_ANSWERS = {
    "gold", "majority", "consensus", "final", "truth", "adjudicated", "aggregated", "mean", "avg",
    "average", "median", "total", "agreement", "age", "gender", "sex", "education", "race",
    "agree", "agreed", "disagree", "disagreement", "match", "sum", "count", "likes", "retweets",
    "replies", "upvotes", "consent", "seconds", "secs", "duration", "resolved", "reconciled",
}  # fmt: skip
LONGEST_NAME = 3
SMALL_TEAM = 12
ABOUT_RESPONDENT = re.compile(
    r"(?i)^(what|which|please)\b.*\byour (age|gender|sex|race|ethnicity|(highest )?(level of )?"
    r"education)\b|^how (old are|often do) you\b|^(i|do you) (consent|agree to)\b"
)
GRID_STEM = re.compile(r".+ \[(?=.+\]$)|\w+_(?=[0-9]+$)")
PERSON = re.compile(
    r"(?<![a-z])(?:annotator|ann|rater|coder|worker|judge|labell?er|reviewer|expert)"
    r"(?:[ _.-]?[0-9]+|[ _.-][a-z](?![a-z]))"
    r"|^[arw](?:[ _.-]?[0-9]+(?![a-z0-9])|[ _.-][a-z](?![a-z]))",
    re.IGNORECASE,
)
# Columns with such names are questions, each with one agreed answer, rather than people.
QUESTIONS = {
    "hate", "hateful", "toxic", "toxicity", "offensive", "abusive", "obscene", "insult", "threat",
    "irony", "ironic", "sarcasm", "spam", "anger", "fear", "sadness", "surprise", "disgust",
    "positive", "negative", "neutral", "racism", "sexism", "sentiment", "stance", "topic",
    "emotion", "relevant", "relevance", "rude", "confidence",
}  # fmt: skip
TWO_PARTS = re.compile(r"(.+?)(?:: | - | \(|[ _.-])(.+?)\)?")
# For each column, its annotator and its task.
Parts = dict[str, tuple[str, str]]


def other_columns(frame: pd.DataFrame, recipe: Recipe) -> set[str]:
    """The columns that are known not to hold one annotator's or one item's labels."""
    chosen = [
        *recipe.columns_for(role for role in ROLES if role != "label"),
        *(recipe.traits or ()),
    ]
    known = {*named(frame, chosen), *filter(_holds_no_answers, frame)}
    for role in (*ROLES, "condition"):
        known.update(named_as(role, frame))
    first = frame.columns[0]
    if first == "column 1" and not contents.has_repeats(frame[first]):
        known.add(first)
    return known


def label_block(frame: pd.DataFrame, recipe: Recipe) -> list[str]:
    """The largest set of columns that draw on the same few values; empty without two."""
    others = other_columns(frame, recipe)
    used = {name: labels_in(frame[name]) for name in frame if name not in others}
    times = Counter(value for values in used.values() for value in values)
    if not times or max(times.values()) < 2:
        return []
    # Grow the scale from its commonest value, through the columns that mostly stay within it.
    commonest = max(sorted(times), key=times.__getitem__)
    seeds = Counter(value for values in used.values() if commonest in values for value in values)
    scale = {value for value in seeds if times[value] > 1}
    if all_numbers(scale):  # where people agree well, low and high ratings share no column
        posts = [name for name in used if len(name.split()) > LONGEST_NAME]
        series = _numbered_alike(list(used)) or (posts if 2 * len(posts) > len(used) else [])
        in_series = Counter(value for name in series for value in used[name])
        scale |= {value for value in in_series if in_series[value] > 1 and is_number(value)}
    block: list[str] = []
    for _ in range(2):  # a second time for labels that never meet the commonest
        block = [c for c, values in used.items() if 2 * len(values & scale) >= len(values) > 0]
        in_block = Counter(value for name in block for value in used[name])
        scale |= {value for value in in_block if in_block[value] > 1}
    return block if len(block) > 1 else []


def labels_in(cells: pd.Series) -> set[str]:
    """A column's distinct values, however they are spelled; empty if they are too many."""
    values = cells.unique()
    if len(values) > 2 * contents.MOST_GUESSED_LABELS:
        return set()
    return (
        set(map(spelling_key, values))
        - contents.PLATFORM_CODES
        - contents.BLANKS
        - contents.SKIPPED
        - {""}
    )


def unlike_the_rest(block: pd.DataFrame) -> list[str]:
    """The columns that may not be annotators, such as a week or a difficulty among ratings.

    A column headed like the others, or in a large crowd, is taken for a careless annotator.
    """
    numbered = _numbered_alike(list(block))
    suspects = [name for name in block if name not in numbered]
    if len(block) < 10 or len(block.columns) < 3 or not 0 < len(suspects) <= SMALL_TEAM:
        return []
    cells = block.head(5_000).map(spelling_key)
    odd = [name for name in suspects if _is_sorted(cells[name])]
    if len(numbered) > 2:  # beside a numbered series, any other column must agree clearly
        answers = _stacked(cells)
        each = chance.agreement_of_each(answers["label"], answers["row"], answers["column"])
        return [c for c in suspects if c in odd or (c in each and not each[c].is_clear)]
    odd = odd if len(odd) < len(cells.columns) - 1 else []
    sure = bool(odd)
    while len(cells.columns) - len(odd) > 2:
        answers = _stacked(cells.drop(columns=odd))
        each = chance.agreement_of_each(answers["label"], answers["row"], answers["column"])
        if not (each := {name: each[name] for name in suspects if name in each}):
            break
        worst = min(each, key=lambda name: each[name].size)
        odd.append(worst)
        rest = _stacked(cells.drop(columns=odd))
        others = chance.agreement(rest["label"], rest["row"])
        if not each[worst].is_far_below(others):
            odd.pop()
            break
        sure = sure or others.size - each[worst].size > 2 * each[worst].error
    return [name for name in block if name in odd] if sure else []


def _numbered_alike(names: Sequence[str]) -> list[str]:
    """The headings that differ only in a number, such as `v1` to `v50`, if they are most."""
    if len(names) < 2:
        return []
    patterns = {name: re.sub("[0-9]+", "0", name) for name in names}
    [(usual, times)] = Counter(patterns.values()).most_common(1)
    return [name for name in names if patterns[name] == usual] if 2 * times > len(names) else []


def settled_labels(block: pd.DataFrame) -> list[str]:
    """The one column, if any, that always follows the others' majority, as a final label does."""
    if not 3 < len(block.columns) <= SMALL_TEAM:
        return []
    cells, found = block.head(2_000).map(spelling_key), []
    for name in cells.columns.difference(_numbered_alike(list(block))):
        others = cells.drop(columns=name)
        votes, support = (others != "").sum(axis=1), others.eq(cells[name], axis=0).sum(axis=1)
        most = _stacked(others).value_counts(["row", "label"]).groupby("row").max()
        most = most.reindex(cells.index, fill_value=0)
        split = (cells[name] != "") & (votes < 2 * most) & (most < votes)
        if split.sum() >= 20 and (support == most)[split].all():
            found.append(name)
    return found if len(found) == 1 else []


def _stacked(cells: pd.DataFrame) -> pd.DataFrame:
    answers = cells.rename_axis(index="row", columns="column").stack().reset_index(name="label")
    return answers[answers["label"] != ""]


def _is_sorted(cells: pd.Series) -> bool:
    """Whether each of a column's values fills one long stretch of rows, as a batch's does."""
    stretches = (cells != cells.shift()).sum()
    return (
        1 < stretches == cells.nunique() and cells.value_counts().min() > 2 and "" not in set(cells)
    )


def without_lone_questions(block: Sequence[str]) -> list[str]:
    """Only the grid questions (`Q5_1`, `Q5_2`), if they are most of a survey; else all."""
    stems = {name: found[0] for name in block if (found := GRID_STEM.match(name))}
    times = Counter(stems.values())
    grids = [name for name, stem in stems.items() if times[stem] > 1]
    return grids if 2 * len(grids) > len(block) else _numbered_items(block)


def _numbered_items(block: Sequence[str]) -> list[str]:
    """Among `v1` to `v50`, a heading with no number is a question about the respondent."""
    if not _numbered_alike(block):
        return list(block)
    return [name for name in block if re.search("[0-9]", name) or len(name.split()) > LONGEST_NAME]


def _holds_no_answers(heading: str) -> bool:
    """Whether a heading names a gold label, a count or a trait. A long one may be a post."""
    parts = words(heading).split()
    if len(parts) > LONGEST_NAME:
        return bool(ABOUT_RESPONDENT.search(heading))
    return bool(NOT_ANSWERS & set(parts) or re.match(r"(is|has|n|num)_", heading))


def names_a_question(heading: str) -> bool:
    """Whether a heading says what is asked rather than who answers."""
    return bool(QUESTIONS & set(words(heading).split()))


def annotator_task_headings(frame: pd.DataFrame, columns: Iterable[str]) -> Parts:
    """Headings such as `Maria_topic` or `Topic (Maria)`, if every person has every task."""
    parts = {c: (m[1], m[2]) for c in columns if (m := TWO_PARTS.fullmatch(c))}
    parts = {name: pair for name, pair in parts.items() if labels_in(frame[name])}
    firsts, seconds = (Counter(pair[side] for pair in parts.values()) for side in (0, 1))
    parts = {name: (a, b) for name, (a, b) in parts.items() if firsts[a] > 1 and seconds[b] > 1}
    both_ways = [parts, {name: (b, a) for name, (a, b) in parts.items()}]
    full = list(filter(_is_full, both_ways))
    plausible = [each for each in full if _tasks_differ(frame, each)]
    if full and not plausible:
        one, other = (_agreement(frame, each) for each in full)
        if other.is_far_below(one) or one.is_far_below(other):
            plausible = [full[0] if one.size > other.size else full[1]]
    return plausible[0] if len(plausible) == 1 else {}


def map_columns(frame: pd.DataFrame, columns: Sequence[str]) -> ColumnMap:
    """Columns such as `rater1_irony` and `rater1_hate` are one annotator on two tasks."""
    parts = _numbered(columns) or annotator_task_headings(frame, columns)
    if len(parts) < len(columns):
        return one_task(columns)
    column_map: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name, (person, task) in parts.items():
        column_map[person][task or "label"] = name
    return column_map


def _numbered(columns: Sequence[str]) -> Parts:
    people = {name: found[0] for name in columns if (found := PERSON.search(name))}
    parts = {
        name: (who, name.replace(f"({who})", "").replace(who, "").strip(" _.-:"))
        for name, who in people.items()
    }
    times = Counter(task for _, task in parts.values())
    distinct = len(set(parts.values())) == len(parts)
    shared = len(times) > 1 and max(times.values()) > 1
    return parts if distinct and shared and len(set(people.values())) < len(people) else {}


def _is_full(parts: Parts) -> bool:
    people, tasks = ({pair[side] for pair in parts.values()} for side in (0, 1))
    return len(people) * len(tasks) == len(set(parts.values())) == len(parts) > 0


def _agreement(frame: pd.DataFrame, parts: Parts) -> chance.AgreementTest:
    """How much the supposed people agree on each item and supposed task."""
    answers = _stacked(frame[list(parts)].head(2_000))
    answers["task"] = answers["column"].map(lambda name: parts[name][1])
    return chance.agreement(answers["label"], contents.key_of(answers, ["row", "task"]))


def _tasks_differ(frame: pd.DataFrame, parts: Parts) -> bool:
    """Whether the supposed tasks are named like questions, or have no labels in common."""
    scales: defaultdict[str, set[str]] = defaultdict(set)
    for name, (_, task) in parts.items():
        scales[task] |= labels_in(frame[name])
    named = named_as("label", scales) or any(map(names_a_question, scales))
    return bool(named) or not set.intersection(*scales.values())


def warn_of_left_out(frame: pd.DataFrame, columns: Sequence[str], log: ImportLog) -> None:
    """Name the other columns that use the same labels, in case they belong."""
    scale = set().union(*(labels_in(frame[name]) for name in columns))
    rest = frame.columns.difference(columns, sort=False)
    alike = [
        name
        for name in rest
        if not frame[name].is_unique and len(own := labels_in(frame[name])) > 1 and own <= scale
    ]
    if alike:
        log.warn(
            f"Not read as labels, though the values are the same: {quoted(alike)}. "
            "Name the columns that hold labels if that is wrong."
        )
