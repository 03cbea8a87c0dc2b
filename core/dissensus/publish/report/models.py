"""The report on finished runs: their scores, whom they serve, and their rationales."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset, DissensusError
from dissensus.data.traits import MISSING
from dissensus.data.wording import count, listing, quoted
from dissensus.evaluation.calibration import calibration
from dissensus.evaluation.comparison import Comparison, compare_results
from dissensus.evaluation.fitness import Fitness, Use, fitness_beside_baseline
from dissensus.evaluation.groups import GroupPerformance, performance_by_trait
from dissensus.evaluation.metrics import HEADLINE
from dissensus.figures.models import baseline_gaps, score_bars
from dissensus.figures.rationales import PASSES_NOTE, importance_bars
from dissensus.findings import models as findings
from dissensus.findings.fitness import fitness_finding, fitness_note, fitness_table
from dissensus.findings.rationales import (
    CAUTION,
    IMPORTANCE,
    blanks_finding,
    push_finding,
    rationale_finding,
)
from dissensus.findings.record import Finding
from dissensus.models.catalog import MODELS
from dissensus.publish.privacy import public_view
from dissensus.publish.report.blocks import Block, Chart, Column, Facts, Table, Text
from dissensus.publish.report.inputs import FinishedRun, ReportInputs


def models_section(inputs: ReportInputs) -> Iterator[Block]:
    """For each set of held-out items, what its runs are good for; the main run; F1; settings."""
    if inputs.judges and not (inputs.runs or inputs.damaged_runs):
        raise DissensusError("No model was trained here. The next section is about outside ones.")
    inputs.require_text()
    damaged = [
        Text(f"The run {quoted([name])} is damaged and can't be read.", "missing")
        for name in inputs.damaged_runs
    ]
    if damaged and not inputs.runs:
        yield from damaged
        return
    if not inputs.runs:
        raise DissensusError(
            "There is no finished run on this version of the dataset. Train a model on the Models "
            "page, or with dissensus train."
        )
    main = inputs.main_run
    runs = [main, *(run for run in inputs.runs if run is not main)]
    f1: list[Block] = []
    for number, alike in enumerate(_by_test_set(runs)):
        results = {run.name: run.results for run in alike}
        fitness, comparison = fitness_beside_baseline(results), compare_results(results)
        first, use = alike[0], fitness[alike[0].name].use
        if number:
            yield Text(f"Tested on other posts: {quoted(results)}", "heading")
        yield from _fitness(alike, fitness, inputs.task_to_name)
        yield from own_views(inputs, alike)
        yield from _scores(comparison, comparison.default_scores, first, use)
        f1 += _scores(comparison, comparison.f1_scores, first, use)
    yield Text(findings.baselines_note(inputs.dataset), "note")
    yield from damaged
    yield Text(f"A closer look at {quoted([main.name])}", "heading")
    yield Text(findings.calibration_finding(calibration(main.results.held_out)))
    if inputs.traits and len(main.results.held_out.answers.annotator):
        yield from whom_it_serves(inputs, main)
    if f1:
        yield Text(findings.F1_HEADING, "heading")
    if f1 or inputs.dataset.scale.is_long:
        yield Text(findings.f1_note(inputs.dataset.scale), "note")
    yield from f1
    for run in runs:
        yield _settings(run)


def _by_test_set(runs: list[FinishedRun]) -> list[list[FinishedRun]]:
    """The runs, grouped by the items that they were tested on, in their order."""
    tests = [(run.view.selection, run.view.ties, run.splitting) for run in runs]
    groups = defaultdict(list)
    for run, test in zip(runs, tests, strict=True):
        groups[tests.index(test)].append(run)  # by position, since a selection can't be hashed
    return list(groups.values())


def _fitness(
    runs: list[FinishedRun], fitness: Mapping[str, Fitness], task: str | None
) -> Iterator[Block]:
    """The first run in words, then all of them beside the majority baseline."""
    name, held_out = runs[0].name, runs[0].results.held_out
    yield Text(fitness_finding(name, fitness[name], held_out).on_task(task), "finding")
    yield Text(fitness_note(fitness[name], held_out), "note")
    for run in runs:
        if few := findings.few_voters_warning(run.card.voters):
            yield Text([f"{run.name}:", few])
    yield Table.of_text(fitness_table(fitness))


def _scores(result: Comparison, metrics: list[str], run: FinishedRun, use: Use) -> Iterator[Block]:
    """The first of these scores in words and charts, then all of them as a table."""
    if not metrics:
        return
    metric, held_out = metrics[0], findings.held_out_finding(result, run.how_split)
    yield Text(findings.comparison_finding(result, metric, run=run.name, use=use))
    yield Chart(score_bars(result, metric), [HEADLINE[metric].meaning, held_out])
    if gaps := baseline_gaps(result, metric):
        yield Chart(gaps, "The likely range of each difference (95%). A grey one may be chance.")
    columns = {key: Column.decimals(HEADLINE[key].title) for key in metrics}
    yield Table.of(result.scores, "Run", **columns)


def own_views(inputs: ReportInputs, runs: list[FinishedRun]) -> Iterator[Block]:
    """A note for each run whose filters aren't the report's."""
    for run in runs:
        if not run.view.filters_like(inputs.view):
            view = public_view(run.view, inputs.whole)
            judge = bool(run.results.held_out.judge)
            yield Text(findings.own_view_note(run.name, view, judge=judge), "note")


def whom_it_serves(inputs: ReportInputs, run: FinishedRun) -> Iterator[Block]:
    """The group served worst by each trait, under the run's own filters as on the Models page."""
    dataset = run.view.apply(inputs.whole)
    scores = performance_by_trait(run.results.held_out, run.results.baseline, dataset)
    served = {name: _worst_served(each, dataset) for name, each in scores.items()}
    yield Table.of(pd.DataFrame({"who": served}), "Trait", who=Column("Whom it serves"))
    yield Text("These tests are corrected for trying every trait.", "note")
    if private := [name for name, each in served.items() if not inputs.privacy.allows(each)]:
        yield Text(f"The model's errors by {quoted(private, most=20)} aren't given.", "withheld")


