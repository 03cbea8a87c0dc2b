"""Which pretrained encoder to use, in exactly which version, and that its files are only data."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from dissensus.data import DissensusError
from dissensus.models.sentence_config import CASING, MODULES, PROMPTS, pooling_file

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Common in English and rare in its neighbours, which rules out "a", "in", "is", "me" and "was".
ENGLISH_WORDS = re.compile(
    r"\b(?:the|and|you|your|that|this|it|with|have|has|not|are|what|they|but|be|for|my|just|would"
    r"|from|there|at|if|can|like|about|how|who|all|out|up|get|she|his|don't|i'm|to|of)\b"
)
FILE_KINDS = (".json", ".safetensors", ".txt", ".model", ".codes", ".spm")  # none can hold code
# Files that an encoder loads without, and then reads otherwise than it should.
SETTINGS_FILES = (
    *(MODULES, PROMPTS, CASING, "*/config.json"),
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
)
# Kernels and quantisers are fetched and imported even when remote code is switched off.
CODE_SETTINGS = re.compile(
    r'_implementation\w*": (?!"eager"|"sdpa"|null)|"quantization_config": \{'
)


@dataclass(frozen=True)
class EncoderId:
    """A Hugging Face name with its commit, or a local folder with a hash of its files."""

    name: str
    revision: str


def default_encoder(texts: pd.Series) -> str:
    """MiniLM, or its multilingual version when the texts are not mostly English."""
    texts = texts.dropna().str.lower()
    sample = texts.iloc[:: len(texts) // 2000 + 1]
    long_or_foreign = sample[(sample.str.count(" ") >= 7) | ~sample.map(str.isascii)]
    english = [bool(ENGLISH_WORDS.search(text)) for text in long_or_foreign]
    return ENGLISH if sum(english) >= 0.6 * len(english) else MULTILINGUAL


def identify(name: str) -> EncoderId:
    """Pin an encoder to the version on this machine, asking the hub only if there is none."""
    if Path(name).is_dir():
        return EncoderId(str(Path(name).resolve()), _hashes_of_folder(Path(name))[0])
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
        if not isinstance(config, str):
            config = hf_hub_download(name, "config.json")
    except Exception as error:  # the hub's errors share no base class
        raise unavailable(name) from error
    return EncoderId(name, Path(config).parent.name)


def unavailable(name: str) -> DissensusError:
    """The error for an encoder that can't be had."""
    return DissensusError(
        f'Can\'t load the encoder "{name}". Give the name of a model on huggingface.co, which '
        "needs the network the first time, or a folder that holds one with safetensors weights."
    )


def check_files(encoder: EncoderId, *, offline: bool) -> Path:
    """Refuse an encoder that isn't the one that was pinned, or that would run code.

    Returns:
        Its folder. For one from the hub, that holds its settings, but perhaps no weights yet.
    """
    folder = Path(encoder.name)
    if not folder.is_dir():
        folder = _fetch_settings(encoder, offline=offline)
    elif encoder.revision not in _hashes_of_folder(folder):
        raise DissensusError(f"The encoder in {encoder.name} has changed or been damaged.")
    refuse_code(folder)
    return folder


def _fetch_settings(encoder: EncoderId, *, offline: bool) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    options: dict[str, Any] = {"revision": encoder.revision, "local_files_only": offline}
    for optional in ("model.safetensors.index.json", "adapter_config.json"):
        with suppress(Exception):  # the hub's errors share no base class
            hf_hub_download(encoder.name, optional, **options)
    hf_hub_download(encoder.name, "config.json", **options)
    # This keeps the hub's list of files. Offline, it fails if one that is listed hasn't arrived.
    with disable_progress_bars():
        return Path(snapshot_download(encoder.name, allow_patterns=[*SETTINGS_FILES], **options))


def has_all_settings(encoder: EncoderId) -> bool:
    """After `check_files`: whether a file that isn't here is known not to exist at all."""
    from huggingface_hub import get_cached_repo_tree
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    # The default encoders declare nothing unusual, so they load even without the hub's file list.
    if Path(encoder.name).is_dir() or encoder.name in (ENGLISH, MULTILINGUAL):
        return True
    try:
        return bool(get_cached_repo_tree(encoder.name, revision=encoder.revision))
    except CachedRepoTreeNotFoundError:
        return False


def _hashes_of_folder(folder: Path) -> tuple[str, str]:
    """The hash of all its files, and that of its top level alone, as format 1 stores it."""
    if not (folder / "config.json").is_file():
        raise unavailable(str(folder))
    whole, top_level = hashlib.sha256(), hashlib.sha256()
    for path in encoder_files(folder):
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()
        whole.update(digest)
        if path.parent == folder:
            top_level.update(digest)
    return whole.hexdigest()[:40], top_level.hexdigest()[:40]


def encoder_files(folder: Path) -> list[Path]:
    """The files that make up the encoder in a folder. Only its pooling is in a subfolder."""
    files = sorted(p for p in folder.iterdir() if p.suffix in FILE_KINDS and p.name[0] != ".")
    with suppress(DissensusError):  # loading reports it, unless the run never read these files
        if (pooling := pooling_file(folder)) and pooling.is_file():
            files.append(pooling)
    return files


def refuse_code(folder: Path) -> None:
    """Refuse an encoder whose settings would make transformers fetch code or unpickle a file."""
    for path in [*folder.glob("*config*.json"), *folder.glob("*.index.json")]:
        try:
            settings = json.loads(path.read_bytes())
            shards = [*settings.get("weight_map", {}).values()]
            shards.append(settings.get("transformers_weights"))
            inert = all(shard.endswith(".safetensors") for shard in shards if shard)
        except (ValueError, RecursionError, AttributeError) as error:
            raise DissensusError(f"The encoder's {path.name} is damaged.") from error
        if not inert or CODE_SETTINGS.search(json.dumps(settings)) or path.stem == "adapter_config":
            raise DissensusError(
                f"The encoder's {path.name} asks for code to run, so it's refused."
            )
