"""A closer look at one run: its held-out predictions, and how it was trained."""

import tempfile
from functools import partial
from pathlib import Path

import streamlit as st

from dissensus.data import Dataset
from dissensus.data.dataset import ANONYMOUS
from dissensus.data.traits import with_missing
from dissensus.data.wording import count
from dissensus.evaluation import groups
from dissensus.evaluation.calibration import calibration
from dissensus.evaluation.comparison import differing_items, strongest_baseline
from dissensus.evaluation.held_out import HeldOut
from dissensus.evaluation.mistakes import mispredicted
from dissensus.figures import models as figures
from dissensus.figures.bars import interval_dots
from dissensus.figures.style import group_colours, literal
from dissensus.findings import models as findings
from dissensus.findings.audit import SERVED_NOTE
from dissensus.findings.record import paragraph
from dissensus.models.baselines import MAJORITY
from dissensus.workspace.home import folder_name
from dissensus.workspace.run import Run
from dissensus.workspace.workspace import Workspace
from pages.widgets import cached, deleting, items, state, text, view
from pages.widgets.items import Items
from pages.widgets.show import chart, file_button, percent, pick_row, table

MOST_GROUPS = 20
_uncertainties = cached.cached("Comparing the measures")(Run.uncertainties)
EXPORT_HELP = "One file with the model and its dataset: the texts, labels and annotators' traits."


def served(run: Run, alike: list[Run]) -> None:
    """Scores for each group and each annotator, and the posts on which they were mispredicted."""
    held_out, dataset = cached.results(run).held_out, view.dataset(run.spec.view)
    if held_out.dataset.anonymous:
        text.inform(ANONYMOUS)
        return
    if held_out.dataset.annotations.empty:
        text.inform("These items have only aggregated labels, so no annotator can be scored.")
        return

    def errors_for(who: str, annotators: list[str]) -> Items:
        posts = mispredicted(held_out, annotators)
        title = f'The test posts on which "{run.name}" is wrong about {who}.'
        return Items(title, dataset, posts.index, annotators, posts)

    f1, f1_tables = groups.AT_F1_THRESHOLDS, {}
    if trait := state.choose_trait("Groups by", dataset):
        members = with_missing(dataset.groups(trait))

        def errors_of(group: str) -> Items:
            who = f'annotators whose "{trait}" is "{group}"'
            return errors_for(who, list(members.index[members == group]))

        performance = _performance(run, alike, dataset)[trait]
        text.say(findings.worst_served_finding(performance, dataset.scale))
        if run.spec.judge:
            text.note(SERVED_NOTE)
        shown = performance.groups.nlargest(MOST_GROUPS, "annotators").sort_index()
        colours = list(map(group_colours(shown.index).__getitem__, shown.index))
        title = f'Error for an annotator, by "{literal(trait)}". Click a dot for the posts'
        dots = interval_dots(shown, "error", title, colours=colours)
        items.chart(dots, "groups", lambda point: errors_of(shown.index[round(point["y"])]))
        group = pick_row(performance.groups.drop(columns=f1), "group-scores")
        label = f'Its errors for annotators whose "{trait}" is "{group}"'
        items.button(label, partial(errors_of, group), "group-errors")
        f1_tables["group-f1"] = performance.groups
    people = groups.annotator_scores(held_out, _baseline(run, alike))
    text.say(findings.annotator_finding(people, dataset.scale))
    annotator = pick_row(people.drop(columns=f1), "annotator-scores", height=320)
    theirs = partial(errors_for, f'"{annotator}"', [annotator])
    items.button(f'Its errors for "{annotator}"', theirs, "annotator-errors")
    if not dataset.scale.is_long:
        with st.expander(findings.F1_HEADING):
            text.note(findings.f1_note(dataset.scale))
            for name, scores in (f1_tables | {"annotator-f1": people}).items():
                table(scores[["labels", *f1]], name)


def _baseline(run: Run, alike: list[Run]) -> HeldOut | None:
    if run.spec.judge:
        return None
    return strongest_baseline({each.name: cached.results(each) for each in alike}).baseline


@cached.cached("Scoring each group")
def _performance(
    run: Run, alike: list[Run], dataset: Dataset
) -> dict[str, groups.GroupPerformance]:
    return groups.performance_by_trait(cached.results(run).held_out, _baseline(run, alike), dataset)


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
    if run.spec.judge:
        text.inform("Its audit says whether its confidence follows people's disagreement.")
        return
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
    shared = cached.shared_results(alike)
    results = shared[run.name]
    others = {name: each.held_out for name, each in shared.items() if name != run.name}
    if baseline := strongest_baseline(shared).baseline:
        others[MAJORITY] = baseline
    if not others:
        text.inform("There is no other run to set it against. Train a model, or audit another.")
        return
    name = st.selectbox("Against", list(others), width=320)
    posts = differing_items(results.held_out, theirs := others[name])
    text.say(findings.difference_finding(posts, theirs.dataset, run.name, name))
    if len(posts):
        title = f'The test posts on which "{run.name}" (this run) and "{name}" differ.'
        sides = posts[["first", "second"]].set_axis(["this_run", "the_other"], axis=1)
        found = partial(Items, title, results.held_out.dataset, posts.index, more=sides)
        items.button(f"The {count(len(posts), 'post')} on which they differ", found, "differing")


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
        text.link("review", "Review posts with it")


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
    policies = count(len(state.workspace().policies.all(run)), "saved policy", "saved policies")
    what_goes = (
        f'This deletes the model "{run.name}", its results and its {policies}. Its review queues '
        "keep their predictions and decisions, but can no longer explain a post."
    )
    if deleting.confirmed("Delete run", what_goes, run.id):
        state.workspace().runs.delete(run.name)
        st.rerun()


def _exported(workspace: Workspace, run: Run) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        workspace.runs.export(run.name, Path(folder) / "run")
        return (Path(folder) / "run").read_bytes()
