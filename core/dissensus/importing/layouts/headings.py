"""What the headings of a wide table say: who labelled, and for which task."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import pandas as pd

from dissensus.importing.layouts.block import labels_in
from dissensus.importing.layouts.melting import Plan, one_task
from dissensus.importing.names import named_as, words

PERSON = re.compile(
    r"(?<![a-z])(?:annotator|ann|rater|coder|worker|judge|labell?er|reviewer|expert|^[arw])"
    r"(?:[ _.-]?[0-9]+|[ _.-][a-z](?![a-z]))",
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


def names_a_question(heading: str) -> bool:
    """Whether a heading says what is asked rather than who answers."""
    return bool(QUESTIONS & set(words(heading).split()))


def crossed(frame: pd.DataFrame, columns: Iterable[str]) -> Parts:
    """Headings such as `Maria_topic` or `Topic (Maria)`, if every person has every task."""
    parts = {c: (m[1], m[2]) for c in columns if (m := TWO_PARTS.fullmatch(c))}
    parts = {name: pair for name, pair in parts.items() if labels_in(frame[name])}
    firsts, seconds = (Counter(pair[side] for pair in parts.values()) for side in (0, 1))
    parts = {name: (a, b) for name, (a, b) in parts.items() if firsts[a] > 1 and seconds[b] > 1}
    readings = [parts, {name: (b, a) for name, (a, b) in parts.items()}]
    plausible = [each for each in readings if _is_full(each) and _tasks_differ(frame, each)]
    return plausible[0] if len(plausible) == 1 else {}


def plan_of(frame: pd.DataFrame, columns: Sequence[str]) -> Plan:
    """Columns such as `rater1_irony` and `rater1_hate` are one annotator on two tasks."""
    parts = _numbered(columns) or crossed(frame, columns)
    if len(parts) < len(columns):
        return one_task(columns)
    plan: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name, (person, task) in parts.items():
        plan[person][task or "label"] = name
    return plan


def _numbered(columns: Sequence[str]) -> Parts:
    people = {name: found[0] for name in columns if (found := PERSON.search(name))}
    parts = {name: (who, name.replace(who, "").strip(" _.-:")) for name, who in people.items()}
    times = Counter(task for _, task in parts.values())
    distinct = len(set(parts.values())) == len(parts)
    return parts if distinct and len(times) > 1 and min(times.values()) > 1 else {}


def _is_full(parts: Parts) -> bool:
    people, tasks = ({pair[side] for pair in parts.values()} for side in (0, 1))
    return len(people) * len(tasks) == len(set(parts.values())) == len(parts) > 0


def _tasks_differ(frame: pd.DataFrame, parts: Parts) -> bool:
    """Whether the supposed tasks are named like questions, or have no labels in common."""
    scales: defaultdict[str, set[str]] = defaultdict(set)
    for name, (_, task) in parts.items():
        scales[task] |= labels_in(frame[name])
    named = named_as("label", scales) or any(map(names_a_question, scales))
    return bool(named) or not set.intersection(*scales.values())
