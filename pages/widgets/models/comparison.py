"""Finished runs beside the baselines."""

import streamlit as st

from dissensus.evaluation.baselines import BASELINES_NOTE
from dissensus.evaluation.comparison import Comparison, best_of, comparison_finding
from dissensus.evaluation.metrics import HEADLINE, f1_note
from dissensus.figures.scores import baseline_gaps, score_bars
from dissensus.wording import count, quoted
from pages.widgets import text
from pages.widgets.show import chart, table

MACRO = {"individual_macro_f1": "Individual macro-F1", "majority_macro_f1": "Majority macro-F1"}


def show(comparison: Comparison, held_out: str, name: str = "scores") -> None:
    """One score as bars and as differences, then every score as a table."""
    scores = comparison.scores
    defined = [key for key in HEADLINE if scores[key].notna().any()]
    defined.sort(key=comparison.main_metric.__ne__)
    if not defined:
        text.inform("The held-out items vary too little to define any score.")
        return
    metric = st.segmented_control(
        "Score",
        defined,
        default=defined[0],
        required=True,
        format_func=lambda key: HEADLINE[key].title,
        label_visibility="collapsed",
        key=f"{name}:metric",
    )
    fits = f" Mean and SD of {count(comparison.fits, 'fit')}." if comparison.fits > 1 else ""
    text.note(f"{HEADLINE[metric].meaning} Held out: {held_out}.{fits}")
    if metric != defined[0]:
        text.say(comparison_finding(comparison, metric))
    bars, gaps = st.columns(2, gap="large")
    with bars:
        chart(score_bars(comparison, metric), name)
    with gaps:
        _differences(comparison, metric, name)

    titles = {key: about.title for key, about in HEADLINE.items()}
    titles |= MACRO if comparison.scale.positive else {}
    columns = {k: st.column_config.NumberColumn(t, format="%.3f") for k, t in titles.items()}
    whole = scores.join(comparison.sd[list(titles)], suffixes=("", "_sd")) if fits else scores
    wide = {"run": st.column_config.TextColumn("Run", width=260)}
    table(whole, name, columns | wide, column_order=["run", *columns])
    floor = scores["flag_everything_f1"].dropna()
    flag_all = f" Flagging every post would score {floor.iloc[0]:.3f}." if len(floor) else ""
    text.note(f"{BASELINES_NOTE} {f1_note(comparison.scale)}{flag_all}")
    with st.expander("Every difference, with its interval"):
        table(comparison.differences, f"{name}-differences")


def _differences(comparison: Comparison, metric: str, name: str) -> None:
    if figure := baseline_gaps(comparison, metric):
        chart(figure, f"{name}-gaps")
        baseline = best_of(comparison, metric, baseline=True)
        text.note(f"95% intervals against {quoted([baseline])}. A grey one may be noise.")
