"""Whether int8 or ONNX Runtime would encode faster on a CPU, and what they would change.

Each stands in for the transformer inside our encoder, so all get the same batches.
"""

import argparse
import os
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import torch
from sklearn.metrics.pairwise import paired_cosine_distances
from timing import median_seconds

from dissensus.models.encoders import ENGLISH, identify
from dissensus.models.neural.encoder import Encoder, Passage

ALONE = 100


class EveryLayer(torch.nn.Module):
    """A BERT whose outputs are its hidden states."""

    def __init__(self, transformer):
        super().__init__()
        self.transformer = transformer

    def forward(self, input_ids, token_type_ids, attention_mask):
        output = self.transformer(
            input_ids, attention_mask, token_type_ids=token_type_ids, output_hidden_states=True
        )
        return output.hidden_states


def on_onnx(folder, *, int8):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it calls home as soon as it is imported
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    encoder, path = Encoder(identify(ENGLISH)).eval(), folder / "encoder.onnx"
    example = dict(
        encoder.tokenizer(["One text", "And one more"], padding=True, return_tensors="pt")
    )
    shapes = {name: {0: "texts", 1: "tokens"} for name in example}
    torch.onnx.export(
        EveryLayer(encoder.transformer).eval(),
        (),
        path,
        kwargs=example,
        dynamic_shapes=shapes,
        verbose=False,
    )
    if int8:
        quantize_dynamic(
            path, path := folder / "int8.onnx", ["MatMul"], per_channel=True, reduce_range=True
        )
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])

    def forward(attention_mask, output_hidden_states, **batch):
        batch["attention_mask"] = attention_mask[:, 0, 0].long()  # ours has a row for each token
        outputs = session.run(None, {name: each.numpy() for name, each in batch.items()})
        states = list(map(torch.from_numpy, outputs))
        return SimpleNamespace(hidden_states=states, last_hidden_state=states[-1])

    encoder.transformer.forward = forward
    return encoder


def on_int8():
    per_channel = {torch.nn.Linear: torch.ao.quantization.per_channel_dynamic_qconfig}
    return torch.ao.quantization.quantize_dynamic(Encoder(identify(ENGLISH)), per_channel)


def vectors(encoder, passages):
    places, batches = zip(*encoder.embed(passages), strict=True)
    return np.concatenate(batches)[np.argsort(np.concatenate(places))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("epic", type=Path, help="epic.csv, whose replies are the texts")
    replies = pd.read_csv(parser.parse_args().epic)["reply"].dropna().drop_duplicates()
    passages = [Passage(text) for text in replies.sample(480, random_state=0)]
    ours = Encoder(identify(ENGLISH))
    exact = vectors(ours, passages)
    print("| Backend | Time | Least cosine with ours | Least cosine with itself, text by text |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, build in {
            "torch, fp32 (ours)": lambda: ours,
            "torch, int8": on_int8,
            "ONNX Runtime, fp32": lambda: on_onnx(Path(folder), int8=False),
            "ONNX Runtime, int8": lambda: on_onnx(Path(folder), int8=True),
        }.items():
            encoder = build()
            seconds = median_seconds(lambda encoder=encoder: vectors(encoder, passages), 3)
            found = vectors(encoder, passages)
            alone = np.concatenate([vectors(encoder, [each]) for each in passages[:ALONE]])
            far = paired_cosine_distances(found, exact).max()
            moved = paired_cosine_distances(found[:ALONE], alone).max()
            print(f"| {name} | {seconds:.2f} s | {1 - far:.3f} | {1 - moved:.3f} |", flush=True)


if __name__ == "__main__":
    main()
