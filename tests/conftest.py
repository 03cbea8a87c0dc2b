import json
import os
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
from hypothesis import settings

from dissensus import Recipe, Settings, Workspace, import_files
from dissensus.cli import main
from dissensus.importing.demo.simulation import demo_dataset, simulate
from dissensus.jobs import worker
from dissensus.jobs.process import tune_process
from dissensus.workspace.status import Job
from tests.helpers import unavailable, write_encoder

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests already run a process a core
tune_process()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches a real workspace."""
    monkeypatch.setenv("DISSENSUS_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def workspace(home):
    return Workspace(home)


@pytest.fixture
def inline_jobs(monkeypatch):
    """Jobs run at once and in this process, which spares each the import of torch."""

    def start(job, work, home, *arguments):
        with job.log.open("a") as log, redirect_stdout(log), redirect_stderr(log):
            worker.main(work, str(home), str(time.time_ns()), *arguments)

    monkeypatch.setattr(Job, "start", start)


@pytest.fixture
def train(workspace, small, tiny_encoder, inline_jobs):
    """Trains a run on the tiny encoder; by default, on the small simulation."""

    def train(model="pooled", dataset=small, splitting=None, **settings):
        name = workspace.runs.free_name(model)
        workspace.datasets.save(name, dataset)
        usual = {
            "encoder": tiny_encoder,
            "clusters": 4,
            "trait": "targeted online",
            "device": "cpu",
        }
        chosen = Settings(model=model, **usual | settings)
        return workspace.runs.start(name, name, chosen, splitting=splitting).wait()

    return train


@pytest.fixture(scope="session")
def corpora():
    """The folder of public corpora, which can't be part of this repository."""
    folder = Path(os.environ.get("DISSENSUS_CORPORA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        unavailable("the public corpora are absent; set DISSENSUS_CORPORA to their folder")
    return folder


@pytest.fixture(scope="session")
def epic(corpora):
    return import_files(corpora / "epic" / "epic.csv").dataset


@pytest.fixture(scope="session")
def popquorn(corpora):
    recipe = Recipe(order=tuple("12345"))
    return import_files(corpora / "popquorn" / "offensiveness.csv", recipe=recipe).dataset


@pytest.fixture(scope="session")
def small():
    """A small simulation whose texts begin by naming their kind, so a tiny encoder can tell."""
    dataset = simulate(1, items=400, annotators=20, per_item=10).dataset
    items = dataset.items
    texts = (items["kind"].str.replace("_", "") + " ") * 6 + items["text"].str[:30]
    return dataset.replace(items=items.assign(text=texts).drop(columns="kind"))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, small):
    texts = [*demo_dataset().items["text"], *small.items["text"]]
    return write_encoder(tmp_path_factory.mktemp("tiny-encoder"), texts)


class Cli:
    """Runs `dissensus` in this process."""

    def __init__(self, capsys):
        self.capsys = capsys

    def run(self, *arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return ended.value.code, *self.capsys.readouterr()

    def text(self, *arguments):
        code, out, err = self.run(*arguments)
        assert code == 0, err
        return out

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"), parse_constant=pytest.fail)

    def error(self, *arguments):
        code, out, err = self.run(*arguments)
        assert code != 0
        assert not out
        assert "Traceback" not in err
        return err


@pytest.fixture
def cli(capsys):
    return Cli(capsys)
