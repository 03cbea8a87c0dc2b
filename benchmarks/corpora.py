"""How the benchmarks read the public corpora."""

from pathlib import Path

from dissensus import Dataset, Recipe, import_files

FILES = {
    "epic": ("epic/epic.csv", Recipe()),
    "gab": ("gab-hate-corpus/*ghc*", Recipe(label="Hate")),
    "csc": ("lewidi-2025/CSC_*", Recipe(ordinal=True)),
    "mp": ("lewidi-2025/MP_*", Recipe()),
    "popquorn": ("popquorn/offensiveness.csv", Recipe(order=tuple("12345"))),
}
PEOPLE = {"gab": "gab-hate-corpus/*IAT*"}


def load(folder: Path, name: str) -> Dataset:
    """One of the `FILES`, from the folder that holds them all."""
    files, recipe = FILES[name]
    people = next(folder.glob(PEOPLE[name])) if name in PEOPLE else None
    return import_files(*folder.glob(files), recipe=recipe, annotators=people).dataset
