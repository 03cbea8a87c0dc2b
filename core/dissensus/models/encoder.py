"""A pretrained transformer that turns texts into vectors."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dissensus.errors import DissensusError
from dissensus.models.encoder_choice import EncoderId, identify, unavailable

MAX_TOKENS = 128
TOKENS_A_BATCH = 2048


class Encoder(nn.Module):
    """The mean of a transformer's token vectors."""

    def __init__(self, encoder: EncoderId) -> None:
        super().__init__()
        import transformers  # slow to import, and not needed when every text is cached

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        local = Path(encoder.name).is_dir()
        if local and identify(encoder.name) != encoder:
            raise DissensusError(f"The encoder in {encoder.name} has changed since training.")
        revision = None if local else encoder.revision
        options: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        for offline in (True, False):  # never wait on the hub for files that are already here
            try:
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
            except Exception as error:  # transformers raises many kinds
                if not offline:
                    raise unavailable(encoder.name) from error
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's token ids, cut to the length that the encoder reads."""
        longest = min(MAX_TOKENS, self.tokenizer.model_max_length)
        return self.tokenizer(list(texts), truncation=True, max_length=longest)["input_ids"]

    def forward(self, tokens: Sequence[list[int]]) -> Tensor:
        """Texts × dimensions."""
        batch = self.tokenizer.pad({"input_ids": list(tokens)}, return_tensors="pt")
        batch = batch.to(self.transformer.device)
        states = self.transformer(**batch).last_hidden_state  # texts × tokens × dimensions
        mask = batch["attention_mask"].unsqueeze(-1)
        return (states * mask).sum(1) / mask.sum(1).clamp(min=1)

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> Iterator[tuple[list[str], np.ndarray]]:
        """Batches of texts with their vectors. Texts of like length go together, to pad less."""
        self.eval()
        tokens = self.tokenize(texts)
        waiting = sorted(range(len(texts)), key=lambda place: -len(tokens[place]))
        start = 0
        while start < len(waiting):
            size = TOKENS_A_BATCH // max(len(tokens[waiting[start]]), 1)
            batch, start = waiting[start : start + size], start + size
            vectors = self([tokens[place] for place in batch])
            yield [texts[place] for place in batch], vectors.float().cpu().numpy()
