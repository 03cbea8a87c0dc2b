"""Ways to write small datasets, shared by the tests."""

import os
import re

import numpy as np
import pandas as pd
import pytest

from dissensus import Dataset, Recipe, Scale, import_files
from dissensus.evaluation.held_out import predict_held_out
from dissensus.importing.source import Source
from dissensus.models.voters import Voters


def from_rows(rows, order=None, traits=None):
    """`"1,1,- / 1,2,2"`: annotators between slashes, labels in item order, `-` for none."""
    table = pd.DataFrame(
        [
            (f"i{item:03}", f"a{annotator:03}", label)
            for annotator, row in enumerate(rows.split("/"))
            for item, label in enumerate(row.strip().split(","))
            if label != "-"
        ],
        columns=["item", "annotator", "label"],
    )
    labels = order.split(",") if order else sorted(set(table["label"]))
    kind = "binary" if len(labels) == 2 else "ordinal" if order else "nominal"
    profiles = pd.DataFrame(traits, index=table["annotator"].unique())
    return Dataset(table, Scale(kind, labels), annotators=profiles)


def random_dataset(seed, kind="binary", labels=None, items=40, annotators=8, density=0.7):
    """Sparse labels that partly follow the items."""
    rng = np.random.default_rng(seed)
    labels = labels or (2 if kind == "binary" else 4)
    truth = rng.integers(labels, size=(items, 1))
    noise = rng.integers(labels, size=(items, annotators))
    grid = np.where(rng.random(noise.shape) < 0.5, truth, noise)
    item, annotator = np.nonzero(rng.random(grid.shape) < density)
    table = pd.DataFrame({"item": item, "annotator": annotator, "label": grid[item, annotator]})
    return Dataset(table, Scale(kind, [str(label) for label in range(labels)]))


def slider(noise, items=60, annotators=5):
    """Scores from 0 to 100, each within `noise` of its item's own."""
    rng = np.random.default_rng(0)
    truth = rng.integers(noise, 101 - noise, size=(items, 1))
    grid = truth + rng.integers(-noise, noise + 1, size=(items, annotators))
    rows = " / ".join(",".join(map(str, scores)) for scores in grid.T)
    return from_rows(rows, ",".join(map(str, range(101))))


def anonymised(dataset):
    """The same votes without who cast them, numbered in the order of their labels."""
    rows = dataset.annotations.sort_values(["item", "label"])
    rows = rows.assign(annotator=(rows.groupby("item").cumcount() + 1).map("vote {}".format))
    return dataset.replace(annotations=rows, annotators=None, ratings=None, anonymous=True)


class Table:
    """A predictor that looks each post's probabilities up by its id."""

    def __init__(self, dataset, probabilities, by_vote=False):
        names = list(dataset.annotators.index)
        self.scale = dataset.scale
        self.voters = Voters("annotator", names, {name: name for name in names}, by_vote=by_vote)
        self.items, self.table = dataset.items.index, probabilities

    def probabilities(self, posts):
        return self.table[self.items.get_indexer(posts.index)]


def held_out_from(dataset, probabilities, by_vote=True):
    """The predictions that follow from a probability for each item, annotator and label."""
    return predict_held_out(Table(dataset, probabilities, by_vote), dataset)


def random_held_out(kind, seed=0, **sizes):
    """Random predictions for random labels."""
    dataset = random_dataset(0, kind, **sizes)
    dataset = dataset.replace(items=dataset.items.assign(text="Post " + dataset.items.index + "%"))
    shape = len(dataset.items), len(dataset.annotators)
    rng = np.random.default_rng(seed)
    return held_out_from(dataset, rng.dirichlet(np.ones(len(dataset.scale)), shape))


def as_matrix(dataset):
    """Annotators × items of label positions, NaN where there is none."""
    matrix = np.full((len(dataset.annotators), len(dataset.items)), np.nan)
    matrix[dataset.codes.annotator, dataset.codes.item] = dataset.codes.label
    return matrix


def source(content, name="posts.csv"):
    return Source(name, content.encode() if isinstance(content, str) else content)


def read(content, name="posts.csv", people=None, **recipe):
    """Import one file's content."""
    annotators = source(people, "people.csv") if people else None
    return import_files(source(content, name), recipe=Recipe(**recipe), annotators=annotators)


def long_table(dataset):
    """A dataset as the tidy table that a curator might have."""
    return dataset.annotations.join(dataset.items, on="item").join(
        dataset.annotators, on="annotator"
    )


def unavailable(reason):
    """Skip a test that lacks something, except in CI, which must have everything."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def sign_in_file(folder, allow, server="http://127.0.0.1:9", provider="http://127.0.0.1:9"):
    (folder / "sign-in.toml").write_text(
        f"""
        [auth]
        redirect_uri = "{server}/oauth2callback"
        cookie_secret = "{"s" * 40}"
        client_id = "dissensus"
        client_secret = "secret"
        server_metadata_url = "{provider}/.well-known/openid-configuration"
        [dissensus]
        allow = {allow!r}
        """
    )
    return folder / "sign-in.toml"


def write_encoder(folder, texts, width=32):
    """A one-layer BERT with random weights, which knows the words of these texts."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    known = sorted(set(re.findall(r"\w+", " ".join(texts).lower())))
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *known]
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(words),
        hidden_size=width,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=width,
        max_position_embeddings=128,
    )
    BertModel(config).save_pretrained(folder)
    return str(folder)
