"""The demo's forum posts, composed from the model-written parts in `posts.toml`."""

import re
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import TypeVar

import numpy as np
import pandas as pd

PARTS = tomllib.loads(files(__package__).joinpath("posts.toml").read_text(encoding="utf-8"))

KINDS: tuple[str, ...] = tuple(PARTS["kinds"])
GROUPS: tuple[str, ...] = tuple(PARTS["groups"])

OPENER_CHANCE = 0.35
CLOSER_CHANCE = 0.35
CASUAL_CHANCE = 0.15
MOST_ATTEMPTS = 200
SENTENCE_START = re.compile(r"(?:^|[.!?*] )[a-z]")

T = TypeVar("T")


def compose_posts(count: int, rng: np.random.Generator) -> pd.DataFrame:
    """So many distinct forum replies, each of a kind drawn by its share.

    The columns are `text` (the reply), `context` (the thread's opening post), `kind` (one
    of `KINDS`) and `group` (the member of `GROUPS` that the reply mentions, or None).

    Raises:
        ValueError: If `count` is negative, or too large for the parts to keep replies distinct.
    """
    if count < 0:
        raise ValueError(f"count must not be negative, got {count}")
    shares = [PARTS["kinds"][kind]["share"] for kind in KINDS]
    seen: set[str] = set()
    rows = []
    for kind in rng.choice(KINDS, size=count, p=shares).tolist():
        for _ in range(MOST_ATTEMPTS):
            text, context, group = _compose_post(kind, rng)
            wording = text.lower().removesuffix(".")  # a casual copy is still a repeat
            if wording not in seen:
                break
        else:
            raise ValueError(f"too few {kind} parts to compose {count} distinct posts")
        seen.add(wording)
        rows.append((text, context, kind, group))
    # The object dtype keeps a missing group as None, where a string dtype would make it NaN.
    return pd.DataFrame(rows, columns=["text", "context", "kind", "group"], dtype=object)


def _compose_post(kind: str, rng: np.random.Generator) -> tuple[str, str, str | None]:
    """One reply's text, its context and the group that it mentions."""
    parts = PARTS["kinds"][kind]
    template = _pick(parts["cores"], rng)
    if rng.random() < OPENER_CHANCE:
        template = f"{_pick(parts['openers'], rng)} {template}"
    if rng.random() < CLOSER_CHANCE:
        template = f"{template} {_pick(parts['closers'], rng)}"

    subject = _pick(PARTS["subjects"], rng)
    group = _pick(GROUPS, rng) if "{groups}" in template else None
    slots = {
        **subject,
        **_pick(PARTS["complaints"], rng),
        "groups": group,
        "trait": _pick(PARTS["traits"], rng),
        "nickname": _pick(PARTS["nicknames"], rng),
    }
    if rng.random() < CASUAL_CHANCE:
        text = template.lower().removesuffix(".").format_map(slots)
    else:
        text = SENTENCE_START.sub(lambda start: start[0].upper(), template.format_map(slots))
    return text, _pick(subject["contexts"], rng), group


def _pick(options: Sequence[T], rng: np.random.Generator) -> T:
    """Choose one option uniformly, several times faster than `rng.choice` does."""
    return options[int(rng.random() * len(options))]
