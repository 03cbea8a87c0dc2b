"""From the labels found to a scale."""

import re
from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from dissensus.data.errors import DissensusError
from dissensus.data.scale import Scale
from dissensus.data.traits import natural_order
from dissensus.data.wording import quoted
from dissensus.importing.ledger import Ledger
from dissensus.importing.limits import MOST_LABELS
from dissensus.importing.orders import propose_order
from dissensus.importing.recipe import Recipe
from dissensus.importing.shapes import MOST_GUESSED_LABELS
from dissensus.importing.values import (
    all_numbers,
    is_number,
    known_spelling,
    plain,
    spelling_key,
    to_number,
)

POSITIVE = re.compile(r"1|yes|y|true|t|positive|pos|accept")
NEGATIVE = re.compile(
    r"0|-1|n|f|false|neg(ative)?|ok(ay)?|fine|safe|clean|normal|neutral|neither|benign|acceptable"
    r"|reject|none|(no|not|non)([\W_].*)?"
)


def scale_for(labels: pd.Series, recipe: Recipe, ledger: Ledger) -> Scale:
    """The scale of these labels, before any binarising. An order is never assumed."""
    found = found_labels(labels)
    if len(found) > MOST_LABELS:
        remedy = "Cut them into bins." if all_numbers(found) else "Is it the label column?"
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
            ledger.warn(
                f'"{positive}" is taken as the positive label because it is {guessed} of the two. '
                "Name the positive label if that is wrong."
            )
        return Scale("binary", tuple(sorted(found, key=positive.__eq__)))
    if len(found) == 1:
        ledger.warn(f'Every label is "{found[0]}". Check that "{labels.name}" is the label column.')
    elif proposal and not recipe.positive:
        ledger.warn(_order_advice(proposal))
    elif 0 < len(words := [x for x in found if not is_number(x)]) < len(found) - 1:
        ledger.warn(
            f'"{labels.name}" has {quoted(words)} among numbers, so its labels are unordered '
            "categories. Rename such a label, or mark it as an abstention."
        )
    return Scale("nominal", tuple(found))


def chosen_order(found: Sequence[str], recipe: Recipe) -> tuple[str, ...]:
    """The order that a recipe gives or accepts for these labels; empty if it has none."""
    if recipe.order:
        return spelled_as(recipe.order, found)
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


def spelled_as(wanted: Iterable[str], found: Iterable[str]) -> tuple[str, ...]:
    """Labels that a user typed, in the spelling of the file where it has them."""
    spelling = {spelling_key(label): label for label in found}
    return tuple(spelling.get(spelling_key(label), plain(label.strip())) for label in wanted)


def known_labels(wanted: Iterable[str], found: Collection[str]) -> tuple[str, ...]:
    """As `spelled_as`, but each must be among those found."""
    return tuple(known_spelling(label, found, "label") for label in wanted)


def _default_positive(labels: pd.Series) -> tuple[str, str | None]:
    """Which of two labels is positive, and why if the words themselves don't say."""
    pair = found_labels(labels)

    def leaning(label: str) -> int:
        key = label.casefold()
        return bool(POSITIVE.fullmatch(key)) - bool(NEGATIVE.fullmatch(key))

    if all_numbers(pair):
        return max(pair, key=to_number), None if {"0", "-1"} & set(pair) else "the higher"
    if leaning(pair[0]) != leaning(pair[1]):
        return max(pair, key=leaning), None
    return min(pair, key=labels.value_counts().get), "the rarer"


def found_labels(labels: pd.Series) -> list[str]:
    """The distinct labels, sorted as people would."""
    found = sorted(labels.dropna().unique(), key=natural_order)
    return sorted(found, key=to_number) if all_numbers(found) else found


def all_labels(columns: Iterable[pd.Series]) -> list[str]:
    """The distinct labels of several tasks, those of the first task first."""
    return list(dict.fromkeys(label for labels in columns for label in found_labels(labels)))
