"""The page's first sentence: whether the chosen run is fit to use."""

from collections.abc import Mapping

from dissensus.evaluation.comparison import Results
from dissensus.evaluation.fitness import Fitness, fitness_beside_baseline
from dissensus.findings.fitness import fitness_finding, fitness_note
from dissensus.workspace.run import Run
from pages.widgets import cached, text
from pages.widgets.show import choose_labels

Flagged = tuple[str, ...] | None


def choose_flagged(run: Run) -> Flagged:
    """On a scale without a positive label, which labels the run should find."""
    scale = run.card().scale
    if scale.positive:
        return None
    help = "Without any, the run is judged on how often it predicts the majority label."
    return choose_labels("Labels to find", scale, help=help, width=420)


def headline(run: str, fitness: Mapping[str, Fitness], results: Results) -> None:
    """What the run finds, what it gets wrong and what it is good for, with the small print."""
    text.finding(fitness_finding(run, fitness[run], results.held_out))
    text.note(fitness_note(fitness[run], results.held_out))


@cached.cached("Counting what it finds")
def of_runs(runs: list[Run], flagged: Flagged) -> dict[str, Fitness]:
    """That of each run, and of the first one's majority baseline."""
    return fitness_beside_baseline({run.name: cached.results(run) for run in runs}, flagged)
