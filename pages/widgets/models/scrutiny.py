"""A closer look at one run's held-out predictions."""

import streamlit as st

from dissensus.evaluation import service
from dissensus.evaluation.baselines import MAJORITY
from dissensus.evaluation.calibration import calibration, calibration_finding
from dissensus.evaluation.differences import difference_finding, differing_items
from dissensus.evaluation.uncertainty import uncertainty_finding
from dissensus.figures.calibration import reliability_curve
from dissensus.figures.intervals import interval_dots
from dissensus.figures.style import group_colours
from dissensus.figures.uncertainty import correlation_grid, outcome_violins
from dissensus.workspace.run import Run
from pages.widgets import cached, state, text
from pages.widgets.show import chart, percent, pick_row, table

MOST_GROUPS = 20
_uncertainties = cached.cached("Comparing the measures")(Run.uncertainties)


def served(run: Run) -> None:
    """Scores for each group and each annotator."""
    results, dataset = cached.results(run), state.with_saved_clusterings(state.dataset())
    held_out = results.held_out
    if held_out.dataset.annotations.empty:
        text.inform("These items have only aggregated labels, so no annotator can be scored.")
        return
    if trait := state.choose_trait("Groups by", dataset):
        groups = service.group_scores(held_out, results.baseline, dataset.groups(trait))
        text.say(service.group_finding(groups, derived=trait in dataset.derived))
        shown = groups.groups.nlargest(MOST_GROUPS, "annotators").sort_index()
        colours = list(map(group_colours(shown.index).__getitem__, shown.index))
        title = "An annotator's error, with a 95% interval"
        chart(interval_dots(shown, "error", title, colours=colours), "groups")
        table(groups.groups, "group-scores")
    people = service.annotator_scores(held_out, results.baseline)
    text.say(f"{service.annotator_finding(people)} Pick a row to read what it got wrong.")
    left, right = st.columns(2, gap="medium")
    with left:
        annotator = pick_row(people, "annotator-scores", height=320)
    with right:
        table(service.mistakes(held_out, annotator), "mistakes", height=320)


def calibrated(run: Run) -> None:
    """Whether its probabilities can be taken at their word."""
    result = calibration(cached.results(run).held_out)
    text.say(calibration_finding(result))
    left, right = st.columns(2, gap="large")
    with left:
        chart(reliability_curve(result), "calibration")
    with right:
        shares = {name: percent(name.title()) for name in result.bins if name != "labels"}
        table(result.bins, "calibration", shares)


def uncertain(run: Run) -> None:
    """Its uncertainty beside the usual measures."""
    result = _uncertainties(run)
    text.say(uncertainty_finding(result, run.spec.settings, run.spec.splitting.fits_a_repeat))
    left, right = st.columns([2, 3], gap="large")
    with left:
        title = "Correlation with real disagreement"
        chart(interval_dots(result.measures, "r", title, line_at=0), "measures")
    with right:
        chart(correlation_grid(result), "correlations")
    where = "every layer" if run.spec.settings.fine_tune else "the encoder's output only"
    text.note(
        "Expected variance is from the voters' probabilities, and predicted variance from their "
        f"likeliest labels. Softmax and dropout (in {where}) are of the majority classifier; the "
        "regressor learns disagreement directly. Only the first repeat is used."
    )
    measure = st.selectbox("By outcome", list(result.items.drop(columns="outcome")), width=280)
    chart(outcome_violins(result, measure), "violins")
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
    text.say(difference_finding(items, len(theirs.dataset.items), run.name, name))
    if len(items):
        sides = {"first": "This run", "second": "The other", "majority": "Actual majority"}
        table(items, "differing-items", {k: st.column_config.Column(t) for k, t in sides.items()})
