"""A finished run as one file, with its dataset and policies, to be opened on another machine."""

import errno
import hashlib
import json
import re
import shutil
import zipfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from safetensors import SafetensorError, safe_open

from dissensus.data import Dataset, DissensusError
from dissensus.data.files import as_record, read_json, write_json
from dissensus.importing.recipe import Recipe
from dissensus.models.card import WEIGHTS, Card, member_folder
from dissensus.models.encoders import FILE_KINDS, EncoderId, check_files, encoder_files, refuse_code
from dissensus.review.policy import Policy
from dissensus.workspace import datasets, recipes
from dissensus.workspace.datasets import read_task, write_tasks
from dissensus.workspace.home import FORMAT, Home, check_name
from dissensus.workspace.judge_run import open_run
from dissensus.workspace.run import ENCODER, FITS, Run
from dissensus.workspace.run_spec import SPEC
from dissensus.workspace.status import Job

DATASET, POLICIES = "dataset", "policies.json"
MANIFEST = "dissensus-run.json"
SAFE_PATH = re.compile(r"(\w[\w-]*/)*\w[\w. -]*", re.ASCII)
CHUNK = 1 << 20


def write_run(
    run: Run,
    dataset: Dataset | None,
    recipe: dict[str, Any] | None,
    policies: Mapping[str, Policy],
    target: Path,
    scratch: Path,
) -> None:
    """Pack a run. A local encoder is packed too; of one from the hub, only the commit is."""
    paths = [run.folder / SPEC, *(run.folder / FITS).rglob("*")]
    files = {path.relative_to(run.folder).as_posix(): path for path in paths if path.is_file()}
    if run.reads_text:
        files |= _local_files(run.encoder)
    if policies:
        write_json(scratch / POLICIES, {name: asdict(each) for name, each in policies.items()})
        files[POLICIES] = scratch / POLICIES
    if dataset:
        write_tasks(scratch / DATASET, [dataset], recipe=recipe)
        files |= {f"{DATASET}/{path.name}": path for path in (scratch / DATASET).iterdir()}
    pack({name: path for name, path in files.items() if is_data(name)}, target)


def _local_files(encoder: EncoderId) -> dict[str, Path]:
    if not Path(encoder.name).is_dir():
        if Path(encoder.name).is_absolute():
            raise DissensusError(f"The run needs the encoder in {encoder.name}, which is gone.")
        return {}
    folder = check_files(encoder, offline=True)
    return {f"{ENCODER}/{p.relative_to(folder).as_posix()}": p for p in encoder_files(folder)}


def read_run(
    source: Path | IO[bytes], folder: Path, home: Home
) -> tuple[Run, Dataset | None, Recipe | None, dict[str, Policy]]:
    """Unpack into an empty folder, and open every part, so that a fault shows now.

    Returns:
        The run; its dataset and that dataset's recipe, if they were packed; its policies by name.
    """
    unpack(source, folder)
    if {path.name for path in folder.iterdir()} - {SPEC, FITS, ENCODER, DATASET, POLICIES}:
        raise NotARun("it holds a file that no run has")
    Job(folder).mark_done()
    try:
        run = open_run(folder, home)
        run.evaluate()
        for fit in run.fits():
            fit.uncertainty_baselines()
            fit.seen_texts()
            for role in run.roles:
                _check_model(fit.card(role), fit.folder / role, (folder / ENCODER).is_dir())
        if run.spec.judge and run.reads_text:
            _check_name(run.encoder, (folder / ENCODER).is_dir())
        dataset = read_task(folder / DATASET) if (folder / DATASET).exists() else None
        about = read_json(folder / DATASET / datasets.MANIFEST) if dataset else {}
        recipe = recipes.from_stored(about.get("recipe"))
        policies = _read_policies(folder / POLICIES, run)
    except (
        DissensusError,
        SafetensorError,
        FileNotFoundError,
        ValueError,
        IndexError,
        TypeError,
        AttributeError,
    ) as error:
        raise NotARun("its parts don't fit together") from error
    # `replace` works the fingerprint out from the content, rather than trust the stored one.
    if not re.fullmatch("[0-9a-f]{20}", run.spec.fingerprint) or (
        dataset and dataset.replace().fingerprint != run.spec.fingerprint
    ):
        raise NotARun("its dataset is not the one that it was trained on")
    for encoder in folder.glob(f"**/{ENCODER}/"):
        refuse_code(encoder)
    shutil.rmtree(folder / DATASET, ignore_errors=True)
    (folder / POLICIES).unlink(missing_ok=True)
    return run, dataset, recipe, policies


