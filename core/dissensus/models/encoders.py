"""Which pretrained encoder to use, in exactly which version, and that its files are only data."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from dissensus.data import DissensusError

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Common in English and rare in its neighbours, which rules out "a", "in", "is", "me" and "was".
ENGLISH_WORDS = re.compile(
    r"\b(?:the|and|you|your|that|this|it|with|have|has|not|are|what|they|but|be|for|my|just|would"
    r"|from|there|at|if|can|like|about|how|who|all|out|up|get|she|his|don't|i'm|to|of)\b"
)
FILE_KINDS = (".json", ".safetensors", ".txt", ".model", ".codes", ".spm")  # none can hold code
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
    telling = sample[(sample.str.count(" ") >= 7) | ~sample.map(str.isascii)]
    english = [bool(ENGLISH_WORDS.search(text)) for text in telling]
    return ENGLISH if sum(english) >= 0.6 * len(english) else MULTILINGUAL


def identify(name: str) -> EncoderId:
    """Pin an encoder to the version on this machine, asking the hub only if there is none."""
    if Path(name).is_dir():
        return EncoderId(str(Path(name).resolve()), _hash_of_folder(Path(name)))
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


def check_files(encoder: EncoderId, *, offline: bool) -> None:
    """Refuse an encoder that isn't the one that was pinned, or that would run code."""
    if Path(encoder.name).is_dir():
        if _hash_of_folder(Path(encoder.name)) != encoder.revision:
            raise DissensusError(f"The encoder in {encoder.name} has changed or been damaged.")
        refuse_code(Path(encoder.name))
        return
    from huggingface_hub import hf_hub_download

    fetch = partial(
        hf_hub_download, encoder.name, revision=encoder.revision, local_files_only=offline
    )
    for optional in ("model.safetensors.index.json", "adapter_config.json"):
        with suppress(Exception):  # the hub's errors share no base class
            fetch(optional)
    refuse_code(Path(fetch("config.json")).parent)


def _hash_of_folder(folder: Path) -> str:
    if not (folder / "config.json").is_file():
        raise unavailable(str(folder))
    digest = hashlib.sha256()
    for path in encoder_files(folder):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


def encoder_files(folder: Path) -> list[Path]:
    """The files in a folder that make up an encoder."""
    return sorted(p for p in folder.iterdir() if p.suffix in FILE_KINDS and p.name[0] != ".")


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
