import gzip
import tracemalloc

import pandas as pd
import pytest

from dissensus import DissensusError
from dissensus.importing import posts
from dissensus.importing.readers import streams
from dissensus.review.scoring import posts_of
from tests.helpers import source

TEXTS = ['a, "quoted"\nline', "", "=1+1", "plain words here"] * 30 + ["Un café très réussi à Noël"]
TABLE = pd.DataFrame({"id": [f"{n:04}" for n in range(len(TEXTS))], "text": TEXTS})
CSV = TABLE.to_csv(index=False)
FILES = {
    "plain.csv": CSV.encode(),
    "marked.csv": CSV.encode("utf-8-sig"),
    "windows.csv": TABLE.to_csv(index=False, sep=";", lineterminator="\r\n").encode("cp1252"),
    "wide.tsv": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "titled.csv": f"Weekly export\n\n{CSV}".encode(),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "lines.jsonl": (
        TABLE.to_json(orient="records", lines=True) + '{"text": "x", "late": 1}'
    ).encode(),
    "table.parquet": TABLE.to_parquet(),
    "array.json": TABLE.to_json(orient="records").encode(),
}


@pytest.fixture(autouse=True)
def every_file_is_large(monkeypatch):
    monkeypatch.setattr(posts, "READ_WHOLE_BYTES", 0)
    monkeypatch.setattr(streams, "ROWS_A_PIECE", 50)
    monkeypatch.setattr(streams, "SAMPLE_BYTES", 400)


@pytest.mark.parametrize("name", FILES)
def test_pieces_hold_what_the_whole_file_holds(name, tmp_path):
    (path := tmp_path / name).write_bytes(FILES[name])
    pieces = list(posts.stream_posts(path))
    assert len(pieces) == (1 if name == "array.json" else 3)
    assert pd.concat(pieces, ignore_index=True).equals(posts.read_posts(path))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (f"{CSV * 3}9,one,too many".encode(), "more cells than its header"),
        (f'{CSV}9,"cut short'.encode(), "isn't closed"),
        (CSV.encode() * 40 + "9,é".encode("cp1252"), "mixes text encodings"),
        (gzip.compress(CSV.encode() * 40)[:-30], "cut short"),
    ],
)
def test_damage_late_in_a_file_is_an_error(content, cause, tmp_path):
    (tmp_path / "posts").write_bytes(content)
    with pytest.raises(DissensusError, match=cause):
        list(posts.stream_posts(tmp_path / "posts"))


@pytest.mark.slow
def test_predict_writes_the_same_in_pieces_and_nothing_after_an_error(train, cli, tmp_path):
    run, file = train("majority"), tmp_path / "posts.csv"
    table = TABLE.assign(text=TABLE["text"].mask(TABLE.index < 50, ""))
    table.to_csv(file, index=False)
    expected = run.predict(table)["probability"]
    readers = {
        "csv": pd.read_csv,
        "parquet": pd.read_parquet,
        "jsonl": lambda p: pd.read_json(p, lines=True),
    }
    for ending, read in readers.items():
        out = tmp_path / f"out.{ending}"
        assert cli.json("predict", run.name, file, "--out", out, "--spreadsheet-safe") == {
            "rows": 121
        }
        assert read(out)["probability"].tolist() == pytest.approx(
            expected.tolist(), abs=1e-5, nan_ok=True
        )
    file.write_text(f'{CSV * 3}9,"cut short')
    cli.error("predict", run.name, file, "--out", tmp_path / "new.csv")
    assert not [path for path in tmp_path.iterdir() if path.name.startswith(("new", ".tmp"))]


@pytest.mark.parametrize("header", ["Input.text,id", "Text,Answer.text"])
def test_the_text_column_is_found_as_in_an_import(header, tmp_path):
    (path := tmp_path / "posts.csv").write_text(f"{header}\nhello there,7\n")
    for table in (posts.read_posts(path), *posts.stream_posts(path)):
        assert posts_of(table)["text"].tolist() == ["hello there"]


def test_the_context_is_found_under_the_same_heading_as_the_text():
    table = posts.read_posts(source("Input.text,Input.context\nsure,is it?\n"))
    assert posts_of(table)["context"].tolist() == ["is it?"]


def test_posts_without_a_text_column_are_told_the_remedy():
    message = r'No column "text" in posts.csv. Did you mean "txt"\? .* under the heading "text"'
    with pytest.raises(DissensusError, match=message):
        posts.read_posts(source("id,txt\n1,hello\n"))


def texts_in_pieces(path, content):
    path.write_bytes(content)
    return [text for piece in posts.stream_posts(path) for text in piece["text"]]


def test_stray_quotes_late_in_a_tsv_do_not_join_its_rows(tmp_path):
    texts = ["plain words here"] * 100 + ['"So', 'sad"']
    content = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    assert texts_in_pieces(tmp_path / "posts.tsv", content.encode()) == texts


@pytest.mark.parametrize("padding", range(4))
def test_a_sample_of_utf_16_may_end_within_an_emoji(padding, tmp_path):
    texts = ["a" * padding + "what a day 😊😀"] * 100
    content = "text\n" + "\n".join(texts)
    assert texts_in_pieces(tmp_path / "posts.csv", content.encode("utf-16")) == texts


@pytest.mark.parametrize("padding", range(4))
def test_a_sample_of_utf_8_may_end_within_a_letter(padding, tmp_path):
    texts = ["a" * padding + "Это очень плохой пример 😊"] * 100
    content = "text\n" + "\n".join(texts)
    assert texts_in_pieces(tmp_path / "posts.csv", content.encode()) == texts


def test_a_file_with_the_line_ends_of_an_old_mac_is_not_held_whole(tmp_path):
    content = ("id,text\r" + f"1,café {'word ' * 100}\r" * 10_000).encode()
    (path := tmp_path / "posts.csv").write_bytes(content)
    tracemalloc.start()
    rows = sum(map(len, posts.stream_posts(path)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == 10_000
    assert peak < len(content) / 2
