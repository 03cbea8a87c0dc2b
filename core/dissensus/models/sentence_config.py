"""How a sentence-transformers model says that it should be read: its pooling and its prompt."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dissensus.data import DissensusError

MODULES = "modules.json"
PROMPTS = "config_sentence_transformers.json"
CASING = "sentence_bert_config.json"
# Older models have a flag for each mode. Several modes are joined in this order.
FLAG_OF_MODE = {
    "cls": "pooling_mode_cls_token",
    "max": "pooling_mode_max_tokens",
    "mean": "pooling_mode_mean_tokens",
    "mean_sqrt_len_tokens": "pooling_mode_mean_sqrt_len_tokens",
    "weightedmean": "pooling_mode_weightedmean_tokens",
    "lasttoken": "pooling_mode_lasttoken",
}


@dataclass(frozen=True)
class SentenceConfig:
    """What a model declares. The defaults are for one that declares nothing.

    Attributes:
        pooling: the modes that turn token vectors into one vector; usually there is one.
        prompt: the model's default prompt, which is put before every passage.
        include_prompt: whether the prompt's tokens are pooled too.
        lower_case: whether passages are put in lower case first.
    """

    pooling: tuple[str, ...] = ("mean",)
    prompt: str = ""
    include_prompt: bool = True
    lower_case: bool = False

    @classmethod
    def read(cls, folder: Path) -> "SentenceConfig":
        """From an encoder's folder."""
        if not (folder / MODULES).is_file():
            return cls()
        modes, include_prompt = cls.pooling, True
        if path := pooling_file(folder):
            with _reading(path, folder) as pooling:
                modes, include_prompt = _modes(pooling), bool(pooling.get("include_prompt", True))
        with _reading(folder / PROMPTS, folder, optional=True) as prompts:
            name = prompts.get("default_prompt_name")
            prompt = str(prompts["prompts"][name] or "") if name else ""
        with _reading(folder / CASING, folder, optional=True) as casing:
            lower_case = bool(casing.get("do_lower_case"))
        return cls(modes, prompt, include_prompt, lower_case)

    def write(self, folder: Path, dimensions: int) -> None:
        """Into the folder of a transformer of this width, as sentence-transformers would."""
        package = "sentence_transformers.models"
        contents = {
            MODULES: [
                {"idx": 0, "name": "0", "path": "", "type": f"{package}.Transformer"},
                {"idx": 1, "name": "1", "path": "1_Pooling", "type": f"{package}.Pooling"},
            ],
            "1_Pooling/config.json": {
                "embedding_dimension": dimensions,
                "pooling_mode": self.pooling,
                "include_prompt": self.include_prompt,
            },
            PROMPTS: {
                "prompts": {"default": self.prompt},
                "default_prompt_name": "default" if self.prompt else None,
            },
            CASING: {"do_lower_case": self.lower_case},
        }
        (folder / "1_Pooling").mkdir(exist_ok=True)
        for name, content in contents.items():
            (folder / name).write_text(json.dumps(content, indent=2), encoding="utf-8")


def pooling_file(folder: Path) -> Path | None:
    """Where `modules.json` says that the pooling is described, if it says so."""
    with _reading(folder / MODULES, folder, optional=True) as modules:
        for module in modules:
            if module["type"].rpartition(".")[2] == "Pooling":
                if not re.fullmatch(r"\w[\w-]*", module["path"], re.ASCII):
                    raise ValueError("not a subfolder")
                return folder / module["path"] / "config.json"
    return None


def _modes(pooling: dict[str, Any]) -> tuple[str, ...]:
    flagged = [mode for mode, flag in FLAG_OF_MODE.items() if pooling.get(flag)]
    declared = pooling.get("pooling_mode") or flagged or "mean"
    modes = (declared,) if isinstance(declared, str) else tuple(declared)
    for mode in modes:
        if mode not in FLAG_OF_MODE:
            raise DissensusError(
                f'The encoder pools by "{mode}", which is not one of: {", ".join(FLAG_OF_MODE)}.'
            )
    return modes


@contextmanager
def _reading(path: Path, folder: Path, *, optional: bool = False) -> Iterator[Any]:
    """A file's JSON. Whatever goes wrong while it is used is blamed on the file."""
    name = path.relative_to(folder).as_posix()
    if not (optional or path.is_file()):
        raise DissensusError(f"The encoder lacks {name}, which says how it pools. Copy it again.")
    try:
        yield json.loads(path.read_bytes()) if path.is_file() else {}
    except DissensusError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise DissensusError(f"The encoder's {name} is damaged.") from error
