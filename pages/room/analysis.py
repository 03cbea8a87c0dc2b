"""What a poll takes from the dataset in view: its camps, its posts and a model's votes."""

from collections.abc import Callable
from functools import partial

from dissensus.clustering.cards import ClusterCard
from dissensus.data import Dataset
from dissensus.evaluation.judges import as_held_out, cross_fit
from dissensus.importing.demo.judges import demo_answers
from dissensus.importing.judges import read_judges
from dissensus.review import poll
from dissensus.review.room import RoomResults
from dissensus.workspace.run import Run, main_run
from pages.overview import analysis as overview
from pages.widgets import cached, view

results = cached.cached("Looking for camps")(RoomResults.of)


def camps(dataset: Dataset) -> list[ClusterCard]:
    """Those that Overview finds, if it finds any."""
    if dataset.confidential or not overview.camps(dataset):
        return []
    return _camps(dataset)


@cached.cached("Describing the camps")
def _camps(dataset: Dataset) -> list[ClusterCard]:
    found = overview.camps(dataset)
    return poll.camps_of(dataset, *found, cached.read_annotators(dataset)) if found else []


def usual_posts(dataset: Dataset) -> list[str]:
    """The posts of a poll, until the presenter changes them."""
    return _usual_posts(dataset, bool(camps(dataset)))


@cached.cached("Choosing the posts")
def _usual_posts(dataset: Dataset, has_camps: bool) -> list[str]:
    return poll.choose_posts(dataset, _camps(dataset) if has_camps else [])


def models(dataset: Dataset) -> dict[str, Callable[[], poll.ModelVotes]]:
    """Whatever could vote too, the main run first: the finished runs, and the demo's judges."""
    runs = view.finished_runs()
    runs = [main_run(runs, view.current().run), *runs] if runs else []
    offered = {run.name: partial(_run_votes, run) for run in runs}
    judges = [name for name in demo_answers(dataset) if name not in offered]
    return {**offered, **{name: partial(_judge_votes, view.stored(), name) for name in judges}}


def _run_votes(run: Run) -> poll.ModelVotes:
    return poll.ModelVotes.of(run.name, cached.results(run).held_out)


@cached.cached("Reading its answers")
def _judge_votes(dataset: Dataset, name: str) -> poll.ModelVotes:
    [judge] = read_judges(dataset, names=[name])
    return poll.ModelVotes.of(name, as_held_out(cross_fit(judge, dataset)))
