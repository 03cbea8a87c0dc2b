"""The tasks of one dataset, side by side."""

from dataclasses import replace

import streamlit as st

from dissensus.agreement.kappa import Rules
from dissensus.agreement.summary import compare_tasks
from dissensus.figures.kappa_histogram import MOST_ROWS, kappa_by_task
from dissensus.selection import Selection
from pages.widgets import cached, state, text
from pages.widgets.show import chart, percent, table


def show(rules: Rules, selection: Selection) -> None:
    """A kappa histogram for each chosen task, on one axis."""
    names = state.task_names()
    chosen = st.multiselect("Tasks", names, names[:6], max_selections=MOST_ROWS)
    results = {}
    for name in chosen:
        with text.errors_as_messages():
            task = state.dataset(name)
            task = selection.within(task).apply(task)
            ties = rules.ties if task.scale.kind == "binary" else "drop"
            results[name] = cached.measure_agreement(task, **vars(replace(rules, ties=ties)))
    if with_kappas := {name: result.kappa for name, result in results.items() if len(result.kappa)}:
        chart(kappa_by_task(with_kappas), "kappa-by-task")
    if results:
        table(compare_tasks(results), "tasks", {"raw_agreement": percent("Raw agreement")})
