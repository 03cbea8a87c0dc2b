"""A pretrained transformer that turns passages into vectors."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dissensus.data import DissensusError
from dissensus.models.card import LAYERS
from dissensus.models.encoders import EncoderId, check_files, unavailable

MAX_TOKENS = 128
TOKENS_A_BATCH = 2048
MOST_PADDING = 0.25
Tokens = dict[str, list[int]]


class Passage(NamedTuple):
    """What the encoder reads at once: a text, alone or as a pair with its context."""

    text: str
    context: str = ""

    @property
    def key(self) -> str:
        """Its name in the cache."""
        return f"{self.context}\0{self.text}" if self.context else self.text


class Encoder(nn.Module):
    """The mean token vector of each of a transformer's upper `LAYERS`, joined. The last is last.

    A `legacy` one reads as in format 1: the last layer alone, and the first `MAX_TOKENS`.
    """

    def __init__(self, encoder: EncoderId, *, legacy: bool = False) -> None:
        super().__init__()
        self.legacy = legacy
        import transformers  # slow to import, and not needed when every text is cached

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        revision = None if Path(encoder.name).is_dir() else encoder.revision
        options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        for offline in (True, False):  # never wait on the hub for files that are already here
            try:
                check_files(encoder, offline=offline)
                self.transformer = transformers.AutoModel.from_pretrained(
                    encoder.name,
                    use_safetensors=True,
                    dtype=torch.float32,
                    local_files_only=offline,
                    **options,
                )
                self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                    encoder.name, local_files_only=offline, **options
                )
                break
            except DissensusError:
                raise
            except Exception as error:  # transformers raises many kinds
                if not offline:
                    raise unavailable(encoder.name) from error
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token

    def save(self, folder: Path) -> None:
        """Write a folder that can itself be given as an encoder."""
        self.transformer.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def tokenize(self, passages: Sequence[Passage]) -> list[Tokens]:
        """Each passage's tokens, cut to the length that the encoder reads."""
        positions = getattr(self.transformer.config, "max_position_embeddings", None) or 512
        longest, found = min(self.tokenizer.model_max_length, positions), {}
        for paired in (False, True):
            if some := [each for each in passages if bool(each.context) == paired]:
                texts, contexts = map(list, zip(*some, strict=True))
                columns = self.tokenizer(
                    *([contexts, texts] if paired else [texts]),
                    truncation=True,
                    max_length=min(2 * MAX_TOKENS if paired else MAX_TOKENS, longest),
                )
                for place, passage in enumerate(some):
                    found[passage] = {name: rows[place] for name, rows in columns.items()}
        return [found[passage] for passage in passages]

    def forward(self, passages: Sequence[Passage]) -> Tensor:
        """Passages × dimensions."""
        tokens = self.tokenize(passages)
        groups = list(self._by_length(tokens))
        vectors = torch.cat([self._pooled([tokens[place] for place in group]) for group in groups])
        return vectors[np.argsort(np.concatenate(groups))]

    @torch.inference_mode()
    def embed(
        self, passages: Sequence[Passage], *, dropout: bool = False
    ) -> Iterator[tuple[list[int], np.ndarray]]:
        """Batch by batch, the positions of some passages with their vectors."""
        self.train(dropout)
        tokens = self.tokenize(passages)
        for group in self._by_length(tokens):
            yield group, self._pooled([tokens[place] for place in group]).cpu().numpy()

    def _by_length(self, tokens: list[Tokens]) -> Iterator[list[int]]:
        """Groups of like length, the longest first. A CPU pays for padding; a GPU, for calls."""
        on_cpu = self.transformer.device.type == "cpu"
        budget, padding = (TOKENS_A_BATCH, MOST_PADDING) if on_cpu else (8 * TOKENS_A_BATCH, 1)
        lengths = [len(each["input_ids"]) for each in tokens]
        group: list[int] = []
        for place in sorted(range(len(tokens)), key=lambda place: -lengths[place]):
            longest = lengths[group[0]] if group else 0
            if (len(group) + 1) * longest > budget or lengths[place] < (1 - padding) * longest:
                yield group
                group = []
            group.append(place)
        yield group

    def _pooled(self, tokens: list[Tokens]) -> Tensor:
        batch = self.tokenizer.pad(tokens, return_tensors="pt").to(self.transformer.device)
        both_halves = self.transformer.config.is_encoder_decoder  # as in T5 and BART
        reader = self.transformer.get_encoder() if both_halves else self.transformer
        states = reader(**batch, output_hidden_states=True).hidden_states
        top = len(states) - 1
        layers = [top] if self.legacy else np.linspace(top / 2, top, LAYERS).round().astype(int)
        mask = batch["attention_mask"].unsqueeze(-1)  # texts × tokens × 1
        sums = torch.cat([(states[layer].float() * mask).sum(1) for layer in layers], dim=1)
        return sums / mask.sum(1).clamp(min=1)
