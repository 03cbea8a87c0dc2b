"""Any dataset survives any layout and format, and no bytes give a traceback."""

import random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dissensus import DissensusError, import_files
from dissensus.importing.guesses.layouts import LAYOUTS
from tests.helpers import source
from tests.importing.unfamiliar import Case
from tests.importing.writers import FORMATS, WRITERS, lewidi

SCALES = [("0", "1"), ("hate", "ok", "None"), ("1", "2", "3", "4", "5"), ("sí", "no")]
ODDITIES = [
    "",
    ", really",
    ' "so"',
    "; or\tnot",
    " =1+1",
    " 你好",
    " | NA",
    " <b>",
    " [1, 2]",
    " it's \\",
]


def random_rows(seed):
    rng = random.Random(seed)
    labels, people = (
        rng.choice(SCALES),
        rng.choice([["007", "7", "x", "y"], ["ann", "bo", "cy", "di"]]),
    )
    rows = []
    for number in range(rng.randint(12, 20)):
        text = f"a post with number {number}{rng.choice(ODDITIES)} in it"
        for annotator in rng.sample(people, rng.randint(2, 4)):
            rows.append((f"p{number}", annotator, rng.choice(labels), text))
    return pd.DataFrame(rows, columns=["item", "annotator", "label", "text"])


def triples(rows):
    spaced = rows["text"].str.replace("\t", " ")  # a heading has no tabs
    return sorted(zip(spaced, rows["annotator"], rows["label"], strict=True))


def read_back(imported):
    return triples(imported.dataset.annotations.join(imported.dataset.items["text"], on="item"))


def test_every_layout_with_annotators_has_a_writer():
    assert set(WRITERS) == set(LAYOUTS) - {"aggregated", "counts", "votes"}


@pytest.mark.slow
@pytest.mark.parametrize("layout", WRITERS)
@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_a_layout_is_detected_and_loses_nothing(layout, seed):
    rows = random_rows(seed)
    imported = import_files(WRITERS[layout](rows))
    assert imported.recipe.layout == layout
    assert len(imported.tasks) == 1
    assert read_back(imported) == triples(rows)
    assert imported.rows.query("outcome == 'kept'")["count"].sum() == len(rows)
    replayed = import_files(
        WRITERS[layout](rows), recipe=imported.recipe.from_json(imported.recipe.to_json())
    )
    assert replayed.dataset.fingerprint == imported.dataset.fingerprint


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [49, 246, 296, 451, 452, 524, 530, 592, 600, 2047, 2245, 2408, 2722, 2818, 3964, 5223]
)
def test_coincidences_among_the_decoys_are_not_misread(seed):
    assert Case.drawn(seed).outcome() != "misread"


@pytest.mark.slow
@pytest.mark.parametrize("first", [0, 20, 40])
def test_unfamiliar_headings_and_decoys_are_read_exactly_or_asked_about(first):
    outcomes = {seed: Case.drawn(seed).outcome() for seed in range(first, first + 20)}
    assert [seed for seed in outcomes if outcomes[seed] == "misread"] == []
    assert list(outcomes.values()).count("exact") >= 18


def test_lewidi_2023_loses_nothing():
    assert read_back(import_files(lewidi(random_rows(0), 2023))) == triples(random_rows(0))


@pytest.mark.slow
@pytest.mark.parametrize("kind", FORMATS)
@settings(max_examples=5)
@given(st.integers(0, 10**6))
def test_a_format_gives_the_same_dataset_as_csv(kind, seed):
    rows = random_rows(seed)
    expected = import_files(FORMATS["csv"](rows)).dataset
    assert import_files(FORMATS[kind](rows)).dataset.fingerprint == expected.fingerprint


def mangled(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5, 20])):
        at = rng.randrange(len(data) + 1) if rng.random() < 0.7 else rng.randrange(60)
        noise = rng.choice([rng.randbytes(2), b'"', b"\n", b",", b"[", b"{}", b"", b"null", b"7"])
        data[at : at + rng.choice([0, 1, len(noise), 40, len(data)])] = noise
    return bytes(data)


@pytest.mark.slow
@pytest.mark.parametrize("write", [*WRITERS.values(), *FORMATS.values()], ids=[*WRITERS, *FORMATS])
def test_mangled_bytes_give_a_message_or_a_dataset_whose_rows_add_up(write):
    file, rng, refused = write(random_rows(0)), random.Random(0), 0
    for _ in range(25):
        try:
            imported = import_files(source(mangled(file.data, rng), file.name))
        except DissensusError as error:
            refused += len(str(error)) > 15
        else:
            kept = imported.rows.query("outcome == 'kept'")["count"].sum()
            assert kept == len(imported.dataset.annotations) > 0
    assert refused
