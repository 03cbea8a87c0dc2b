"""Finished runs side by side."""

import streamlit as st

from dissensus.evaluation.comparison import comparison_finding, contenders
from dissensus.evaluation.metrics import HEADLINE, THRESHOLD_NOTE
from dissensus.figures.scores import score_bars
from dissensus.workspace.run import Run, score_table
from pages.widgets import cached, text
from pages.widgets.show import chart, table


def show(runs: list[Run]) -> None:
    """The scores of the runs that were tested on the same items as the newest."""
    newest = runs[-1].spec
    alike = [run for run in runs if run.spec.split_seed == newest.split_seed]
    scores = score_table(alike)
    pair = [run for name in contenders(scores) for run in alike if run.name == name]
    text.finding(comparison_finding(scores, cached.f1_gain(*pair) if len(pair) == 2 else None))
    metric = st.segmented_control(
        "Score",
        list(HEADLINE),
        default="individual_f1",
        required=True,
        format_func=lambda key: HEADLINE[key].title,
        label_visibility="collapsed",
    )
    text.note(f"{HEADLINE[metric].meaning} Held out: {newest.held_out}.")
    if scores[metric].notna().any():
        chart(score_bars(scores, metric), "scores")
    else:
        text.inform("The held-out items vary too little to define this score.")
    columns = {
        key: st.column_config.NumberColumn(about.title, help=about.meaning, format="%.3f")
        for key, about in HEADLINE.items()
    }
    macro = {
        "individual_macro_f1": st.column_config.NumberColumn("Individual macro-F1", format="%.3f"),
        "majority_macro_f1": st.column_config.NumberColumn("Majority macro-F1", format="%.3f"),
    }
    table(scores, "scores", columns | macro, column_order=["run", *columns, *macro])
    floor = scores["flag_everything_f1"].dropna()
    flag_all = f" Flagging every post would score {floor.iloc[0]:.3f}." if len(floor) else ""
    text.note(THRESHOLD_NOTE + flag_all)
    if left_out := len(runs) - len(alike):
        text.note(f"Runs tested on other items, and so not compared here: {left_out}.")
