"""The library's slower calls, remembered by the content of the dataset."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

import streamlit as st

from dissensus.agreement import health, readings, summary
from dissensus.clustering.saved import SavedClustering
from dissensus.dataset import Dataset
from dissensus.evaluation.comparison import Comparison
from dissensus.evaluation.results import compare_results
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
results = cached("Opening the run")(Run.results)


@cached("Comparing the runs")
def comparison(runs: list[Run]) -> Comparison:
    return compare_results({run.name: results(run) for run in runs})


@cached("Loading the model")
def opened(run: Run) -> Run:
    """One object for a run, so that its model is loaded once for everyone."""
    return run
