"""The library's slower calls, remembered by the content of the dataset."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

import streamlit as st

from dissensus.agreement import annotators, kappa
from dissensus.clustering.clusters import SavedClustering
from dissensus.data import Dataset, View
from dissensus.evaluation.comparison import Comparison, Results, on_common_items
from dissensus.findings import health
from dissensus.workspace.clusterings import ClusterJob
from dissensus.workspace.judge_run import JudgeRun
from dissensus.workspace.queue import Queue
from dissensus.workspace.run import Run, comparable, compare_runs

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Stored = TypeVar("Stored", bound=Run | Queue)


POSTS_REMEMBERED = 500


def _run_key(run: Run) -> tuple[str, str]:
    return str(run.folder), run.spec.created


def cached(
    doing: str, most: int = 32
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Share a function's results between visitors, with a spinner while it works."""
    return st.cache_resource(
        max_entries=most,
        show_spinner=f"{doing}…",
        hash_funcs={
            Dataset: lambda dataset: dataset.cache_key,
            Run: _run_key,
            JudgeRun: _run_key,  # Streamlit looks up the exact type
            Queue: lambda queue: queue.id,
            ClusterJob: lambda job: str(job.folder),
            SavedClustering: repr,
            View: lambda view: repr([view.selection, view.ties]),
        },
    )


measure_agreement = cached("Measuring agreement")(kappa.measure_agreement)
read_annotators = cached("Reading each annotator")(annotators.read_annotators)
check_health = cached("Checking the data")(health.check_health)


@cached("Opening")
def opened(stored: Stored) -> Stored:
    """One object for a run or a queue, so that its files and model are loaded once for everyone."""
    return stored


@cached("Opening the run")
def results(run: Run) -> Results:
    return opened(run).results()


@cached("Comparing the runs")
def comparison(runs: list[Run]) -> Comparison:
    return compare_runs([opened(run) for run in runs])


@cached("Finding the runs to compare")
def names_like(run: Run, runs: list[Run]) -> list[str]:
    return [each.name for each in comparable(opened(run), [opened(each) for each in runs])]


@cached("Finding the posts in common")
def shared_results(runs: list[Run]) -> dict[str, Results]:
    return on_common_items({run.name: results(run) for run in runs})
