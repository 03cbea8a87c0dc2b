"""The report on finished runs: their scores, whom they serve, and their rationales."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dissensus.agreement.significance import LEVEL, MIN_GROUP
from dissensus.data.dataset import Dataset
from dissensus.data.errors import DissensusError
from dissensus.data.traits import MISSING
from dissensus.data.wording import count, listing, p_value, quoted
from dissensus.evaluation import groups
from dissensus.evaluation.calibration import calibration
from dissensus.evaluation.comparison import Results, compare_results
from dissensus.evaluation.groups import performance_by_trait
from dissensus.evaluation.metrics import HEADLINE
from dissensus.evaluation.rationales import Rationales
from dissensus.figures.models import baseline_gaps, score_bars
from dissensus.figures.rationales import PASSES, importance_bars
from dissensus.findings.models import (
    calibration_finding,
    comparison_finding,
    f1_note,
    few_voters_warning,
    training_finding,
    worst_served_finding,
)
from dissensus.findings.rationales import CAUTION, IMPORTANCE, push_finding, rationale_finding
from dissensus.models.baselines import BASELINES_NOTE
from dissensus.models.catalog import MODELS
from dissensus.publish.privacy import PublicTrait, withheld
from dissensus.publish.report.blocks import (
    Block,
    Chart,
    Column,
    Facts,
    Table,
    Text,
    decimal,
    names_any,
    p_column,
)
from dissensus.publish.report.inputs import FinishedRun, ReportInputs

DETAILS_WITHHELD = "The details are withheld."


def models_section(inputs: ReportInputs) -> Iterator[Block]:
    """A comparison for each set of held-out items, a look at the main run, and every run."""
    inputs.require_text()
    for name in inputs.damaged_runs:
        yield Text(f"The run {quoted([name])} is damaged and can't be read.", "missing")
    if inputs.damaged_runs and not inputs.runs:
        return
    if not inputs.runs:
        raise DissensusError(
            "There is no finished run on this dataset. Train a model on the Models page, or with "
            "dissensus train."
        )
    main = inputs.main_run
    runs = [main, *(run for run in inputs.runs if run is not main)]
    for splitting in dict.fromkeys(run.splitting for run in runs):
        yield from _comparison([run for run in runs if run.splitting == splitting])
    yield Text(f"{BASELINES_NOTE} {f1_note(inputs.dataset.scale)}", "note")
    yield Text(f"A closer look at {quoted([main.name])}", "heading")
    yield Text(calibration_finding(calibration(main.results.held_out)))
    if inputs.traits and len(main.results.held_out.answers.annotator):
        yield from _whom_it_serves(main.results, inputs.dataset, inputs.traits)
    for run in runs:
        yield _settings(run)


def _comparison(runs: list[FinishedRun]) -> Iterator[Block]:
    result = compare_results({run.name: run.results for run in runs})
    metric = result.main_metric
    yield Text(comparison_finding(result), "finding")
    for run in runs:
        if few := few_voters_warning(run.card.voters):
            yield Text(f"{run.name}: {few}")
    if result.scores[metric].notna().any():
        fits = f" Mean and SD of {count(result.fits, 'fit')}." if result.fits > 1 else ""
        caption = f"{HEADLINE[metric].meaning} Held out: {runs[0].how_split}.{fits}"
        yield Chart(score_bars(result, metric), caption)
    if gaps := baseline_gaps(result, metric):
        yield Chart(gaps, "95% intervals. A grey one may be noise.")
    yield Table.of(result.scores, "Run", **{key: decimal(m.title) for key, m in HEADLINE.items()})


def _whom_it_serves(
    results: Results, dataset: Dataset, traits: Mapping[str, PublicTrait]
) -> Iterator[Block]:
    scores = performance_by_trait(results.held_out, results.baseline, dataset)
    private = [name for name in traits if _gives_away(scores[name], traits[name])]
    served = {
        name: _verdict_alone(of) if name in private else str(worst_served_finding(of))
        for name, of in scores.items()
    }
    yield Table.of(pd.DataFrame({"who": served}), "Trait", who=Column("Whom it serves"))
    yield Text("These tests are corrected for trying every trait.", "note")
    if private:
        yield Text(f"The model's errors by {quoted(private, most=20)} aren't given.", "withheld")


def _gives_away(scores: groups.GroupPerformance, trait: PublicTrait) -> bool:
    """The finding gives the error of the worst group and of the other tested ones.

    With the overall error that gives the rest's, so they must be none or enough.
    """
    sizes = scores.groups["annotators"]
    rest = sizes[(sizes < MIN_GROUP) | (sizes.index == MISSING)].sum()
    return scores.worst is not None and (scores.worst in trait.hidden or 0 < rest < MIN_GROUP)


def _verdict_alone(scores: groups.GroupPerformance) -> str:
    if scores.p <= LEVEL:
        return f"The model serves one group worst ({p_value(scores.p)}). {DETAILS_WITHHELD}"
    return f"No group is clearly served worse. {DETAILS_WITHHELD}"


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
        "Model": training_finding(card),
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
        run.card.settings.model: (run.name, run.rationales) for run in inputs.runs if run.rationales
    }
    if not newest:
        raise DissensusError(
            "No finished run reads the annotators' traits. Train one on the Rationales page, or "
            "with dissensus train --model aware-hard."
        )
    methods = {model: result for model, (_, result) in newest.items()}
    for model, result in methods.items():
        yield Text(f"Under {model}", "heading")
        yield Text(rationale_finding(result), "finding")
        for trait in result.passing:
            yield _push(inputs, model, result, trait)
        yield Table.of(result.traits, "Trait", importance=decimal("Importance"), p=p_column("p"))
    yield Chart(
        importance_bars(methods),
        f"{IMPORTANCE} Only a trait marked {PASSES} passes the permutation test; the "
        "others may rank high by chance.",
    )
    yield Text(CAUTION, "note")
    yield Facts(
        {
            model: f"the run {quoted([name])}, on the held-out labels of "
            f"{count(len(result.fits), 'fit')}"
            for model, (name, result) in newest.items()
        }
    )


def _push(inputs: ReportInputs, model: str, result: Rationales, trait: str) -> Text:
    values = result.by_value(inputs.dataset, trait)
    sentence = push_finding(values, trait, inputs.dataset)
    if names_any(sentence, withheld(values["annotators"], inputs.traits[trait].hidden)):
        return Text(f"Under {model}, which way {quoted([trait])} pushes isn't given.", "withheld")
    return Text(sentence)
