import gzip
import io

import openpyxl
import pytest

from dissensus import DissensusError, import_files
from dissensus.importing import limits
from tests.helpers import source
from tests.importing.test_properties import random_rows
from tests.importing.writers import FORMATS, WRITERS, csv, zipped


@pytest.mark.parametrize("write", [*WRITERS.values(), *FORMATS.values()], ids=[*WRITERS, *FORMATS])
def test_too_many_annotations(write, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ANNOTATIONS", 22)
    with pytest.raises(DissensusError, match="more than 22 annotations"):
        import_files(write(random_rows(0)))


@pytest.mark.parametrize(
    "archive",
    [
        source(gzip.compress(b"0" * 20_000)),
        zipped({"a.csv": b"0" * 6_000, "b.csv": b"0" * 6_000}),
        zipped({f"{n}.gz": gzip.compress(b"0" * 6_000) for n in range(2)}),
    ],
)
def test_an_archive_that_expands_too_far(archive, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 10_000)
    with pytest.raises(DissensusError, match="unpacked, the limit"):
        import_files(archive)


def far_cell():
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(content)
    return source(content.getvalue())


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (source("[" * 100_000), "deeper than the limit, 32"),
        (source(gzip.compress(gzip.compress(gzip.compress(b"a,b")))), "archive within archives"),
        (far_cell(), "spans more than"),
        (csv({"item": 1, "annotator": range(600), "label": range(600)}), "600 different labels"),
    ],
)
def test_other_limits(file, message):
    with pytest.raises(DissensusError, match=message):
        import_files(file)
