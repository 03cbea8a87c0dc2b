"""The Hugging Face Hub, played by a server on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from huggingface_hub import constants, hf_hub_url

from dissensus import DissensusError, Recipe, import_files
from dissensus.importing import limits
from dissensus.importing.source import CORPORA

CONTENT = b"user,label,id_original,text,parent_text\nu1,iro,7,Great.,Rain\nu2,not,7,Great.,Rain\n"
ADDRESS = CORPORA["EPIC"].address
REPLIES = pd.DataFrame(
    [(1, "Rain again", reply, who, "iro") for reply in ("Great.", "Oh no") for who in ("u1", "u2")],
    columns=["post_id", "post", "reply", "annotator_id", "label"],
).assign(label=["iro", "iro", "not", "iro"])
QUESTIONS = CORPORA["Measuring Hate Speech"].recipe.label
RATINGS = pd.DataFrame(
    {"comment_id": [1, 1, 2, 2], "annotator_id": [7, 8, 7, 8], "text": ["a", "a", "b", "b"]}
).assign(**dict.fromkeys(QUESTIONS, (0.0, 1.0, 2.0, 2.0)), hate_speech_score=[0.3, 0.3, -2, -2])
FILES = {
    "EPICorpus.csv": CONTENT,
    "multipico_anonimized.csv": REPLIES.to_csv(index=False).encode(),
    "measuring-hate-speech.parquet": RATINGS.to_parquet(),
}


class StandIn(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.content = FILES.get(self.path.rpartition("/")[2], b"")
        self.send_response(200 if "/datasets/" in self.path and self.content else 404)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", '"abc"')
        self.send_header("Content-Length", str(len(self.content)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.content)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    assert hf_hub_url("a/b", "c").startswith(address), "a request would leave this machine"

    def stop():
        server.shutdown()
        server.server_close()

    yield stop
    stop()


def test_a_corpus_is_fetched_and_then_works_offline(hub, cli):
    assert ADDRESS in cli.text("corpora")
    fetched = cli.json("import", ADDRESS, "--name", "fetched")
    assert (fetched["annotations"], fetched["columns"]["context"]) == (2, ["parent_text"])
    hub()
    assert len(import_files(ADDRESS).dataset.annotations) == 2


def test_multipicos_item_is_the_reply(hub):
    items = import_files(CORPORA["MultiPICo"].address).dataset.items
    assert sorted(items["text"]) == ["Great.", "Oh no"]
    assert set(items["context"]) == {"Rain again"}


def test_measuring_hate_speech_has_ten_ordinal_tasks_unless_one_is_chosen(hub):
    address = CORPORA["Measuring Hate Speech"].address
    assert [task.scale.kind for task in import_files(address).tasks] == ["ordinal"] * 10
    chosen = import_files(address, recipe=Recipe(label="insult"))
    assert [task.task for task in chosen.tasks] == ["insult"]


def test_offline_is_said(hub):
    hub()
    with pytest.raises(DissensusError, match="may be offline"):
        import_files(ADDRESS)


def test_a_file_that_is_absent_misnamed_or_too_large(hub, monkeypatch):
    with pytest.raises(DissensusError, match="HTTP 404"):
        import_files("hf://datasets/someone/corpus/absent.csv")
    with pytest.raises(DissensusError, match="should look like"):
        import_files("hf://datasets/corpus")
    monkeypatch.setattr(limits, "MOST_BYTES", 10)
    with pytest.raises(DissensusError, match="the limit"):
        import_files(ADDRESS)
