"""The library's slower calls, remembered by the content of the dataset."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

import streamlit as st

from dissensus.agreement import health, readings, summary
from dissensus.clustering.saved import SavedClustering
from dissensus.dataset import Dataset
from dissensus.evaluation.comparison import f1_gain_interval
from dissensus.selection import Selection
from dissensus.workspace.run import Run

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def cached(doing: str) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Share a function's results between visitors, with a spinner while it works."""
    return st.cache_resource(
        max_entries=32,
        show_spinner=f"{doing}…",
        hash_funcs={
            Dataset: lambda dataset: dataset.fingerprint,
            Run: lambda run: (str(run.folder), run.spec.created),
            SavedClustering: repr,
            Selection: repr,
        },
    )


measure_agreement = cached("Measuring agreement")(summary.measure_agreement)
read_annotators = cached("Reading each annotator")(readings.read_annotators)
check_health = cached("Checking the data")(health.check_health)
held_out = cached("Opening the run")(Run.held_out)


@cached("Comparing the runs")
def f1_gain(run: Run, baseline: Run) -> tuple[float, float]:
    return f1_gain_interval(held_out(run), held_out(baseline))
