"""Encoding and fine-tuning beside their peers, on the fastest device that is present.

It needs only what a bare GPU image has: torch, transformers, accelerate and sentence-transformers.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import transformers
from sentence_transformers import SentenceTransformer
from timing import median_seconds

from dissensus import Dataset, Scale, Settings
from dissensus.models.encoders import ENGLISH, identify
from dissensus.models.neural.architecture import architecture_of
from dissensus.models.neural.devices import choose_device
from dissensus.models.neural.encoder import MAX_TOKENS, Encoder, Passage
from dissensus.models.progress import FINE_TUNING
from dissensus.models.training import Training

BATCH, HEADS, LABELS_AN_ITEM, TURNS = 16, 1000, 20, 3


def encoding(texts, name, repeats):
    device = choose_device()
    ours, passages = Encoder(identify(name)).to(device), [Passage(text) for text in texts]
    peer = SentenceTransformer(name, device=str(device), model_kwargs={"dtype": torch.float32})
    peer.max_seq_length = MAX_TOKENS
    return (
        median_seconds(lambda: list(ours.embed(passages)), repeats),
        median_seconds(lambda: peer.encode(texts), repeats),
    )


def crowd(texts):
    """Simulated labels on real texts, from so many annotators that each gets a head."""
    rng = np.random.default_rng(0)
    item = np.repeat(np.arange(len(texts)), LABELS_AN_ITEM)
    positive = rng.random(len(item)) < rng.choice([0.1, 0.9], len(texts))[item]
    table = pd.DataFrame(
        {"item": item, "annotator": np.arange(len(item)) % HEADS, "label": positive.astype(int)}
    )
    return Dataset(table, Scale("binary", ("0", "1")), items=pd.DataFrame({"text": texts}))


def median_epoch(times, epochs):
    """From as many times in each epoch, from its start to its end. The first epoch warms up."""
    each = np.reshape(times, (epochs, -1))[1:]
    return np.median(each[:, -1] - each[:, 0])


def our_epoch(dataset, model, name, epochs):
    times = []

    def note(step):
        if step.stage == FINE_TUNING:  # before an epoch's batches are made, and after each step
            times.append(time.perf_counter())

    settings = Settings(
        model=model, encoder=name, fine_tune=True, batch_size=BATCH, epochs=epochs, patience=epochs
    )
    validation = dataset.only_items(dataset.items.index[:BATCH])
    with tempfile.TemporaryDirectory() as folder:
        training = Training(dataset, validation, settings, Path(folder), progress=note)
        architecture_of(settings).fit_weights(training)
    return median_epoch(times, epochs)


def trainer_epoch(dataset, name, epochs):
    times = []

    class Stopwatch(transformers.TrainerCallback):
        def on_epoch_begin(self, *arguments, **others):
            times.append(time.perf_counter())

        on_epoch_end = on_epoch_begin

    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    rows = [
        {**tokenizer(text, truncation=True, max_length=MAX_TOKENS), "label": int(label)}
        for text, label in zip(dataset.items["text"], dataset.votes().idxmax(axis=1), strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=BATCH,
            num_train_epochs=epochs,
            bf16=torch.cuda.is_available(),
            save_strategy="no",
            logging_strategy="no",
            disable_tqdm=True,
            report_to="none",
        )
        trainer = transformers.Trainer(
            transformers.AutoModelForSequenceClassification.from_pretrained(
                name, dtype=torch.float32
            ),
            arguments,
            transformers.DataCollatorWithPadding(tokenizer),
            train_dataset=rows,
            callbacks=[Stopwatch()],
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
    return median_epoch(times, epochs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("epic", type=Path, help="epic.csv, whose replies are the texts")
    parser.add_argument("--encoder", default=ENGLISH)
    parser.add_argument("--posts", type=int, default=3000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    replies = pd.read_csv(arguments.epic)["reply"].dropna().drop_duplicates()
    # The peers read no further than one window, so longer posts would be unlike work.
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.encoder)
    replies = replies[[len(ids) <= MAX_TOKENS for ids in tokenizer(list(replies))["input_ids"]]]
    texts = replies.sample(frac=1, random_state=0).head(arguments.posts).tolist()
    name, dataset, epochs = arguments.encoder, crowd(texts), arguments.repeats + 1
    print(f"{len(texts):,} posts on {choose_device()}\n")
    print("| Work | Ours | Peer | Peer / ours |\n|---|---|---|---|")

    def row(work, ours, peer):
        print(f"| {work} | {ours:.2f} s | {peer:.2f} s | {peer / ours:.2f} |", flush=True)

    row("Encoding, beside `encode`", *encoding(texts, name, arguments.repeats))
    turns = [  # alternating, so that a machine's drift falls on both alike
        [our_epoch(dataset, model, name, epochs) for model in ("majority", "multi-task")]
        for _ in range(TURNS)
    ]
    majority, heads = np.median(turns, axis=0)
    row("An epoch, beside `Trainer`", majority, trainer_epoch(dataset, name, epochs))
    row(f"An epoch with {HEADS:,} heads, beside `majority`", heads, majority)


if __name__ == "__main__":
    main()
