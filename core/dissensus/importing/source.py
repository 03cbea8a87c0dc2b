"""A file to import: an upload, a path, a DataFrame, or a file on the Hugging Face Hub."""

import re
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from dissensus.data import DissensusError
from dissensus.importing import frames
from dissensus.importing.limits import check_bytes
from dissensus.importing.recipe import Recipe

ADDRESS = re.compile(
    r"hf://?datasets/(?P<repo>[^/@]+/[^/@]+)(?:@(?P<revision>[^/]+))?/(?P<file>.+)"
)


@dataclass(frozen=True)
class Source:
    """A file's name and content. Its folder tells it from another file of the same name."""

    name: str
    data: bytes = field(repr=False)
    folder: str = ""


File: TypeAlias = str | PathLike[str] | pd.DataFrame | Source


def load(file: File) -> Source:
    """The content of a path or an `hf://datasets/…` address; a `Source` passes through."""
    if isinstance(file, pd.DataFrame):
        file = Source(frames.NAME, frames.to_parquet(file))
    if not isinstance(file, str | PathLike | Source):
        raise DissensusError(f"Give a path or a pandas DataFrame, not a {type(file).__name__}.")
    if isinstance(file, Source):
        check_bytes(len(file.data), file.name)
        return file
    path = _download(str(file)) if str(file).startswith("hf:/") else Path(file)
    try:
        check_bytes(path.stat().st_size, path.name)
        return Source(path.name, path.read_bytes(), str(path.parent))
    except OSError as error:
        raise DissensusError(f"Can't read {path}: {error.strerror}.") from error


@dataclass(frozen=True)
class Corpus:
    """A public corpus with every annotator's labels, and the choices that read it."""

    about: str
    address: str
    recipe: Recipe = field(default_factory=Recipe)


CORPORA = {
    "EPIC": Corpus(
        "Irony in English replies, by Frenda et al. 2023",
        "hf://datasets/Multilingual-Perspectivist-NLU/EPIC/EPICorpus.csv",
    ),
    "MultiPICo": Corpus(
        "Irony in nine languages, by Casola et al. 2024",
        "hf://datasets/Multilingual-Perspectivist-NLU/MultiPICo/multipico_anonimized.csv",
        # A post has several replies, and a short reply may stand under several posts.
        Recipe(item=["post", "reply"], text="reply", context="post"),
    ),
    "Measuring Hate Speech": Corpus(
        "Ten ordinal hate speech labels, by UC Berkeley's D-Lab",
        "hf://datasets/ucberkeley-dlab/measuring-hate-speech/measuring-hate-speech.parquet",
        Recipe(
            item="comment_id",
            annotator="annotator_id",
            label=[
                "hatespeech", "sentiment", "respect", "insult", "humiliate", "status",
                "dehumanize", "violence", "genocide", "attack_defend",
            ],
            text="text",
            ordinal=True,
        ),
    ),
}  # fmt: skip


def preset_for(*files: File) -> Recipe:
    """The recipe of the corpus at this address; for any other files, an empty one."""
    given = [file if isinstance(file, str) else None for file in files]
    presets = (corpus.recipe for corpus in CORPORA.values() if given == [corpus.address])
    return next(presets, Recipe())


def _download(address: str) -> Path:
    """The file at `hf://datasets/OWNER/NAME[@REVISION]/PATH`, from the local cache if offline."""
    import huggingface_hub as hub
    from huggingface_hub import errors

    parts = ADDRESS.fullmatch(address.strip())
    if not parts or ".." in parts["file"].split("/"):
        raise DissensusError(f'"{address}" should look like hf://datasets/OWNER/NAME/FILE.')
    where = parts["repo"], parts["file"]
    try:
        cached = hub.try_to_load_from_cache(*where, None, parts["revision"], "dataset")
        url = hub.hf_hub_url(*where, repo_type="dataset", revision=parts["revision"])
    except ValueError as error:
        raise DissensusError(f'"{parts["repo"]}" is not the name of a repository.') from error
    try:
        check_bytes(hub.get_hf_file_metadata(url, timeout=10).size or 0, parts["file"])
        return Path(hub.hf_hub_download(*where, repo_type="dataset", revision=parts["revision"]))
    except DissensusError:
        raise
    except errors.HfHubHTTPError as error:
        raise DissensusError(
            f"The Hugging Face Hub didn't give {address} (HTTP {error.response.status_code}). "
            "Check the address. A gated corpus needs its terms accepted there, and HF_TOKEN set."
        ) from error
    except Exception as error:  # the network's errors share no base class
        if isinstance(cached, str):
            return Path(cached)
        raise DissensusError(
            "Can't reach the Hugging Face Hub; this machine may be offline. "
            f"Download {parts['file']} elsewhere and import it as a file."
        ) from error