def _read_policies(path: Path, run: Run) -> dict[str, Policy]:
    policies = as_record(dict[str, Policy], read_json(path) if path.exists() else {})
    for name, policy in policies.items():
        check_name(name, "policy")
        policy.check_against(run.card().scale)
    return policies


def _check_model(card: Card, folder: Path, has_encoder: bool) -> None:
    if not (network := card.network):
        return
    _check_name(network.encoder, has_encoder)
    for number in range(len(network.tuned) or 1):
        safe_open(member_folder(folder, number) / WEIGHTS, "numpy")


def _check_name(encoder: EncoderId, has_encoder: bool) -> None:
    if not has_encoder and not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", encoder.name):
        raise ValueError("it names a folder on this machine as its encoder")


class NotARun(DissensusError):
    """The file is damaged, or was never an exported run."""

    def __init__(self, why: str) -> None:
        super().__init__(f"This file can't be loaded as a run: {why}. Nothing was changed.")


def is_data(name: str) -> bool:
    """Whether a file of this name may be in an archive."""
    return bool(SAFE_PATH.fullmatch(name)) and name.endswith((*FILE_KINDS, ".parquet"))


def pack(files: Mapping[str, Path], target: Path | IO[bytes]) -> None:
    """Write these files under these names. Nothing is compressed: weights hardly shrink."""
    with zipfile.ZipFile(target, "w") as archive:
        hashes = {}
        for name, path in sorted(files.items()):
            with path.open("rb") as source, archive.open(name, "w", force_zip64=True) as entry:
                hashes[name] = _copy(source, entry)
        archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "sha256": hashes}, indent=2))


def unpack(source: Path | IO[bytes], folder: Path) -> None:
    """Write an archive's files into a folder, checking each against its hash."""
    try:
        with zipfile.ZipFile(source) as archive:
            for name, expected in _checked_listing(archive, folder).items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(name) as entry, (folder / name).open("xb") as file:
                    if _copy(entry, file) != expected:
                        raise NotARun(f"its {name} has been altered")
    except (zipfile.BadZipFile, EOFError, NotImplementedError, RuntimeError) as error:
        raise NotARun("it is cut short, damaged or of another kind") from error
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
            raise
        raise NotARun("it is cut short, damaged or of another kind") from error
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        raise NotARun("it is damaged, or was not written by `dissensus export`") from error


def _checked_listing(archive: zipfile.ZipFile, folder: Path) -> dict[str, str]:
    entries = archive.infolist()
    if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
        raise NotARun("it was not written by `dissensus export`, or has been packed again")
    manifest = json.loads(archive.read(MANIFEST))
    if manifest["format"] > FORMAT:
        raise NotARun(f"it has format {manifest['format']}, so it needs a newer Dissensus")
    listed = manifest["sha256"]
    if sorted(entry.filename for entry in entries) != sorted([*listed, MANIFEST]):
        raise NotARun("files have been added to it or taken out")
    if not all(map(is_data, listed)):
        raise NotARun("it holds a file that no run has")
    if sum(entry.file_size for entry in entries) > shutil.disk_usage(folder).free:
        raise NotARun("the disk has no room for it")
    return listed


def _copy(source: IO[bytes], target: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while chunk := source.read(CHUNK):
        digest.update(chunk)
        target.write(chunk)
    return digest.hexdigest()
