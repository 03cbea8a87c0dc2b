import hashlib
import io
import json
import pickle
import shutil
import zipfile

import pytest

from dissensus import DissensusError, Workspace
from dissensus.workspace.home import FORMAT
from dissensus.workspace.transfer import MANIFEST


@pytest.fixture
def exported(workspace, train, tiny_encoder, tmp_path):
    encoder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    workspace.runs.export(train("majority", encoder=str(encoder)).name, tmp_path / "run")
    shutil.rmtree(encoder)
    return (tmp_path / "run").read_bytes()


def repacked(exported, changes, **manifest):
    """The archive with some files changed, and its hashes made to fit."""
    with zipfile.ZipFile(io.BytesIO(exported)) as archive:
        files = {name: archive.read(name) for name in archive.namelist() if name != MANIFEST}
    files = {name: content for name, content in (files | changes).items() if content is not None}
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        archive.writestr(MANIFEST, json.dumps({"format": 1, "sha256": hashes} | manifest))
    return buffer.getvalue()


def test_a_run_brings_its_dataset_and_encoder_and_overwrites_nothing(exported, small, tmp_path):
    laptop = Workspace(tmp_path / "laptop")
    laptop.datasets.save("majority", small.only_items(small.items.index[:9]))
    first, second = (laptop.runs.load(io.BytesIO(exported)) for _ in range(2))
    assert (first.name, second.name) == ("majority", "majority 2")
    assert laptop.datasets.names() == ["demo", "majority", "majority 2"]
    assert len(laptop.runs.on(laptop.datasets.load("majority 2"))) == 2
    assert first.predict(small.items.head(3))["prediction"].notna().all()
    with pytest.raises(DissensusError, match="already a run"):
        laptop.runs.load(io.BytesIO(exported), "majority")


def test_a_damaged_or_foreign_file_is_refused_and_leaves_nothing(exported, tmp_path):
    middle = len(exported) // 2
    with_code = b'{"model_type": "bert", "_attn_implementation_internal": "someone/kernel"}'
    refused = [
        (b"", "of another kind"),
        (pickle.dumps({"weights": [1]}), "of another kind"),
        (exported[:middle], "cut short"),
        (exported[:middle] + bytes([exported[middle] ^ 1]) + exported[middle + 1 :], "damaged"),
        (repacked(exported, {}, format=FORMAT + 1), "needs a newer Dissensus"),
        (repacked(exported, {}, sha256={}), "added to it or taken out"),
        (repacked(exported, {"../escape.json": b"{}"}), "a file that no run has"),
        (repacked(exported, {"encoder/model.py": b"print(1)"}), "a file that no run has"),
        (repacked(exported, {"process.json": b'{"pid": 1}'}), "a file that no run has"),
        (repacked(exported, {"spec.json": b"[]"}), "don't fit together"),
        (repacked(exported, {"fits/0/model/pool.parquet": None}), "don't fit together"),
        (repacked(exported, {"encoder/config.json": with_code}), "asks for code"),
    ]
    laptop = Workspace(tmp_path / "laptop")
    for content, message in refused:
        with pytest.raises(DissensusError, match=message):
            laptop.runs.load(io.BytesIO(content))
    assert [path for path in laptop.path.rglob("*") if path.is_file()] == []
