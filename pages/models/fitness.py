"""The page's first sentence: whether the chosen run is fit to use."""

from functools import partial

import streamlit as st

from dissensus.data.wording import count
from dissensus.evaluation.fitness import Fitness, fitness_beside_baseline, measure_fitness
from dissensus.evaluation.held_out import HeldOut
from dissensus.evaluation.mistakes import find_mistakes
from dissensus.findings.fitness import fitness_finding
from dissensus.workspace.run import Run
from pages.widgets import cached, items, text, verdicts
from pages.widgets.items import Items
from pages.widgets.show import choose_labels

Flagged = tuple[str, ...] | None
FOR_REVIEW = ("acting alone", "ordering a queue", "suggesting labels")


def choose_flagged(run: Run) -> Flagged:
    """On a scale without a positive label, which labels the run should find."""
    scale = run.card().scale
    if scale.positive:
        return None
    help = "Without any, the run is judged on how often it predicts the majority label."
    return choose_labels("Labels to find", scale, help=help, width=420)


def headline(run: str, fitness: Fitness, held_out: HeldOut, key: str = "own") -> None:
    """What the run finds, what it gets wrong and what it is good for, with the posts.

    Args:
        key: where it stands: first on the page ("own"), under an audit ("judge"), or under the
            choice of another dataset ("other").
    """
    finding = fitness_finding(run, fitness, held_out)
    if key == "own":
        verdicts.lead(finding)
    else:
        text.finding(finding)
    mistakes = find_mistakes(held_out, fitness.flagged)
    lists = {"that it gets wrong": mistakes.wrong}
    if fitness.flagged:
        lists = {"that it misses": mistakes.missed, "that it flags wrongly": mistakes.wrong_flags}
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        for which, posts in lists.items():
            if len(posts):
                title = f'The model "{run}": the test posts {which}.'
                found = partial(Items, title, held_out.dataset, posts.index, more=posts)
                items.button(f"The {count(len(posts), 'post')} {which}", found, f"{key}:{which}")
        if key != "other" and fitness.use in FOR_REVIEW:
            text.link("review", "Start a review queue")


@cached.cached("Counting what it finds")
def of_run(run: Run, flagged: Flagged) -> Fitness:
    """One run's fitness, which doesn't wait for the other runs."""
    return measure_fitness(cached.results(run).repeats, flagged)


@cached.cached("Counting what each run finds")
def of_runs(runs: list[Run], flagged: Flagged) -> dict[str, Fitness]:
    """The fitness of each run, and of their one majority baseline."""
    return fitness_beside_baseline(cached.shared_results(runs), flagged)
