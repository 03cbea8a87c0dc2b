"""`dissensus evaluate` and `compare`."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Any

import pandas as pd
from typer import Argument, Option

from dissensus.cli.options import Flag, Json, RunName, Task, Version, split_list, split_pairs
from dissensus.cli.output import (
    print_json,
    print_largest_groups,
    print_table,
    progress_bar,
    records,
    say,
    warn,
)
from dissensus.data import DissensusError, unknown
from dissensus.data.dataset import ANONYMOUS
from dissensus.data.wording import number
from dissensus.evaluation.calibration import calibration
from dissensus.evaluation.comparison import (
    Comparison,
    Results,
    compare_results,
    differing_items,
    on_common_items,
)
from dissensus.evaluation.fitness import Use, fitness_beside_baseline
from dissensus.evaluation.groups import AT_F1_THRESHOLDS, annotator_scores, performance_by_trait
from dissensus.evaluation.metrics import HEADLINE
from dissensus.findings import models as findings
from dissensus.findings.fitness import fitness_finding, fitness_note, fitness_table
from dissensus.findings.record import paragraph
from dissensus.workspace.run import Run, compare_runs
from dissensus.workspace.workspace import Workspace


def evaluate(
    name: RunName,
    on: Annotated[str | None, Option(metavar="DATASET", help="Score on this instead.")] = None,
    labels: Annotated[
        list[str] | None,
        Option(
            "--map", metavar="THEIRS=OURS", help="Read a label of that dataset as one of the run's."
        ),
    ] = None,
    new_annotators: Annotated[
        bool, Option("--new-annotators", help="Equal ids there are other people.")
    ] = False,
    by: Annotated[str | None, Option(metavar="TRAIT", help="Score each group too.")] = None,
    flag: Flag = None,
    task: Task = None,
    version: Version = None,
    json: Json = False,
) -> None:
    """Score a run on its held-out items, or on the texts of a dataset that it hasn't seen."""
    workspace = Workspace()
    run, flagged = workspace.runs.get(name), split_list(flag)
    if on is None:
        if labels or new_annotators or task or version:
            raise DissensusError(
                "--map, --new-annotators, --task and --version describe the dataset of --on."
            )
        show_results(run, by=by, flagged=flagged, json=json)
        return
    dataset = workspace.datasets.load(on, task, version)
    with progress_bar() as progress:
        results = run.results_on(dataset, split_pairs(labels), new_annotators, progress)
    if not new_annotators and (note := findings.shared_ids_note(dataset, run.cards())):
        warn(f"{note} If they aren't, pass --new-annotators.")
    show_results(run, (on, results), by=by, flagged=flagged, json=json)


def compare(
    names: Annotated[list[str], Argument(metavar="RUN…", help="Runs tested on the same items.")],
    json: Json = False,
) -> None:
    """Set runs against each other and the baselines; for two, list where they differ."""
    runs = [Workspace().runs.get(name) for name in dict.fromkeys(names)]
    comparison = compare_runs(runs)
    shared = on_common_items({run.name: run.results() for run in runs})
    fitness = fitness_beside_baseline(shared)
    document = _comparison_json(comparison) | {"simulated": runs[0].spec.simulated}
    document["fitness"] = [{"run": name, **asdict(each)} for name, each in fitness.items()]
    if len(runs) == 2:
        items = differing_items(*(results.held_out for results in shared.values()))
        document["items"] = records(items)
    if json:
        print_json(document)
        return
    first, gaps = runs[0], comparison.differences
    gaps = gaps[gaps["run"] == first.name].set_index("run")
    held_out = shared[first.name].held_out
    headline = fitness_finding(first.name, fitness[first.name], held_out)
    say(headline.on_task(task_to_name(first)))
    say(fitness_note(fitness[first.name], held_out))
    print_table(fitness_table(fitness))
    _print_held_out(comparison, first.spec.held_out, first.spec.simulated)
    if comparison.default_scores:
        _print_scores(comparison, comparison.default_scores)
        print_table(gaps[gaps["metric"].isin(comparison.default_scores)])
    if len(runs) == 2:
        say(findings.difference_finding(items, held_out.dataset, first.name, runs[1].name))
    _print_f1(comparison)
    if comparison.f1_scores:
        print_table(gaps[gaps["metric"].isin(comparison.f1_scores)])


