"""Guessing a task's scale: its kind, its positive label, and an order to propose."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from dissensus.data import DissensusError, Scale
from dissensus.data.traits import natural_order
from dissensus.data.wording import quoted
from dissensus.importing import values
from dissensus.importing.guesses.contents import MOST_GUESSED_LABELS
from dissensus.importing.limits import MOST_LABELS
from dissensus.importing.log import ImportLog
from dissensus.importing.names import words
from dissensus.importing.recipe import Recipe

POSITIVE = re.compile(r"1|yes|y|true|t|positive|pos|accept")
NEGATIVE = re.compile(
    r"0|-1|n|f|false|neg(ative)?|ok(ay)?|fine|safe|clean|normal|neutral|neither|benign|acceptable"
    r"|reject|none|(no|not|non)([\W_].*)?"
)
LONGEST_FILLED_SCALE = 10
# Scales that run from one pole through a middle to the other.
POLES = {
    -1: r"disagree|negative|unlikely|dissatisfied|unsatisfied|bad|poor"
    r"|unacceptable|inappropriate|impolite|rude|false",
    1: r"agree|positive|likely|satisfied|good|acceptable|appropriate|polite|true",
}
MIDDLE = r"neutral|neither|undecided|fair|average"
STRENGTHS = {
    r"slightly|a little|a bit|mildly|mild|possibly|barely": 0.3,
    r"somewhat|probably|rather|fairly|moderately|moderate": 0.6,
    r"quite|mostly": 0.8,
    r"very|strongly|highly|definitely|clearly": 2,
    r"extremely|completely|totally|severely": 3,
}
# Scales that run from nothing upwards.
WORD_SCALES = (
    "never < rarely|seldom < occasionally < sometimes < often|frequently < very often < always",
    "none|no < very low < low|mild|minor < mid|medium|moderate < high|major|severe < very high",
    "no < probably not < maybe|unsure|not sure|partly|somewhat < probably < yes",
    "terrible|very poor < poor|bad < fair|average|okay|ok < good < very good < excellent",
)


def choose_scale(labels: pd.Series, recipe: Recipe, log: ImportLog) -> Scale:
    """The scale of these labels, before any binarising. An order is never assumed."""
    found = found_labels(labels)
    if len(found) > MOST_LABELS:
        remedy = "Cut them into bins." if values.all_numbers(found) else "Is it the label column?"
        raise DissensusError(
            f'Column "{labels.name}" holds {len(found):,} different labels, and the limit is '
            f"{MOST_LABELS}. {remedy}"
        )
    proposal = propose_order(found)
    if recipe.ordinal and not recipe.order and not proposal:
        raise DissensusError(f"{quoted(found)} suggest no order. Give one, from low to high.")
    if order := chosen_order(found, recipe):
        if left_out := [label for label in found if label not in order]:
            raise DissensusError(f"The order leaves out {quoted(left_out)}. List every label.")
        return Scale("binary" if len(order) == 2 else "ordinal", order)
    if len(found) == 2:
        positive, guessed = _default_positive(labels)
        if guessed and not recipe.positive:
            log.warn(
                f'"{positive}" is taken as the positive label because it is {guessed} of the two. '
                "Name the positive label if that is wrong."
            )
        [negative] = [label for label in found if label != positive]
        return Scale("binary", (negative, positive))
    not_numbers = [label for label in found if not values.is_number(label)]
    if len(found) == 1:
        log.warn(f'Every label is "{found[0]}". Check that "{labels.name}" is the label column.')
    elif proposal and not recipe.positive:
        log.warn(_order_advice(proposal))
    elif 0 < len(not_numbers) < len(found) - 1:
        log.warn(
            f'"{labels.name}" has {quoted(not_numbers)} among numbers, so its labels are '
            "unordered categories. Rename such a label, or mark it as an abstention."
        )
    return Scale("nominal", tuple(found))


def chosen_order(found: Sequence[str], recipe: Recipe) -> tuple[str, ...]:
    """The order that a recipe gives or accepts for these labels; empty if it has none."""
    if recipe.order:
        return values.spelled_as(recipe.order, found)
    return (propose_order(found) or ()) if recipe.ordinal else ()


def _order_advice(proposal: tuple[str, ...]) -> str:
    if len(proposal) > MOST_GUESSED_LABELS:
        return (
            f"The labels are {len(proposal)} different scores, read as unordered categories. Cut "
            "them into bins (--label-bins), or accept their order (--ordinal) for interval alpha."
        )
    return (
        "The labels look ordered but are read as unordered categories. If they run from low to "
        f"high as {','.join(proposal)}, accept that order (--ordinal)."
    )


def _default_positive(labels: pd.Series) -> tuple[str, str | None]:
    """Which of two labels is positive, and the reason if that is a guess."""
    pair = found_labels(labels)

    def leaning(label: str) -> int:
        if POSITIVE.fullmatch(label.casefold()):
            return 1
        return -1 if NEGATIVE.fullmatch(label.casefold()) else 0

    if values.all_numbers(pair):
        return max(pair, key=values.to_number), None if {"0", "-1"} & set(pair) else "the higher"
    if leaning(pair[0]) != leaning(pair[1]):
        return max(pair, key=leaning), None
    return min(pair, key=labels.value_counts().get), "the rarer"


def found_labels(labels: pd.Series) -> list[str]:
    """The distinct labels, sorted as people would."""
    found = sorted(labels.dropna().unique(), key=natural_order)
    return sorted(found, key=values.to_number) if values.all_numbers(found) else found


def all_labels(columns: Iterable[pd.Series]) -> list[str]:
    """The distinct labels of several tasks, those of the first task first."""
    return list(dict.fromkeys(label for labels in columns for label in found_labels(labels)))


def propose_order(labels: Sequence[str]) -> tuple[str, ...] | None:
    """The labels from low to high, if they suggest an order. Unused whole numbers fill gaps."""
    if values.all_numbers(labels):
        order = sorted(labels, key=values.to_number)
        low, high = values.to_number(order[0]), values.to_number(order[-1])
        if high - low <= LONGEST_FILLED_SCALE and all(re.fullmatch(r"-?[0-9]+", n) for n in labels):
            return tuple(map(str, range(int(low), int(high) + 1)))
        return tuple(order)
    plain = [" ".join(re.findall("[a-z]+", words(label))) for label in labels]
    candidates = [
        [_leading_number(label) for label in labels],
        *([_place_on(scale, label) for label in plain] for scale in WORD_SCALES),
        [_two_poles(label) for label in plain],
        _one_pole(plain),
    ]
    for places in candidates:
        known = [place for place in places if place is not None]
        if len(set(known)) == len(labels):
            return tuple(label for _, label in sorted(zip(known, labels, strict=True)))
    return None


def _leading_number(label: str) -> float | None:
    found = re.match(r"\(?(-?[0-9]+)(?![0-9])", label)
    return float(found[1]) if found else None


def _place_on(scale: str, label: str) -> float | None:
    points = enumerate(scale.split(" < "))
    return next((place for place, names in points if re.fullmatch(names, label)), None)


def _has(any_of: str, label: str) -> bool:
    return bool(re.search(rf"\b({any_of})\b", label))


def _strength(label: str) -> float:
    found = (size for any_of, size in STRENGTHS.items() if _has(any_of, label))
    return next(found, 1)


def _two_poles(label: str) -> float | None:
    if _has(MIDDLE, label):
        return 0
    signs = [sign for sign, any_of in POLES.items() if _has(any_of, label)]
    return signs[0] * _strength(label) if len(signs) == 1 and "not" not in label.split() else None


def _one_pole(labels: list[str]) -> list[float | None]:
    """`not at all offensive` to `extremely offensive`: degrees of one and the same thing."""
    degree = rf"\b({'|'.join(STRENGTHS)}|not|non|at all)\b"
    if len({re.sub(degree, "", label).strip() for label in labels} - {""}) > 1:
        return [None]
    return [0 if _has("not|non", label) else _strength(label) for label in labels]
