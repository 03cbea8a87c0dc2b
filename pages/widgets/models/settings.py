"""The expert settings of a run."""

from dataclasses import replace

import streamlit as st

from dissensus.clustering.representations import METHODS as CLUSTERINGS
from dissensus.evaluation.splits import FOLDS, SPLITTINGS, Splitting
from dissensus.models.settings import DEVICES, Settings
from pages.widgets import entry, state

WAYS = {
    "Frozen encoder": Settings(),
    "Fine-tune": Settings(fine_tune=True),
    "As Davani 2022": Settings.preset("davani"),
    "As Lo & Basile 2023": Settings.preset("lo-basile"),
}
WAYS_HELP = "Frozen takes seconds. Fine-tuning trains the encoder too; the papers did so with BERT."
SAVED_HELP = "A saved clustering is found again from the training labels, by its own recipe and k."


def choose_settings() -> Settings:
    """How to train, whatever the model. At a workshop, always on the frozen default encoder."""
    usual = Settings() if entry.ACCESS.workshop else _choose_training()
    with st.container(horizontal=True):
        weights = st.checkbox("Class weights", help="Rare labels count for more in training.")
        focal = st.checkbox("Focal loss", help="Hard labels count for more in training.")
        pair = st.checkbox("Read context and text as a pair", usual.pair)
    saved = {each.name: each for each in state.workspace().clusterings.all(state.dataset())}
    wide, left, _ = st.columns([2, 1, 1])
    method = wide.selectbox("Clusters by", [*CLUSTERINGS, *saved], help=SAVED_HELP)
    k = left.number_input("Number of clusters", 1, value=None, placeholder="Automatic")
    return replace(
        usual,
        class_weights=weights,
        focal_loss=focal,
        pair=pair,
        clustering=saved.get(method, method),
        clusters=k,
    )


def choose_splitting() -> Splitting:
    """How to test."""
    wide, left, right = st.columns([2, 1, 1])
    method = wide.selectbox("Test by", list(SPLITTINGS), format_func=SPLITTINGS.__getitem__)
    repeats = left.number_input("Repeats", 1, 20, help="Each with the next seed.")
    folds = right.number_input("Folds", 2, 20, FOLDS, disabled=method != "k-fold")
    return Splitting(method, folds=folds if method == "k-fold" else None, repeats=repeats)


def _choose_training() -> Settings:
    """A way of training fills in the fields below it."""
    way = st.segmented_control(
        "Training", list(WAYS), default=next(iter(WAYS)), required=True, help=WAYS_HELP
    )
    usual = WAYS[way]
    wide, left, right = st.columns([2, 1, 1])
    encoder = wide.text_input(
        "Encoder",
        usual.encoder or "",
        placeholder="MiniLM, English or multilingual to suit the texts",
        help="A model on huggingface.co, or a folder. It is downloaded once.",
    )
    device = left.selectbox(
        "Device", [None, *DEVICES], format_func=lambda name: name.upper() if name else "The fastest"
    )
    seed = right.number_input("Seed", 0, 2**32 - 1)
    usual = replace(usual, encoder=encoder.strip() or None, device=device, seed=seed)
    if not usual.fine_tune:
        return usual
    columns = st.columns(4)
    return replace(
        usual,
        epochs=columns[0].number_input("Epochs, at most", 1, value=usual.most_epochs),
        patience=columns[1].number_input("Patience", 1, value=usual.patience),
        batch_size=columns[2].number_input("Batch size", 1, value=usual.batch_size),
        learning_rate=columns[3].number_input(
            "Learning rate", value=usual.learning_rate, step=1e-5, format="%.1e"
        ),
    )
