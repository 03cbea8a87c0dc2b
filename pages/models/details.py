"""A closer look at one run: its held-out predictions, and how it was trained."""

import tempfile
from functools import partial
from pathlib import Path

import streamlit as st

from dissensus.data import Dataset
from dissensus.data.dataset import ANONYMOUS
from dissensus.evaluation import groups
from dissensus.evaluation.calibration import calibration
from dissensus.evaluation.comparison import differing_items
from dissensus.figures import models as figures
from dissensus.figures.bars import interval_dots
from dissensus.figures.style import group_colours
from dissensus.findings import models as findings
from dissensus.findings.record import paragraph
from dissensus.models.baselines import MAJORITY
from dissensus.workspace.home import folder_name
from dissensus.workspace.run import Run
from dissensus.workspace.workspace import Workspace
from pages.widgets import cached, state, text, view
from pages.widgets.show import chart, file_button, percent, pick_row, table

MOST_GROUPS = 20
_uncertainties = cached.cached("Comparing the measures")(Run.uncertainties)
EXPORT_HELP = "One file with the model and its dataset: the texts, labels and annotators' traits."


def served(run: Run) -> None:
    """Scores for each group and each annotator."""
    results, dataset = cached.results(run), view.dataset(run.spec.view)
    held_out = results.held_out
    if held_out.dataset.anonymous:
        text.inform(ANONYMOUS)
        return
    if held_out.dataset.annotations.empty:
        text.inform("These items have only aggregated labels, so no annotator can be scored.")
        return
    f1, f1_tables = groups.AT_F1_THRESHOLDS, {}
    if trait := state.choose_trait("Groups by", dataset):
        performance = _performance(run, dataset)[trait]
        text.say(findings.worst_served_finding(performance))
        shown = performance.groups.nlargest(MOST_GROUPS, "annotators").sort_index()
        colours = list(map(group_colours(shown.index).__getitem__, shown.index))
        title = "An annotator's error, with a 95% interval"
        chart(interval_dots(shown, "error", title, colours=colours), "groups")
        table(performance.groups.drop(columns=f1), "group-scores")
        f1_tables["group-f1"] = performance.groups
    people = groups.annotator_scores(held_out, results.baseline)
    text.say(f"{findings.annotator_finding(people)} Pick a row to read what it got wrong.")
    left, right = st.columns(2, gap="medium")
    with left:
        annotator = pick_row(people.drop(columns=f1), "annotator-scores", height=320)
    with right:
        table(groups.mistakes(held_out, annotator), "mistakes", height=320)
    if not dataset.scale.is_long:
        with st.expander(findings.F1_HEADING):
            text.note(findings.f1_note(dataset.scale))
            for name, scores in (f1_tables | {"annotator-f1": people}).items():
                table(scores[["labels", *f1]], name)


@cached.cached("Scoring each group")
def _performance(run: Run, dataset: Dataset) -> dict[str, groups.GroupPerformance]:
    results = cached.results(run)
    return groups.performance_by_trait(results.held_out, results.baseline, dataset)


def calibrated(run: Run) -> None:
    """Whether its probabilities can be taken at their word."""
    result = calibration(cached.results(run).held_out)
    text.say(findings.calibration_finding(result))
    left, right = st.columns(2, gap="large")
    with left:
        chart(figures.reliability_curve(result), "calibration")
    with right:
        shares = {name: percent(name.title()) for name in result.bins if name != "labels"}
        table(result.bins, "calibration", shares)


def uncertain(run: Run) -> None:
    """Its uncertainty beside the usual measures."""
    result, spec = _uncertainties(run), run.spec
    text.say(findings.uncertainty_finding(result, spec.settings, spec.splitting.fits_a_repeat))
    left, right = st.columns([2, 3], gap="large")
    with left:
        title = "Correlation with real disagreement"
        chart(interval_dots(result.measures, "r", title, line_at=0), "measures")
    with right:
        chart(figures.correlation_grid(result), "correlations")
    where = "every layer" if run.spec.settings.fine_tune else "the encoder's output only"
    text.note(
        "Expected variance is from the voters' probabilities, and predicted variance from their "
        f"likeliest labels. Softmax and dropout (in {where}) are of the majority classifier; the "
        "regressor learns disagreement directly. Only the first repeat is used."
    )
    measure = st.selectbox("By outcome", list(result.items.drop(columns="outcome")), width=280)
    chart(figures.outcome_violins(result, measure), "violins")
    with st.expander("Every post's uncertainty"):
        texts = cached.results(run).held_out.dataset.items[["text"]]
        table(result.items.join(texts), "uncertainty")


def differences(run: Run, alike: list[Run]) -> None:
    """The posts on which it and another run predict differently."""
    others = {other.name: other for other in alike if other.name != run.name}
    name = st.selectbox("Against", [*others, MAJORITY], width=320)
    results = cached.results(run)
    theirs = cached.results(others[name]).held_out if name in others else results.baseline
    items = differing_items(results.held_out, theirs)
    text.say(findings.difference_finding(items, theirs.dataset, run.name, name))
    if len(items):
        sides = {"first": "This run", "second": "The other", "majority": "Actual majority"}
        table(items, "differing-items", {k: st.column_config.Column(t) for k, t in sides.items()})


def about(run: Run) -> None:
    """Its card, its loss curves, and what can be done with it."""
    cards, workspace = run.cards(), state.workspace()
    started = f"Started on {run.spec.created[:10]}."
    which = findings.new_posts_note(run.spec.splitting)
    text.say(paragraph(findings.training_finding(*cards), started, which))
    if curves := figures.curves_of(cards):
        chart(figures.loss_curves(curves), "loss")
        each = "Each model has a pair of lines, and" if len(curves) > 1 else "It"
        text.note(f"{each} keeps the epoch with the least validation loss.")
    with st.container(horizontal=True, vertical_alignment="center"):
        file = f"{folder_name(run.name).split('_')[0] or 'run'}.dissensus"
        content = partial(_exported, workspace, run)
        file_button("Export run", content, file, "run", mime="application/zip", help=EXPORT_HELP)
        if not workspace.runs.is_shared(run.name):
            _deleter(run)
        text.link("review", "Review its uncertain posts")


def loader() -> None:
    """Takes an exported run, and turns to it."""
    with st.expander("Load a run from another machine"), text.errors_as_messages():
        loads = st.session_state.setdefault("loads", 0)
        if file := st.file_uploader("An exported run", key=f"run-file:{loads}"):
            with st.spinner("Checking the file…"):
                run = state.workspace().runs.load(file)
            st.session_state["loads"] += 1
            view.turn_to(run.spec.view)
            st.rerun()


def _deleter(run: Run) -> None:
    with st.popover("Delete run", icon=":material/delete:", key=f"deleting:{run.folder.name}"):
        if st.button("Delete for good", f"delete:{run.id}", type="primary"):
            state.workspace().runs.delete(run.name)
            st.rerun()


def _exported(workspace: Workspace, run: Run) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        workspace.runs.export(run.name, Path(folder) / "run")
        return (Path(folder) / "run").read_bytes()
