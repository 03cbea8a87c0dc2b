"""The form that chooses models, their settings, and how they are tested."""

from dataclasses import replace
from itertools import product

import streamlit as st

from dissensus.clustering.representations import METHODS as CLUSTERINGS
from dissensus.data import Dataset, View
from dissensus.data.dataset import ANONYMOUS
from dissensus.evaluation.splits import FOLDS, SPLITTINGS, Splitting
from dissensus.importing.posts import no_warning
from dissensus.models.catalog import DEFAULT_MODEL, MODELS
from dissensus.models.cut_posts import count_too_long, cut_warnings
from dissensus.models.settings import DEVICES, Settings
from pages.widgets import cached, state, text, view
from pages.widgets.show import choose_one

MAIN_MODELS = {
    DEFAULT_MODEL: "The default. Learns what annotators share, and how each one differs.",
    "multi-task": "Learns to predict each annotator, and lets those predictions vote.",
    "cluster-ensemble": "Finds camps of like-minded annotators, and trains a model for each.",
}
ANCHOR = "train"
WAYS = {
    "Frozen encoder": Settings(),
    "Fine-tune": Settings(fine_tune=True),
    "As Davani 2022": Settings.preset("davani"),
    "As Lo & Basile 2023": Settings.preset("lo-basile"),
}
WAYS_HELP = "Frozen takes seconds. Fine-tuning trains the encoder too; the papers did so with BERT."
SAVED_HELP = "A saved clustering is found again from the training labels, by its own recipe and k."


@st.fragment
def show_form(*, first: bool) -> None:
    """The models to train, their settings, and the button that queues them."""
    st.subheader("Train" if first else "Train another", anchor=ANCHOR)
    with st.container(border=True), text.errors_as_messages():
        if view.stored().anonymous:
            offered = [name for name, entry in MODELS.items() if entry.on_anonymous_votes]
            offered.sort(key=lambda name: name != DEFAULT_MODEL)
            models = [name for name in offered if tick(name, first and name == DEFAULT_MODEL)]
            trait = None
            text.note(f"The other models tell annotators apart. {ANONYMOUS}")
        else:
            models = [name for name in MAIN_MODELS if tick(name, first)]
            with st.expander("More models from the papers"):
                models += [name for name in MODELS if name not in MAIN_MODELS and tick(name, False)]
                trait = st.selectbox("Groups for group-ensemble", view.stored().traits, width=320)
        with st.expander("Settings"):
            common, splitting = choose_settings(), choose_splitting()
        chosen = [
            replace(common, model=m, trait=trait if MODELS[m].needs_trait else None) for m in models
        ]
        launch(chosen, splitting)


def launch(chosen: list[Settings], splitting: Splitting, tasks: list[str] | None = None) -> None:
    """Buttons to estimate and to start. Fine-tuning can take hours, so its estimate comes first."""
    runs, wanted, dataset = state.workspace().runs, view.current(), view.dataset(clusterings=False)
    asked = dataset.cache_key, chosen, splitting
    estimated = st.session_state.get("estimate", (None, []))
    slow = any(settings.fine_tune for settings in chosen) and estimated[0] != asked
    with st.container(horizontal=True):
        start = st.button(
            "Train", type="primary", icon=":material/play_arrow:", disabled=slow or not chosen
        )
        estimate = state.workspace().may("estimate") and st.button(
            "Estimate the time", icon=":material/timer:", disabled=not chosen
        )
    if start or estimate:
        for settings in chosen:  # all or none
            settings.check_against(dataset)
    if estimate:
        with st.spinner("Timing a few steps on this machine…"):
            costs = runs.estimate(wanted, *chosen, splitting=splitting)
        st.session_state["estimate"] = asked, costs
        st.rerun()
    _say_what_it_learns_from(wanted, dataset)
    views = {task: view.for_task(task) for task in tasks or ()} or {dataset.task: wanted}
    if estimated[0] == asked:
        for settings, cost in zip(chosen, estimated[1], strict=True):
            each = " a task" if tasks else ""
            text.say(f"{settings.model} would take {cost.describe()}{each}.")
    elif slow:
        text.note("Fine-tuning can take hours, so estimate the time first.")
    if start:
        for (task, own), settings in product(views.items(), chosen):
            name = wanted.dataset
            of = f"{name[:25]} {task[:20]}" if len(view.task_names()) > 1 else name[:45]
            title = f"{of.strip()} {settings.model}{' fine-tuned' if settings.fine_tune else ''}"
            runs.start(runs.free_name(title), own, settings, splitting=splitting, warn=no_warning)
        st.rerun()


def _say_what_it_learns_from(wanted: View, dataset: Dataset) -> None:
    part = f"what is in view: {wanted.describe()}" if wanted.describe() else "the whole dataset"
    task = f' for the task "{dataset.task}"' if len(view.task_names()) > 1 else ""
    newest = state.workspace().datasets.info(wanted.dataset).version
    version = wanted.version or newest
    of = f", in version {version}" if newest > 1 else ""
    text.note(f"It will learn from {part}. That is {dataset.describe()}{task}{of}.")
    if version < newest:
        text.warn(f"Version {newest} of this dataset is newer. Choose it in the sidebar to use it.")
    for warning in cut_warnings(_too_long(dataset)):
        text.warn(warning)


@cached.cached("Measuring the posts")
def _too_long(dataset: Dataset) -> int:
    return count_too_long(dataset.items) if dataset.has_text else 0


def tick(model: str, ticked: bool) -> bool:
    """A model's check box."""
    entry = MODELS[model]
    if view.stored().anonymous:
        return st.checkbox(f"**{model}**. {entry.on_anonymous_votes}", ticked)
    method = f"{entry.summary} ({entry.source})"
    return st.checkbox(f"**{model}**. {MAIN_MODELS.get(model, entry.summary)}", ticked, help=method)


def choose_settings() -> Settings:
    """How to train, whatever the model. At a workshop, always on the frozen default encoder."""
    usual = _choose_training() if state.workspace().may("choose encoder") else Settings()
    with st.container(horizontal=True):
        weights = st.checkbox("Class weights", help="Rare labels count for more in training.")
        focal = st.checkbox("Focal loss", help="Hard labels count for more in training.")
        pair = st.checkbox("Read context and text as a pair", usual.pair)
    usual = replace(usual, class_weights=weights, focal_loss=focal, pair=pair)
    if view.stored().anonymous:
        return usual
    saved = {each.name: each for each in state.workspace().clusterings.all(view.stored())}
    wide, left, _ = st.columns([2, 1, 1])
    method = wide.selectbox("Clusters by", [*CLUSTERINGS, *saved], help=SAVED_HELP)
    k = left.number_input("Number of clusters", 1, value=None, placeholder="Automatic")
    return replace(usual, clustering=saved.get(method, method), clusters=k)


def choose_splitting() -> Splitting:
    """How to test."""
    wide, left, right = st.columns([2, 1, 1])
    methods = [name for name in SPLITTINGS if name != "annotators" or not view.stored().anonymous]
    method = wide.selectbox("Test by", methods, format_func=SPLITTINGS.__getitem__)
    repeats = left.number_input("Repeats", 1, 20, help="Each with the next seed.")
    folds = right.number_input("Folds", 2, 20, FOLDS, disabled=method != "k-fold")
    return Splitting(method, folds=folds if method == "k-fold" else None, repeats=repeats)


def _choose_training() -> Settings:
    """A way of training fills in the fields below it."""
    way = choose_one("Training", WAYS, help=WAYS_HELP)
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
