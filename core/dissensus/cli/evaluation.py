"""`dissensus evaluate` and `compare`."""

from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Any

import pandas as pd
from typer import Argument, Option

from dissensus.cli.options import Json, RunName, Task, Version, split_pairs
from dissensus.cli.output import print_json, print_table, progress_bar, records, say, warn
from dissensus.data import DissensusError, unknown
from dissensus.data.dataset import ANONYMOUS
from dissensus.data.wording import number
from dissensus.evaluation.calibration import calibration
from dissensus.evaluation.comparison import Comparison, Results, compare_results, differing_items
from dissensus.evaluation.groups import annotator_scores, performance_by_trait
from dissensus.evaluation.metrics import HEADLINE
from dissensus.findings import models as findings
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
    task: Task = None,
    version: Version = None,
    json: Json = False,
) -> None:
    """Score a run on its held-out items, or on the texts of a dataset that it hasn't seen."""
    workspace = Workspace()
    run = workspace.runs.get(name)
    if on is None:
        if labels or new_annotators or task or version:
            raise DissensusError(
                "--map, --new-annotators, --task and --version describe the dataset of --on."
            )
        show_results(run, by=by, json=json)
        return
    dataset = workspace.datasets.load(on, task, version)
    with progress_bar() as progress:
        results = run.results_on(dataset, split_pairs(labels), new_annotators, progress)
    if not new_annotators and (note := findings.shared_ids_note(dataset, run.card())):
        warn(f"{note} If they aren't, pass --new-annotators.")
    show_results(run, (on, results), by=by, json=json)


def compare(
    names: Annotated[list[str], Argument(metavar="RUN…", help="Runs tested on the same items.")],
    json: Json = False,
) -> None:
    """Set runs against each other and the baselines; for two, list where they differ."""
    runs = [Workspace().runs.get(name) for name in dict.fromkeys(names)]
    comparison = compare_runs(runs)
    document = _comparison_json(comparison) | {"simulated": runs[0].spec.simulated}
    if len(runs) == 2:
        items = differing_items(runs[0].held_out(), runs[1].held_out())
        document["items"] = records(items)
    if json:
        print_json(document)
        return
    _print_comparison(comparison, runs[0].spec.held_out, runs[0].spec.simulated)
    gaps = comparison.differences
    print_table(gaps[gaps["run"] == runs[0].name].set_index("run"))
    if len(runs) == 2:
        tested = runs[0].held_out().dataset
        say(findings.difference_finding(items, tested, runs[0].name, runs[1].name))


def show_results(
    run: Run, other: tuple[str, Results] | None = None, *, by: str | None = None, json: bool
) -> None:
    """Print how a run did, on its own held-out items or on another dataset."""
    results = other[1] if other else run.results()
    held_out, comparison = results.held_out, compare_results({run.name: results})
    simulated = run.spec.simulated or held_out.dataset.simulated
    calibrated = calibration(held_out)
    sentences = [findings.calibration_finding(calibrated)]
    document = asdict(results.scores) | _comparison_json(comparison)
    document |= {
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
        sentences.append(findings.annotator_finding(annotators))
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
        sentences.append(findings.worst_served_finding(groups))
    if json:
        print_json(document)
        return
    how = f'the posts of "{other[0]}" that it was not trained on' if other else run.spec.held_out
    say(findings.training_finding(run.card()))
    if run.spec.view.describe():
        say(findings.own_view_note(run.name, run.spec.view))
    if few := findings.few_voters_warning(run.card().voters):
        warn(few)
    _print_comparison(comparison, how, simulated)
    for finding in sentences:
        say(finding)
    if held_out.dataset.anonymous:
        say(ANONYMOUS)
    if by:
        print_table(groups.groups)


def _comparison_json(comparison: Comparison) -> dict[str, Any]:
    return {
        "fits": comparison.fits,
        "comparison": records(comparison.scores[list(HEADLINE)]),
        "differences": comparison.differences.to_dict("records"),
    }


def _print_comparison(comparison: Comparison, how: str, simulated: bool) -> None:
    say(findings.comparison_finding(comparison))
    note = "The labels are simulated." if simulated else None
    say(paragraph(findings.held_out_finding(comparison, how), note))
    cells: pd.DataFrame = comparison.scores[comparison.headline].map(number, digits=3)
    if comparison.fits > 1:
        spread = comparison.sd[comparison.headline]
        cells += spread.map(" ± {:.3f}".format).where(spread.notna(), "")
    print_table(cells)
    say(findings.f1_note(comparison.scale))
