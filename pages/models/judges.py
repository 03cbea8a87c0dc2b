"""Bringing an outside judge: from the dataset's columns, a file, or a classifier to run."""

from pathlib import PurePath

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dissensus.data import Dataset, DissensusError
from dissensus.data.judge import Judge
from dissensus.data.wording import count, quoted
from dissensus.importing.judges import Unmatched, likely_judges, possible_judges, read_judges
from dissensus.importing.source import Source
from dissensus.models.classifier import outputs_of
from pages.widgets import cached, state, text, view
from pages.widgets.show import choose_one

ANCHOR = "audit"
COLUMNS, FILE, CLASSIFIER = "In this dataset", "In a file", "Run a classifier"
TRAINED = {"No": False, "Yes": True, "I don't know": None}
MOST_OPTIONS, MOST_TO_MATCH = 500, 8
FILE_HELP = (
    "A row for each post, with its id or its text. Each model has a column of labels or scores, or "
    "a column of probabilities for each label, headed like model_offensive."
)

likely = cached.cached("Looking for a model's answers")(likely_judges)
_possible = cached.cached("Listing the columns")(possible_judges)
_outputs = cached.cached("Asking for the classifier's settings")(outputs_of)


@st.fragment
def show_form() -> None:
    """Where the answers are, how to read them, and the button that saves each judge as a run."""
    dataset = view.stored()
    st.subheader("Audit an outside model", anchor=ANCHOR)
    with st.container(border=True), text.errors_as_messages():
        text.say(
            "Do you already have a model, such as a vendor's score or a language model? See "
            "whether it can stand in for an annotator, and whose side it takes."
        )
        ways = [COLUMNS, FILE] if likely(dataset) else [FILE, COLUMNS]
        if dataset.has_text and state.workspace().may("choose encoder"):
            ways.append(CLASSIFIER)
        way = choose_one("Its answers", ways, key=f"judge:way:{dataset.fingerprint}")
        if way == CLASSIFIER:
            _run_classifier(dataset)
        elif way == FILE:
            if file := st.file_uploader("The model's answers", help=FILE_HELP):
                _save(dataset, file, None)
        elif names := _choose_columns(dataset):
            _save(dataset, None, names)


def turn_to_new(finished: list[str]) -> None:
    """Open the audit of the judge that was brought in this visit, as soon as it is ready."""
    if st.session_state.get("judge:new") in finished:
        view.change(run=st.session_state.pop("judge:new"))
        st.session_state["models:tab"] = "Audit"


def _choose_columns(dataset: Dataset) -> list[str]:
    saved = {run.spec.judge.column for run in view.finished_runs() if run.spec.judge}
    return st.multiselect(
        "Columns, or annotators that are models",
        _possible(dataset)[:MOST_OPTIONS],
        [name for name in likely(dataset) if name not in saved],
    )


def _save(dataset: Dataset, file: UploadedFile | None, names: list[str] | None) -> None:
    renamed = state.workspace().datasets.renamed_labels(view.current())
    judges, warnings = _read(dataset, file, names, renamed)
    if isinstance(judges, Unmatched):
        text.inform("Say which label each of its answers means. Any other is left out.")
        if not (matched := _match(judges.answers[:MOST_TO_MATCH], dataset)):
            return
        judges, warnings = _read(dataset, file, names, renamed | matched)
    if isinstance(judges, DissensusError):
        raise judges
    for warning in warnings:
        text.warn(warning)
    if file and len(judges) > 1:
        found = [judge.name for judge in judges]
        wanted = st.multiselect("Models to audit", found, found)
        judges = [judge for judge in judges if judge.name in wanted]
    for judge in judges:
        text.note(f"{quoted([judge.name])}: {judge.kind} for {count(len(judge.answers), 'post')}.")
    threshold = _choose_threshold(dataset) if any(j.kind == "scores" for j in judges) else None
    trained = _ask_if_trained()
    if st.button("Audit", type="primary", icon=":material/fact_check:", disabled=not judges):
        runs, saved = state.workspace().runs, []
        with st.spinner("Saving…"):
            for judge in judges:
                own = threshold if judge.kind == "scores" else None
                judge = judge.used(threshold=own, trained_on_items=trained)
                saved.append(
                    runs.save_judge(runs.free_name(judge.name[:60]), view.current(), judge)
                )
        st.session_state["judge:new"] = saved[0].name
        st.rerun()


@st.cache_resource(
    scope="session",
    max_entries=2,
    show_spinner="Reading its answers…",
    hash_funcs={UploadedFile: lambda file: file.file_id, Dataset: lambda data: data.cache_key},
)
def _read(
    dataset: Dataset, file: UploadedFile | None, names: list[str] | None, labels: dict[str, str]
) -> tuple[list[Judge] | DissensusError, list[str]]:
    """The judges or the error, and any warnings."""
    warnings: list[str] = []
    source = Source(file.name, file.getvalue()) if file else None
    try:
        return read_judges(dataset, source, names, labels=labels, warn=warnings.append), warnings
    except DissensusError as error:
        return error, warnings


def _run_classifier(dataset: Dataset) -> None:
    help = "A text classifier on huggingface.co, or a folder. It is downloaded once."
    if not (name := st.text_input("Classifier", help=help, width=520).strip()):
        return
    _, outputs = _outputs(name)
    text.note("Say which label its answers mean. Match only one to use it as a score.")
    labels = _match(outputs[: 2 * MOST_TO_MATCH], dataset)
    trained = _ask_if_trained()
    if st.button("Run and audit", type="primary", icon=":material/play_arrow:"):
        runs = state.workspace().runs
        title = runs.free_name(PurePath(name).name[:60])
        runs.start_classifier(title, view.current(), name, labels=labels, trained_on_items=trained)
        st.session_state["judge:new"] = title
        st.rerun()


def _match(answers: list[str], dataset: Dataset) -> dict[str, str]:
    labels = dataset.scale.labels
    with st.container(horizontal=True):
        chosen = {
            answer: st.selectbox(
                text.literal(f"Its {quoted([answer])} means"),
                labels,
                index=labels.index(answer) if answer in labels else None,
                key=f"judge:means:{dataset.fingerprint}:{answer}",
                width=220,
            )
            for answer in answers
        }
    return {answer: label for answer, label in chosen.items() if label}


def _choose_threshold(dataset: Dataset) -> float | None:
    if not dataset.scale.positive:
        return None
    return st.number_input(
        "The score from which you flag a post",
        value=None,
        format="%g",
        placeholder="Choose it for me",
        width=260,
    )


def _ask_if_trained() -> bool | None:
    question = "Was it trained on these posts?"
    help = "A model looks better than it is on posts that it learnt from."
    return TRAINED[st.radio(question, list(TRAINED), index=2, horizontal=True, help=help)]
