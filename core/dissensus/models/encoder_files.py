"""The files of an encoder, and making sure that they are only data."""

import json
import re
from pathlib import Path

from dissensus.errors import DissensusError

FILE_KINDS = (".json", ".safetensors", ".txt", ".model", ".codes", ".spm")  # none can hold code
# Kernels and quantisers are fetched and imported even when remote code is switched off.
CODE_SETTINGS = re.compile(
    r'_implementation\w*": (?!"eager"|"sdpa"|null)|"quantization_config": \{'
)


def encoder_files(folder: Path) -> list[Path]:
    """The files in a folder that make up an encoder."""
    return sorted(p for p in folder.iterdir() if p.suffix in FILE_KINDS and p.name[0] != ".")


def refuse_code(folder: Path) -> None:
    """Refuse an encoder whose settings would make transformers fetch code or unpickle a file."""
    for path in [*folder.glob("*config*.json"), *folder.glob("*.index.json")]:
        try:
            settings = json.loads(path.read_bytes())
            shards = [
                *settings.get("weight_map", {}).values(),
                settings.get("transformers_weights"),
            ]
            inert = all(shard.endswith(".safetensors") for shard in filter(None, shards))
        except (ValueError, RecursionError, AttributeError) as error:
            raise DissensusError(f"The encoder's {path.name} is damaged.") from error
        if not inert or CODE_SETTINGS.search(json.dumps(settings)) or path.stem == "adapter_config":
            raise DissensusError(
                f"The encoder's {path.name} asks for code to run, so it's refused."
            )