def show_results(
    run: Run,
    other: tuple[str, Results] | None = None,
    *,
    by: str | None = None,
    flagged: Collection[str] | None = None,
    json: bool,
) -> None:
    """Print how a run did, on its own held-out items or on another dataset."""
    results = other[1] if other else run.results()
    held_out, comparison = results.held_out, compare_results({run.name: results})
    simulated = run.spec.simulated or held_out.dataset.simulated
    beside = fitness_beside_baseline({run.name: results}, flagged)
    fitness, calibrated = beside[run.name], calibration(held_out)
    task = None if other else task_to_name(run)
    if other and len(Workspace().datasets.info(other[0]).task_names) > 1:
        task = held_out.dataset.task
    headline = fitness_finding(run.name, fitness, held_out).on_task(task)
    sentences = [findings.calibration_finding(calibrated)]
    document = asdict(results.scores) | _comparison_json(comparison)
    document |= {
        "fitness": asdict(fitness) | {"finding": str(headline)},
        "simulated": simulated,
        "device": run.card().device,
        "sd": comparison.sd.loc[run.name, list(HEADLINE)].to_dict(),
        "calibration": {"error": calibrated.error, "bins": calibrated.bins.to_dict("records")},
        "uncertainty": [],
        "annotators": [],
        "groups": [],
    }
    if len(held_out.answers.actual):
        annotators = annotator_scores(held_out, results.baseline)
        document["annotators"] = records(annotators)
        sentences.append(findings.annotator_finding(annotators, comparison.scale))
    if not other:
        with suppress(DissensusError):  # it takes items with several labels
            document["uncertainty"] = records((doubts := run.uncertainties()).measures)
            sentences.append(findings.uncertainty_finding(doubts, results.settings, results.folds))
    if by:
        pool = held_out.dataset if other else Workspace().runs.dataset_of(run)
        pool.require_annotators()
        if by not in pool.traits:
            raise unknown("trait", by, pool.traits)
        groups = performance_by_trait(held_out, results.baseline, pool)[by]
        document["groups"] = records(groups.groups)
        sentences.append(findings.worst_served_finding(groups, comparison.scale))
    if json:
        print_json(document)
        return
    how = f'the posts of "{other[0]}" that it was not trained on' if other else run.spec.held_out
    say(headline)
    say(fitness_note(fitness, held_out))
    _print_held_out(comparison, how, simulated)
    if run.spec.view.describe():
        say(findings.own_view_note(run.name, run.spec.view, judge=bool(run.spec.judge)))
    if few := findings.few_voters_warning(run.card().voters):
        warn(few)
    print_table(fitness_table(beside))
    if comparison.default_scores:
        _print_scores(comparison, comparison.default_scores, run.name, fitness.use)
    for finding in sentences:
        say(finding)
    if held_out.dataset.anonymous:
        say(ANONYMOUS)
    if by:
        print_largest_groups(groups.groups.drop(columns=AT_F1_THRESHOLDS))
    trained = findings.training_finding(*run.cards())
    say(paragraph(trained, findings.new_posts_note(run.spec.splitting)))
    _print_f1(comparison, run.name, fitness.use)
    if by and comparison.f1_scores:
        print_largest_groups(groups.groups[["annotators", *AT_F1_THRESHOLDS]])


def task_to_name(run: Run) -> str | None:
    """A run's task, if its dataset has several."""
    with suppress(DissensusError):  # a run outlives its dataset
        if len(Workspace().datasets.info(run.spec.dataset, run.spec.version).task_names) > 1:
            return run.spec.task
    return None


def _comparison_json(comparison: Comparison) -> dict[str, Any]:
    return {
        "fits": comparison.fits,
        "comparison": records(comparison.scores[list(HEADLINE)]),
        "differences": comparison.differences.to_dict("records"),
    }


def _print_held_out(comparison: Comparison, how: str, simulated: bool) -> None:
    note = "The labels are simulated." if simulated else None
    say(paragraph(findings.held_out_finding(comparison, how), note))


def _print_f1(comparison: Comparison, run: str | None = None, use: Use | None = None) -> None:
    """F1 is of other predictions than everything else, so it comes last, under a heading."""
    note = findings.f1_note(comparison.scale, findings.F1_COMMAND)
    if comparison.scale.is_long:
        say(note)
    elif comparison.f1_scores:
        say(f"\n{findings.F1_HEADING}:\n{note}")
        _print_scores(comparison, comparison.f1_scores, run, use)


def _print_scores(
    comparison: Comparison, names: list[str], run: str | None = None, use: Use | None = None
) -> None:
    """A sentence on the first of these scores, and a table of them all."""
    say(findings.comparison_finding(comparison, names[0], run=run, use=use))
    cells: pd.DataFrame = comparison.scores[names].map(number, digits=3)
    if comparison.fits > 1:
        spread = comparison.sd[names]
        cells += spread.map(" ± {:.3f}".format).where(spread.notna(), "")
    print_table(cells)
