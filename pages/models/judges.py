"""Bringing an outside judge: from the dataset's columns, a file, or a classifier to run."""

from dataclasses import replace
from pathlib import PurePath
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from dissensus.data import Dataset, DissensusError
from dissensus.data.judge import MARGIN, Judge
from dissensus.data.wording import count, quoted
from dissensus.importing.judges import (
    frequent_unreadable,
    likely_judges,
    possible_judges,
    read_judges,
    with_threshold,
)
from dissensus.importing.judges.answers import Unmatched
from dissensus.importing.source import Source
from dissensus.models.classifier import outputs_of
from pages.widgets import cached, state, text, view
from pages.widgets.show import choose_one

ANCHOR = "audit"
COLUMNS, FILE, CLASSIFIER = "In this dataset", "In a file", "Run a classifier"
TRAINED = {"No": False, "Yes": True, "I don't know": None}
MARGINS = {"Crowd workers": MARGIN, "Skilled annotators": 0.15, "Experts, who cost the most": 0.2}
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
    judges = _read_with_mapping(dataset, file, names)
    if file and len(judges) > 1:
        found = [judge.name for judge in judges]
        wanted = st.multiselect("Models to audit", found, found)
        judges = [judge for judge in judges if judge.name in wanted]
    if not judges:
        return
    for judge in judges:
        text.note(f"{quoted([judge.name])}: {judge.kind} for {count(len(judge.answers), 'post')}.")
    if any(judge.kind == "scores" for judge in judges):
        judges = with_threshold(judges, _choose_threshold(dataset))
    known = _ask_about_judge()
    if st.button("Audit", type="primary", icon=":material/fact_check:"):
        runs, saved = state.workspace().runs, {}
        with st.spinner("Saving…"):
            # If any has too few answers, that is found before the others are saved.
            for judge in sorted(judges, key=lambda judge: len(judge.answers)):
                name = saved[judge.name] = runs.free_name(judge.name[:60])
                runs.save_judge(name, view.current(), replace(judge, **known))
        st.session_state["judge:new"] = saved[judges[0].name]
        st.rerun()


def _read_with_mapping(
    dataset: Dataset, file: UploadedFile | None, names: list[str] | None
) -> list[Judge]:
    """The judges, once the user has said what any answers in other words mean."""
    labels = state.workspace().datasets.renamed_labels(view.current())
    help = "Tick this if its numbers run on another range than the annotators' labels."
    scores = dataset.scale.kind == "ordinal" and st.checkbox("Its numbers are scores", help=help)
    judges, warnings = _read(dataset, file, names, labels, scores)
    unknown = judges.answers if isinstance(judges, Unmatched) else []
    if isinstance(judges, list):
        unknown = frequent_unreadable(judges)
    if unknown:
        text.inform("Say which label each of these answers means. Any other is left out.")
        if matched := _match(unknown[:MOST_TO_MATCH], dataset):
            judges, warnings = _read(dataset, file, names, labels | matched, scores)
        elif isinstance(judges, Unmatched):
            return []
    if isinstance(judges, DissensusError):
        raise judges
    for warning in warnings:
        text.warn(warning)
    return judges


@st.cache_resource(
    scope="session",
    max_entries=3,
    show_spinner="Reading its answers…",
    hash_funcs={UploadedFile: lambda file: file.file_id, Dataset: lambda data: data.cache_key},
)
def _read(
    dataset: Dataset,
    file: UploadedFile | None,
    names: list[str] | None,
    labels: dict[str, str],
    scores: bool,
) -> tuple[list[Judge] | DissensusError, list[str]]:
    """The judges or the error, and any warnings."""
    warnings: list[str] = []
    source = Source(file.name, file.getvalue()) if file else None
    try:
        read = read_judges(
            dataset, source, names, labels=labels, scores=scores, warn=warnings.append
        )
        return read, warnings
    except DissensusError as error:
        return error, warnings


def _run_classifier(dataset: Dataset) -> None:
    help = "A text classifier on huggingface.co, or a folder. It is downloaded once."
    if not (name := st.text_input("Classifier", help=help, width=520).strip()):
        return
    _, outputs = _outputs(name)
    text.note("Say which label its answers mean. Match only one to use it as a score.")
    labels = _match(outputs[: 2 * MOST_TO_MATCH], dataset)
    known = _ask_about_judge()
    if st.button("Run and audit", type="primary", icon=":material/play_arrow:"):
        runs = state.workspace().runs
        title = runs.free_name(PurePath(name).name[:60])
        runs.start_classifier(title, view.current(), name, labels=labels, **known)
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


def _ask_about_judge() -> dict[str, Any]:
    """What only the user knows: a judge's `trained_on_items` and its `margin`."""
    trained = st.radio(
        "Was it trained on these posts?",
        list(TRAINED),
        index=2,
        horizontal=True,
        help="A model looks better than it is on posts that it learnt from.",
    )
    people = st.radio(
        "Whom would it replace?",
        list(MARGINS),
        horizontal=True,
        help="The dearer people's time is, the further a model may trail them and still pass.",
    )
    return {"trained_on_items": TRAINED[trained], "margin": MARGINS[people]}
