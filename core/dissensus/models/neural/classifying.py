"""Running somebody else's text classifier, as its makers would."""

from collections.abc import Sequence

import numpy as np
import torch

from dissensus.models.card import LONGEST_TEXT
from dissensus.models.encoders import EncoderId
from dissensus.models.neural.devices import choose_device, out_of_memory_as_advice
from dissensus.models.neural.pretrained import load_classifier
from dissensus.models.progress import Progress, Step, silently

BATCH_SIZE, MOST_TOKENS = 16, 512


class LoadedClassifier:
    """It reads a post's text, as far as it can, and not what the post replies to."""

    def __init__(self, model: EncoderId) -> None:
        self._device = choose_device()
        network, self._tokenizer = load_classifier(model)
        self._network = network.to(self._device).eval()
        positions = getattr(network.config, "max_position_embeddings", MOST_TOKENS)
        self._most_tokens = min(self._tokenizer.model_max_length, positions, MOST_TOKENS)
        self._last: tuple[list[str], np.ndarray] | None = None

    def count_cut(self, texts: Sequence[str]) -> int:
        """How many texts are longer than it reads."""
        long = (text[:LONGEST_TEXT] for text in texts if len(text.encode()) > self._most_tokens - 4)
        return sum(len(self._tokenizer(text)["input_ids"]) > self._most_tokens for text in long)

    @torch.inference_mode()
    def outputs(self, texts: list[str], progress: Progress = silently) -> np.ndarray:
        """Texts × outputs, as probabilities. Asking again for the same texts costs nothing."""
        if (last := self._last) and last[0] == texts:
            return last[1]
        config = self._network.config
        order = np.argsort([len(text) for text in texts], kind="stable")  # less padding
        logits = torch.zeros(len(texts), config.num_labels)
        for start in range(0, len(texts), BATCH_SIZE):
            progress(Step("Classifying the posts", start, len(texts)))
            rows = order[start : start + BATCH_SIZE]
            tokens = self._tokenizer(
                [texts[row][:LONGEST_TEXT] for row in rows],
                padding=True,
                truncation=True,
                max_length=self._most_tokens,
                return_tensors="pt",
            )
            with out_of_memory_as_advice():
                logits[rows] = self._network(**tokens.to(self._device)).logits.cpu()
        independent = config.num_labels == 1 or config.problem_type == "multi_label_classification"
        logits = logits.double()
        outputs = (logits.sigmoid() if independent else logits.softmax(dim=1)).numpy()
        self._last = texts, outputs
        return outputs
