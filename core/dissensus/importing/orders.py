"""Proposing an order for labels: numbers, and the words of common rating scales."""

import re
from collections.abc import Sequence

from dissensus.importing.names import words
from dissensus.importing.values import all_numbers, to_number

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
LADDERS = (
    "never < rarely|seldom < occasionally < sometimes < often|frequently < very often < always",
    "none|no < very low < low|mild|minor < mid|medium|moderate < high|major|severe < very high",
    "no < probably not < maybe|unsure|not sure|partly|somewhat < probably < yes",
    "terrible|very poor < poor|bad < fair|average|okay|ok < good < very good < excellent",
)


def propose_order(labels: Sequence[str]) -> tuple[str, ...] | None:
    """The labels from low to high, if they suggest an order; with whole numbers nobody chose."""
    if all_numbers(labels):
        order = sorted(labels, key=to_number)
        low, high = to_number(order[0]), to_number(order[-1])
        if high - low <= LONGEST_FILLED_SCALE and all(re.fullmatch(r"-?[0-9]+", n) for n in labels):
            return tuple(map(str, range(int(low), int(high) + 1)))
        return tuple(order)
    plain = [" ".join(re.findall("[a-z]+", words(label))) for label in labels]
    readings = [
        [_leading_number(label) for label in labels],
        *([_rung(ladder, label) for label in plain] for ladder in LADDERS),
        [_two_poles(label) for label in plain],
        _one_pole(plain),
    ]
    for places in readings:
        known = [place for place in places if place is not None]
        if len(set(known)) == len(labels):
            return tuple(label for _, label in sorted(zip(known, labels, strict=True)))
    return None


def _leading_number(label: str) -> float | None:
    found = re.match(r"\(?(-?[0-9]+)(?![0-9])", label)
    return float(found[1]) if found else None


def _rung(ladder: str, label: str) -> float | None:
    rungs = enumerate(ladder.split(" < "))
    return next((place for place, names in rungs if re.fullmatch(names, label)), None)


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
