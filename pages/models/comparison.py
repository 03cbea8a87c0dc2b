"""Finished runs beside the baselines, on their own held-out items or on another dataset."""

from collections.abc import Mapping

import streamlit as st

from dissensus.data import Dataset
from dissensus.data.wording import quoted
from dissensus.evaluation.comparison import Comparison, best_of, compare_results
from dissensus.evaluation.metrics import HEADLINE
from dissensus.evaluation.other_data import nearest_points, suggested_labels
from dissensus.figures.models import baseline_gaps, score_bars
from dissensus.findings import models as findings
from dissensus.findings.record import paragraph
from dissensus.workspace.run import Run
from pages.widgets import cached, state, text, view
from pages.widgets.show import chart, choose_one, table

MACRO = {"individual_macro_f1": "Individual macro-F1", "majority_macro_f1": "Majority macro-F1"}


def show(comparison: Comparison, held_out: str, name: str = "scores") -> None:
    """One score as bars and as differences, then every score as a table."""
    scores = comparison.scores
    defined = [key for key in HEADLINE if scores[key].notna().any()]
    defined.sort(key=lambda key: key != comparison.main_metric)
    if not defined:
        text.inform("The held-out items vary too little to define any score.")
        return
    metric = choose_one(
        "Score",
        defined,
        format_func=lambda key: HEADLINE[key].title,
        label_visibility="collapsed",
        key=f"{name}:metric",
    )
    text.note(paragraph(HEADLINE[metric].meaning, findings.held_out_finding(comparison, held_out)))
    if metric != defined[0]:
        text.say(findings.comparison_finding(comparison, metric))
    bars, gaps = st.columns(2, gap="large")
    with bars:
        chart(score_bars(comparison, metric), name)
    with gaps:
        if figure := baseline_gaps(comparison, metric):
            chart(figure, f"{name}-gaps")
            baseline = best_of(comparison, metric, baseline=True)
            text.note(f"95% intervals against {quoted([baseline])}. A grey one may be noise.")

    titles = {key: HEADLINE[key].title for key in comparison.headline}
    if comparison.scale.positive:
        titles |= {k: title for k, title in MACRO.items() if k.replace("_macro", "") in titles}
    columns = {k: st.column_config.NumberColumn(t, format="%.3f") for k, t in titles.items()}
    if comparison.fits > 1:
        scores = scores.join(comparison.sd[list(titles)], suffixes=("", "_sd"))
    wide = {"run": st.column_config.TextColumn("Run", width=260)}
    table(scores, name, columns | wide, column_order=["run", *columns])
    floor = findings.flag_everything_finding(comparison)
    baselines = findings.baselines_note(comparison)
    text.note(paragraph(baselines, findings.f1_note(comparison.scale), floor))
    with st.expander("Every difference, with its interval"):
        table(comparison.differences, f"{name}-differences")


def show_on_other_data(run: Run) -> None:
    """The choice of dataset and labels, then the comparison there."""
    datasets, card = state.workspace().datasets, run.card()
    names = [name for name in datasets.names() if name != view.current().dataset]
    row = st.container(horizontal=True)
    name = row.selectbox("Test on", names, index=None, placeholder="Another dataset", width=320)
    if name is None:
        text.note("Any imported dataset with texts will do, even one with only aggregated labels.")
        return
    tasks = datasets.info(name).task_names
    task = row.selectbox("Its task", tasks, width=240) if len(tasks) > 1 else None
    dataset = datasets.load(name, task)
    labels = _match_labels(run, dataset)
    note = findings.shared_ids_note(dataset, card)
    new = bool(note) and st.checkbox("Its annotators are other people", help=note)
    asked = run.name, dataset.fingerprint, labels, new
    if st.button("Test", type="primary", disabled=None in labels.values()):
        st.session_state["tested"] = asked
    if st.session_state.get("tested") == asked:
        result = _tested(run, dataset, {k: str(label) for k, label in labels.items()}, new)
        text.say(findings.comparison_finding(result))
        show(result, f'the posts of "{name}" that it was not trained on', "other")


def _match_labels(run: Run, dataset: Dataset) -> Mapping[str, str | None]:
    """Which of the run's labels each of the dataset's means."""
    scale = run.card().scale
    if nearest := nearest_points(dataset.scale, scale):
        text.note("Each of its scores counts as the nearest one that the run knows.")
        return nearest
    with st.container(horizontal=True):
        return {
            theirs: st.selectbox(
                text.literal(f'Its "{theirs}" means'),
                scale.labels,
                index=None if guess is None else scale.labels.index(guess),
                key=f"map:{run.folder.name}:{dataset.fingerprint}:{theirs}",
                width=200,
            )
            for theirs, guess in suggested_labels(dataset.scale, scale).items()
        }


@cached.cached("Predicting its posts")
def _tested(run: Run, dataset: Dataset, labels: dict[str, str], new: bool) -> Comparison:
    return compare_results({run.name: run.results_on(dataset, labels, new)})