def _worst_served(scores: GroupPerformance, dataset: Dataset) -> Finding:
    """The finding, marked as resting on the untested annotators if there are under five of them.

    Their error could be worked out from the overall error and those of the tested groups.
    """
    finding = findings.worst_served_finding(scores, dataset.scale)
    groups = dataset.groups(scores.trait).reindex(scores.annotators)
    sizes = groups.value_counts().drop(MISSING, errors="ignore")
    rest = list(groups.index[~groups.isin(sizes.index[sizes >= MIN_GROUP])])
    exposed = scores.worst is not None and 0 < len(rest) < MIN_GROUP
    return replace(finding, rests_on=rest) if exposed else finding


def _settings(run: FinishedRun) -> Facts:
    card, settings, splitting = run.card, run.card.settings, run.splitting
    network = card.network
    if network and (folder := Path(network.encoder.name)).is_absolute():
        card = card.with_encoder(replace(network.encoder, name=folder.name))  # it may name a person
    switches = {
        "context as a pair": network and network.input_format.pair,
        "character n-grams": network and network.input_format.ngrams,
        "class weights": settings.class_weights,
        "focal loss": settings.focal_loss,
    }
    facts: dict[str, object] = {
        "Model": [
            findings.training_finding(card, *run.cards[1:]),
            findings.new_posts_note(splitting),
        ],
        "Encoder revision": network.encoder.revision if network else "none",
        "Held out": f"{run.how_split}; {count(splitting.fits, 'fit')}, seed {splitting.seed}",
        "Epochs": f"at most {settings.most_epochs}, with a patience of {settings.patience}",
        "Options": listing(name for name, on in switches.items() if on) or "none",
    }
    if settings.fine_tune:
        facts["Fine-tuning"] = f"rate {settings.learning_rate:g}, batches of {settings.batch_size}"
    if MODELS[settings.model].needs_trait:
        facts["Groups by"] = settings.trait
    if card.voters.noun == "cluster":
        facts["Clusters by"] = getattr(settings.clustering, "name", settings.clustering)
    libraries = listing((f"{name} {version}" for name, version in run.versions.items()), most=12)
    facts["Started"] = f"{run.created[:10]}, with {libraries}"
    return Facts(facts, f"Settings of {quoted([run.name])}")


def rationales_section(inputs: ReportInputs) -> Iterator[Block]:
    """The newest run of each method that gives rationales."""
    inputs.require_traits()
    inputs.require_text()
    newest = {
        run.card.settings.model: (run, run.rationales) for run in inputs.runs if run.rationales
    }
    if not newest:
        raise DissensusError(
            "No finished run reads the annotators' traits. Train one on the Rationales page, or "
            "with dissensus train --model aware-hard."
        )
    methods, facts = {}, {}
    for model, (run, result) in newest.items():
        methods[model], fits = result, count(len(result.fits), "fit")
        facts[model] = f"the run {quoted([run.name])}, on the held-out labels of {fits}"
        yield Text(f"Under {model}", "heading")
        yield Text(rationale_finding(result, inputs.task_to_name), "finding")
        if blanks := blanks_finding(result):
            yield Text(blanks)
        yield from own_views(inputs, [run])
        dataset = run.view.apply(inputs.whole)
        for trait in result.passing:
            if inputs.privacy.allows(push := push_finding(result, trait, dataset)):
                yield Text(push)
            else:
                notice = f"Under {model}, which way {quoted([trait])} pushes isn't given."
                yield Text(notice, "withheld")
        yield Table.of(
            result.traits, "Trait", importance=Column.decimals("Importance"), p=Column.p_values("p")
        )
    yield Chart(importance_bars(methods), f"{IMPORTANCE} {PASSES_NOTE}")
    yield Text(CAUTION, "note")
    yield Facts(facts)
