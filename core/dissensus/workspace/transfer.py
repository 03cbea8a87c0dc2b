"""A finished run as one file, with its dataset, to be opened on another machine."""

import re
import shutil
from pathlib import Path
from typing import IO

from safetensors import SafetensorError, safe_open

from dissensus.dataset import Dataset
from dissensus.errors import DissensusError
from dissensus.evaluation.trial import BASELINE, MODEL
from dissensus.models.card import WEIGHTS, Card, member_folder
from dissensus.models.encoder_choice import check_files
from dissensus.models.encoder_files import encoder_files, refuse_code
from dissensus.workspace.archive import NotARun, is_data, pack, unpack
from dissensus.workspace.dataset_files import read_task, write_tasks
from dissensus.workspace.home import Home
from dissensus.workspace.jobs import Job
from dissensus.workspace.run import ENCODER, FITS, Run
from dissensus.workspace.spec import SPEC

DATASET = "dataset"


def write_run(run: Run, dataset: Dataset | None, target: Path, scratch: Path) -> None:
    """An encoder from a local folder goes along; one from the hub is fetched by its commit."""
    encoder = run.encoder
    paths = [run.folder / SPEC, *(run.folder / FITS).rglob("*")]
    files = {path.relative_to(run.folder).as_posix(): path for path in paths if path.is_file()}
    if Path(encoder.name).is_dir():
        check_files(encoder, offline=True)
        files |= {f"{ENCODER}/{path.name}": path for path in encoder_files(Path(encoder.name))}
    elif Path(encoder.name).is_absolute():
        raise DissensusError(f"The run needs the encoder in {encoder.name}, which is gone.")
    if dataset:
        write_tasks(scratch / DATASET, [dataset])
        files |= {f"{DATASET}/{path.name}": path for path in (scratch / DATASET).iterdir()}
    pack({name: path for name, path in files.items() if is_data(name)}, target)


def read_run(source: Path | IO[bytes], folder: Path, home: Home) -> tuple[Run, Dataset | None]:
    """Unpack into an empty folder, and open every part, so that a fault shows now."""
    unpack(source, folder)
    if {path.name for path in folder.iterdir()} - {SPEC, FITS, ENCODER, DATASET}:
        raise NotARun("it holds a file that no run has")
    Job(folder).mark_done()
    try:
        run = Run(folder, home)
        run.evaluate()
        for fit in run.fits():
            fit.rivals(), fit.seen_texts()
            for role in (MODEL, BASELINE):
                _check_model(fit.card(role), fit.folder / role, (folder / ENCODER).is_dir())
        dataset = read_task(folder / DATASET) if (folder / DATASET).exists() else None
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
    return run, dataset


def _check_model(card: Card, folder: Path, has_encoder: bool) -> None:
    if not has_encoder and not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", card.encoder.name):
        raise ValueError("it names a folder on this machine as its encoder")
    for number in range(len(card.tuned) or 1):
        safe_open(member_folder(folder, number) / WEIGHTS, "numpy")
