"""Finished runs beside the baselines, on their own held-out items or on another dataset."""

from collections.abc import Mapping

import streamlit as st

from dissensus.data import Dataset
from dissensus.data.wording import quoted
from dissensus.evaluation.comparison import Comparison, Results, best_of, compare_results
from dissensus.evaluation.fitness import Fitness, Use, fitness_beside_baseline
from dissensus.evaluation.held_out import HeldOut
from dissensus.evaluation.metrics import HEADLINE
from dissensus.evaluation.other_data import nearest_points, suggested_labels
from dissensus.figures.models import baseline_gaps, score_bars
from dissensus.findings import models as findings
from dissensus.findings.fitness import fitness_note, fitness_table
from dissensus.findings.record import paragraph
from dissensus.workspace.run import Run
from pages.models.fitness import Flagged, headline, of_run, of_runs
from pages.widgets import cached, state, text, view
from pages.widgets.show import chart, choose_one, table

MACRO = {"individual_macro_f1": "Individual macro-F1", "majority_macro_f1": "Majority macro-F1"}


def show_runs(run: Run, alike: list[Run], flagged: Flagged) -> None:
    """The runs that were tested on the same posts. The sentences are about the chosen one."""
    fitness = of_runs(alike, flagged)
    if run.spec.judge:  # its audit has the page's first sentence
        headline(run.name, of_run(run, flagged), cached.results(run).held_out, "judge")
    shared = cached.shared_results(alike)[run.name].held_out
    if (posts := len(shared.dataset.items)) < len(cached.results(run).held_out.dataset.items):
        text.inform(f"From here on, only the {posts:,} posts that every model answered count.")
    _counts(run.name, fitness, shared, "scores")
    _compare(run.name, cached.comparison(alike), fitness, run.spec.held_out, "scores")


def _counts(run: str, fitness: Mapping[str, Fitness], held_out: HeldOut, name: str) -> None:
    table(fitness_table(fitness), f"{name}-fitness", verbatim=True)
    text.note(paragraph(f"About {quoted([run])}:", fitness_note(fitness[run], held_out)))


def _compare(
    run: str, comparison: Comparison, fitness: Mapping[str, Fitness], held_out: str, name: str
) -> None:
    """The default predictions beside the baselines', then F1 folded away."""
    baselines, use = findings.baselines_note(comparison), fitness[run].use
    text.note(paragraph(findings.held_out_finding(comparison, held_out), baselines))
    if comparison.default_scores:
        _scores(comparison, comparison.default_scores, run, use, name)
    if comparison.scale.is_long:
        text.note(findings.f1_note(comparison.scale))
    elif comparison.f1_scores:
        with st.expander(findings.F1_HEADING, expanded=not comparison.default_scores):
            floor = findings.flag_everything_finding(comparison)
            text.note(paragraph(findings.f1_note(comparison.scale), floor))
            _scores(comparison, comparison.f1_scores, run, use, f"{name}-f1")


def _scores(comparison: Comparison, metrics: list[str], run: str, use: Use, name: str) -> None:
    """One of these scores as bars and as differences, then all of them as a table."""
    metric = choose_one(
        "Score",
        metrics,
        format_func=lambda key: HEADLINE[key].title,
        label_visibility="collapsed",
        key=f"{name}:metric",
    )
    text.say(findings.comparison_finding(comparison, metric, run=run, use=use))
    text.note(HEADLINE[metric].meaning)
    bars, gaps = st.columns(2, gap="large")
    with bars:
        chart(score_bars(comparison, metric), name)
    with gaps:
        if figure := baseline_gaps(comparison, metric):
            chart(figure, f"{name}-gaps")
            baseline = best_of(comparison, metric, baseline=True)
            text.note(f"Likely ranges (95%) against {quoted([baseline])}. Grey may be chance.")

    titles = {key: HEADLINE[key].title for key in metrics}
    if comparison.scale.positive:
        titles |= {k: title for k, title in MACRO.items() if k.replace("_macro", "") in titles}
    columns = {k: st.column_config.NumberColumn(t, format="%.3f") for k, t in titles.items()}
    scores = comparison.scores[list(titles)]
    if metrics == comparison.f1_scores:  # for the download
        scores = comparison.scores.filter(regex="f1|precision|recall")
    scores = scores.join(comparison.scores[["items", "annotations"]])
    if comparison.fits > 1:
        scores = scores.join(comparison.sd[list(titles)].add_suffix("_sd"))
    wide = {"run": st.column_config.TextColumn("Run", width=260)}
    table(scores, name, columns | wide, column_order=["run", *columns])
    with st.expander("Every difference, with its interval"):
        gaps = comparison.differences
        table(gaps[gaps["metric"].isin(metrics)], f"{name}-differences")


def show_on_other_data(run: Run, flagged: Flagged) -> None:
    """The choice of dataset and labels, then the comparison there."""
    if run.spec.judge:
        text.inform(
            "To test an outside judge on another dataset, open that one and audit it there."
        )
        return
    datasets = state.workspace().datasets
    names = [name for name in datasets.names() if name != view.current().dataset]
    row = st.container(horizontal=True)
    name = row.selectbox("Test on", names, index=None, placeholder="Another dataset", width=320)
    if name is None:
        text.note("Any imported dataset with texts will do, even one with only aggregated labels.")
        return
    tasks = datasets.info(name).task_names
    task = row.selectbox("Its task", tasks, width=240) if len(tasks) > 1 else None
    dataset = datasets.load(name, task)
    if not dataset.simulated:
        view.replace_badge(f'A model that learnt from a simulation, tested on "{name}"')
    labels = _match_labels(run, dataset)
    note = findings.shared_ids_note(dataset, run.cards())
    new = bool(note) and st.checkbox("Its annotators are other people", help=note)
    asked = run.name, dataset.fingerprint, labels, new
    if st.button("Test", type="primary", disabled=None in labels.values()):
        st.session_state["tested"] = asked
    if st.session_state.get("tested") == asked:
        mapping = {theirs: str(ours) for theirs, ours in labels.items()}
        results, compared = _tested(run, dataset, mapping, new)
        fitness = fitness_beside_baseline({run.name: results}, flagged)
        headline(run.name, fitness[run.name], results.held_out, "other")
        _counts(run.name, fitness, results.held_out, "other")
        how = f'the posts of "{name}" that it was not trained on'
        _compare(run.name, compared, fitness, how, "other")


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
def _tested(
    run: Run, dataset: Dataset, labels: dict[str, str], new: bool
) -> tuple[Results, Comparison]:
    results = run.results_on(dataset, labels, new)
    return results, compare_results({run.name: results})
