"""A known dataset in a random layout, under unfamiliar headings and among decoy columns."""

import json
import random
import sys
from collections import Counter
from dataclasses import dataclass

import pandas as pd

from dissensus import Question, import_files
from tests.importing.writers import csv

SCALES = [
    ("0", "1"),
    ("no", "yes"),
    ("1", "2", "3", "4", "5"),
    ("-1", "0", "1"),
    ("calm", "rude", "hateful"),
    ("joy", "anger", "fear", "grief"),
]
PEOPLE = [
    lambda n: f"w{n:02}",
    lambda n: str(101 + n),
    lambda n: f"A{n * 7919:06X}",
    lambda n: ["Ada", "Ben", "Cleo", "Dev", "Eli", "Fay", "Gus", "Hal", "Ida", "Jon"][n],
]
WORDS = [
    "the",
    "bus",
    "was",
    "late",
    "again",
    "and",
    "nobody",
    "told",
    "us",
    "why",
    "this",
    "town",
    "never",
    "fixes",
    "any",
    "of",
    "it",
]


def strange_word(rng):
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3))


def known_rows(rng):
    """Annotators who give an item's true label a half to nine tenths of the time, else any."""
    labels, name = rng.choice(SCALES), rng.choice(PEOPLE)
    people, care = [name(n) for n in range(rng.randint(3, 10))], rng.uniform(0.5, 0.9)
    prefix, fewest = rng.choice(["", "p", "doc-"]), rng.choice([3, 3, len(people)])
    rows = []
    for number in range(rng.randint(20, 80)):
        text, truth = " ".join(rng.sample(WORDS, rng.randint(7, 12))), rng.choice(labels)
        for person in rng.sample(people, rng.randint(fewest, max(fewest, min(len(people), 5)))):
            label = truth if rng.random() < care else rng.choice(labels)
            rows.append((f"{prefix}{number + 1}", text, person, label))
    return pd.DataFrame(rows, columns=["item", "text", "annotator", "label"])


DECOYS = {
    "week": ("item", lambda rng: rng.randint(1, 4)),
    "forum": ("item", lambda rng: rng.choice(["news", "sport", "cars"])),
    "likes": ("item", lambda rng: int(rng.expovariate(0.05))),
    "flagged": ("item", lambda rng: rng.randint(0, 1)),
    "age": ("annotator", lambda rng: rng.randint(18, 70)),
    "shift": ("annotator", lambda rng: rng.choice(["early", "late"])),
    "seconds": ("row", lambda rng: round(rng.uniform(2, 60), 1)),
    "clicks": ("row", lambda rng: rng.randint(1, 6)),
    "device": ("row", lambda rng: rng.choice(["phone", "laptop"])),
    "saved": ("row", lambda rng: f"2025-03-{rng.randint(10, 28)} 10:{rng.randint(10, 59)}:00"),
    "remark": ("row", lambda rng: rng.choice([""] * 9 + ["I was not sure about this one at all"])),
}


def with_decoys(table, rng):
    """The table with up to three columns about its items, its annotators or its single rows."""
    keys = {key: table[key] for key in ("item", "annotator") if key in table}
    if len(keys) == 2:
        keys["row"] = table.index.to_series()
    possible = [name for name, (about, _) in DECOYS.items() if about in keys]
    for name in rng.sample(possible, rng.randint(0, min(3, len(possible)))):
        about, draw = DECOYS[name]
        table[name] = keys[about].map({key: draw(rng) for key in keys[about].unique()})
    return table


def _by_item(rows):
    return rows.groupby(["item", "text"], sort=False)


def _pairs(rows, rng):
    slot = _by_item(rows).cumcount() + 1
    table = rows.assign(slot=slot).pivot(index=["item", "text"], columns="slot")
    names = {role: heading(role, rng) for role in ("annotator", "label")}
    return table.set_axis([f"{names[role]}_{n}" for role, n in table.columns], axis=1)


def _nested(rows, rng):
    names = {role: heading(role, rng) for role in ("annotator", "label")}
    own = _by_item(rows.rename(columns=names))[list(names.values())]
    return own.apply(lambda votes: json.dumps(votes.to_dict("records"))).rename("judgments")


def _counts(rows, rng):
    counts = _by_item(rows)["label"].value_counts().unstack(fill_value=0)
    return counts.assign(total=counts.sum(axis=1))


TABLES = {
    "long": lambda rows, rng: rows.set_index("item"),
    "wide": lambda rows, rng: rows.pivot(index=["item", "text"], columns="annotator")["label"],
    "survey": lambda rows, rng: rows.pivot(index="annotator", columns="text")["label"],
    "lists": lambda rows, rng: _by_item(rows).agg(rng.choice([",".join, list])),
    "pairs": _pairs,
    "nested": _nested,
    "counts": _counts,
    "votes": lambda rows, rng: _by_item(rows)["label"].agg(rng.choice([";".join, list])),
}
RENAMED = {"item", "text", "annotator", "label", "judgments", "total", *DECOYS}


def heading(name, rng):
    """Two headings in three mean nothing."""
    return strange_word(rng) if name in RENAMED and rng.random() < 2 / 3 else name


@dataclass(frozen=True)
class Case:
    layout: str
    rows: pd.DataFrame
    table: pd.DataFrame

    @classmethod
    def drawn(cls, seed):
        rng = random.Random(seed)
        layout, rows = rng.choice(["long", "long", *TABLES]), known_rows(rng)
        table = TABLES[layout](rows, rng).reset_index()
        people = table.pop("annotator") if layout == "lists" else None
        table = with_decoys(table, rng)
        if people is not None:
            table["annotator"] = people
        if layout in ("long", "lists", "nested", "votes"):
            table = table[rng.sample(list(table), len(table.columns))]
        return cls(layout, rows, table.rename(columns=lambda name: heading(name, rng)))

    def outcome(self):
        """Whether the import is exact, asked or misread."""
        try:
            imported = import_files(csv(self.table))
        except Question:
            return "asked"
        dataset, anonymous = imported.dataset, self.layout in ("counts", "votes")
        if len(imported.tasks) > 1 or not dataset.has_text or dataset.anonymous != anonymous:
            return "misread"
        read = dataset.annotations.join(dataset.items["text"], on="item")
        fields = ["text", "label"] if anonymous else ["text", "annotator", "label"]
        got, wanted = (sorted(each[fields].itertuples(index=False)) for each in (read, self.rows))
        same_items = len(dataset.items) == self.rows["item"].nunique()
        return "exact" if got == wanted and same_items else "misread"


if __name__ == "__main__":
    outcomes = {seed: Case.drawn(seed).outcome() for seed in range(*map(int, sys.argv[1:]))}
    print(Counter(outcomes.values()))
    print("Misread:", [seed for seed in outcomes if outcomes[seed] == "misread"])
