"""Finished runs beside their baselines, and how each was trained."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dissensus.agreement.anonymity import PublicTrait
from dissensus.agreement.significance import LEVEL, MIN_GROUP, corrected
from dissensus.errors import DissensusError
from dissensus.evaluation import service
from dissensus.evaluation.baselines import BASELINES_NOTE
from dissensus.evaluation.calibration import calibration, calibration_finding
from dissensus.evaluation.comparison import comparison_finding
from dissensus.evaluation.metrics import HEADLINE, f1_note
from dissensus.evaluation.results import Results, compare_results
from dissensus.figures.report.blocks import Block, Chart, Column, Facts, Table, Text, decimal
from dissensus.figures.report.subject import Subject, Trained
from dissensus.figures.scores import baseline_gaps, score_bars
from dissensus.models.catalog import MODELS
from dissensus.traits import MISSING
from dissensus.wording import count, listing, p_value, quoted

DETAILS_WITHHELD = "The details are withheld."


def blocks(subject: Subject) -> Iterator[Block]:
    """A comparison for each set of held-out items, a look at the main run, and every run."""
    subject.require_text()
    for name in subject.damaged_runs:
        yield Text(f"The run {quoted([name])} is damaged and can't be read.", "missing")
    if subject.damaged_runs and not subject.runs:
        return
    if not subject.runs:
        raise DissensusError(
            "There is no finished run on this dataset. Train a model on the Models page, or with "
            "dissensus train."
        )
    main = subject.main_run
    runs = [main, *(run for run in subject.runs if run is not main)]
    for splitting in dict.fromkeys(run.splitting for run in runs):
        yield from _comparison([run for run in runs if run.splitting == splitting])
    yield Text(f"{BASELINES_NOTE} {f1_note(subject.dataset.scale)}", "note")
    yield Text(f"A closer look at {quoted([main.name])}", "heading")
    yield Text(calibration_finding(calibration(main.results.held_out)))
    if subject.traits and len(main.results.held_out.answers.annotator):
        yield from _whom_it_serves(main.results, subject.traits)
    for run in runs:
        yield _settings(run)


def _comparison(runs: list[Trained]) -> Iterator[Block]:
    result = compare_results({run.name: run.results for run in runs})
    metric = result.main_metric
    yield Text(comparison_finding(result), "finding")
    for run in runs:
        if thin := run.card.panel.warning:
            yield Text(f"{run.name}: {thin}")
    if result.scores[metric].notna().any():
        fits = f" Mean and SD of {count(result.fits, 'fit')}." if result.fits > 1 else ""
        caption = f"{HEADLINE[metric].meaning} Held out: {runs[0].how_split}.{fits}"
        yield Chart(score_bars(result, metric), caption)
    if gaps := baseline_gaps(result, metric):
        yield Chart(gaps, "95% intervals. A grey one may be noise.")
    yield Table.of(result.scores, "Run", **{key: decimal(m.title) for key, m in HEADLINE.items()})


def _whom_it_serves(results: Results, traits: Mapping[str, PublicTrait]) -> Iterator[Block]:
    scores = {
        name: service.group_scores(results.held_out, results.baseline, trait.groups)
        for name, trait in traits.items()
    }
    p = corrected(pd.Series({name: each.p for name, each in scores.items()}, dtype=float))
    private = [name for name in traits if _gives_away(scores[name], traits[name])]
    served = {
        name: (_verdict_alone if name in private else service.group_finding)(replace(of, p=p[name]))
        for name, of in scores.items()
    }
    yield Table.of(pd.DataFrame({"who": served}), "Trait", who=Column("Whom it serves"))
    yield Text("These tests are corrected for trying every trait.", "note")
    if private:
        yield Text(f"The model's errors by {quoted(private, most=20)} aren't given.", "withheld")


def _gives_away(scores: service.GroupService, trait: PublicTrait) -> bool:
    """The finding gives the error of the worst group and of the other tested ones.

    With the overall error that gives the rest's, so they must be none or enough.
    """
    sizes = scores.groups["annotators"]
    rest = sizes[(sizes < MIN_GROUP) | (sizes.index == MISSING)].sum()
    return scores.worst is not None and (scores.worst in trait.hidden or 0 < rest < MIN_GROUP)


def _verdict_alone(scores: service.GroupService) -> str:
    if scores.p <= LEVEL:
        return f"The model serves one group worst ({p_value(scores.p)}). {DETAILS_WITHHELD}"
    return f"No group is clearly served worse. {DETAILS_WITHHELD}"


def _settings(run: Trained) -> Facts:
    card, settings, splitting = run.card, run.card.settings, run.splitting
    if (folder := Path(card.encoder.name)).is_absolute():  # a path may hold its owner's name
        card = replace(card, encoder=replace(card.encoder, name=folder.name))
    switches = {
        "context as a pair": card.reading.pair,
        "spelling": card.reading.spelling,
        "class weights": settings.class_weights,
        "focal loss": settings.focal_loss,
    }
    facts: dict[str, object] = {
        "Model": card.describe(),
        "Encoder revision": card.encoder.revision,
        "Held out": f"{run.how_split}; {count(splitting.fits, 'fit')}, seed {splitting.seed}",
        "Epochs": f"at most {settings.most_epochs}, with a patience of {settings.patience}",
        "Options": listing(name for name, on in switches.items() if on) or "none",
    }
    if settings.fine_tune:
        facts["Fine-tuning"] = f"rate {settings.learning_rate:g}, batches of {settings.batch_size}"
    if MODELS[settings.model].needs_trait:
        facts["Groups by"] = settings.trait
    if card.panel.noun == "cluster":
        facts["Clusters by"] = getattr(settings.clustering, "name", settings.clustering)
    libraries = listing((f"{name} {version}" for name, version in run.versions.items()), most=12)
    facts["Started"] = f"{run.created[:10]}, with {libraries}"
    return Facts(facts, f"Settings of {quoted([run.name])}")
