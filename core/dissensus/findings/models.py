"""How well a model does, and for whom."""

import math
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd
import scipy

from dissensus.agreement.significance import LEVEL, MIN_GROUP
from dissensus.data.dataset import Dataset
from dissensus.data.scale import Scale
from dissensus.data.view import View
from dissensus.data.wording import count, number, quoted
from dissensus.evaluation.calibration import Calibration
from dissensus.evaluation.comparison import ERROR, Comparison, best_of
from dissensus.evaluation.groups import FEWEST_LABELS, GroupPerformance
from dissensus.evaluation.metrics import HEADLINE
from dissensus.evaluation.uncertainty import BASELINE_MEASURES, EXPECTED, Uncertainties
from dissensus.findings.record import Finding
from dissensus.models.card import Card
from dissensus.models.progress import best_epoch
from dissensus.models.settings import Settings
from dissensus.models.voters import Voters

if TYPE_CHECKING:
    pass


def comparison_finding(comparison: Comparison, metric: str | None = None) -> str:
    """The best run beside the best baseline, and whether the difference is more than noise."""
    scores = comparison.scores
    metric = metric or comparison.main_metric
    title = HEADLINE[metric].title[0].lower() + HEADLINE[metric].title[1:]
    best, baseline = (best_of(comparison, metric, baseline=side) for side in (False, True))
    if not (first := best or baseline):
        return f"The held-out items vary too little to define the {title}."
    opening = (
        f"On {count(comparison.items, 'held-out item')}, the {title} of {quoted([first])} is "
        f"{number(scores.at[first, metric], 3)}"
    )
    gaps = comparison.differences.set_index(["run", "against", "metric"])
    if not best:
        return f"{opening}, the best of the baselines."
    if (best, baseline, metric) not in gaps.index:
        return f"{opening}. No baseline has this score."
    gap = gaps.loc[best, baseline, metric]
    on_error = gaps["verdict"].get((best, best_of(comparison, ERROR, baseline=True), ERROR))
    caveat = " Yet its error is clearly higher." * (metric != ERROR and on_error == "worse")
    verdict = "may be noise" if gap["verdict"] == "noise" else f"is {gap['verdict']} beyond noise"
    return (
        f"{opening}, against {number(scores.at[baseline, metric], 3)} for the best baseline, "
        f"{quoted([baseline])}. That {verdict}: the difference is {number(gap['low'], 3)} to "
        f"{number(gap['high'], 3)} (95% interval).{caveat}"
    )


def difference_finding(items: pd.DataFrame, of: int, first: str, second: str) -> str:
    """How often they differ, and which then has the majority on its side (a sign test)."""
    if items.empty:
        return (
            "By the least-error rule, both predict the same majority on all "
            f"{count(of, 'held-out item')}."
        )
    ours, theirs = (int((items[side] == items["majority"]).sum()) for side in ("first", "second"))
    clear = ours + theirs and scipy.stats.binomtest(ours, ours + theirs).pvalue <= LEVEL
    return (
        f"By the least-error rule, they predict a different majority on {len(items):,} of "
        f"{count(of, 'held-out item')}. There {quoted([first])} matches the actual majority on "
        f"{ours:,} and {quoted([second])} on {theirs:,}, "
        f"which {'is more than' if clear else 'may be'} noise."
    )


def f1_note(scale: Scale) -> str:
    """Why F1 and the error can tell different stories."""
    of, favours = "the mean over the labels", "rare labels"
    if scale.positive:
        of, favours = f'that of "{scale.positive}"', "flagging"
    return (
        f"F1 is {of}, at thresholds chosen for it on the validation items. They favour {favours} "
        "more than the least-error rule behind the error and the predictions."
    )


def annotator_finding(scores: pd.DataFrame) -> str:
    """The range of the annotators' errors."""
    enough = scores[scores["labels"] >= FEWEST_LABELS]
    if len(enough) < 2:
        return f"Too few annotators have {FEWEST_LABELS} held-out labels to compare them."
    worst = enough.iloc[0]
    return (
        f"Among the {count(len(enough), 'annotator')} with at least {FEWEST_LABELS} held-out "
        f"labels, the median error is {enough['error'].median():.2f}. It is highest for "
        f"{quoted([worst.name])}: {worst['error']:.2f} on {count(int(worst['labels']), 'label')}."
    )


def worst_served_finding(result: GroupPerformance) -> Finding:
    """The group that is served worst, and whether that is more than chance."""
    about = partial(Finding, "worst served", trait=result.trait, rests_on=result.annotators)
    if result.worst is None:
        wording = "Comparing groups takes two with at least {smallest} annotators each."
        return about(wording, verdict="untested", figures={"smallest": MIN_GROUP})
    worst = result.groups.loc[result.worst]
    figures = {"size": worst["annotators"], "error": worst["error"], "others": result.others}
    finding = partial(
        about,
        groups=[result.worst],
        figures=figures | {"p": result.p, "smallest": MIN_GROUP},
        interval=(worst["low"], worst["high"]),
    )
    facts = (
        "{groups:quoted} ({size:count annotator}), with an error of {error:.3f} against "
        "{others:.3f} for the other groups of {smallest} or more"
    )
    if math.isnan(result.p):
        return finding("The error is highest for " + facts + ".", verdict="untested")
    if result.p <= LEVEL:
        return finding(
            "The model serves one group worst: " + facts + " ({p:p}, corrected for all traits).",
            verdict="found",
        )
    return finding(
        "No group is clearly served worse. The highest error may be chance: " + facts + ".",
        verdict="not found",
    )


def calibration_finding(result: Calibration) -> str:
    """The typical gap, beside what chance would leave."""
    top = result.bins.iloc[-1]
    return (
        f"Over {count(result.bins['labels'].sum(), 'label')}, the model's chance of {result.of} "
        f"is off by {100 * result.error:.1f} points on average; a perfect model would show about "
        f"{100 * result.by_chance:.1f} on so many. At its highest it says {top['predicted']:.0%}, "
        f"and {top['observed']:.0%} come true."
    )


def uncertainty_finding(result: Uncertainties, settings: Settings, folds: int) -> str:
    """The run's measure beside the best of the baselines."""
    measures = result.measures
    own, baselines = (
        measures.loc[EXPECTED],
        measures[measures.index.isin(BASELINE_MEASURES.values())],
    )
    sentence = (
        f"On {count(result.judged, 'item')}{' (the folds pooled)' * (folds > 1)}, the run's "
        "uncertainty follows real disagreement with "
        f"r = {number(own['r'])} ({number(own['low'])} to {number(own['high'])})"
    )
    if baselines["r"].isna().all():
        return f"{sentence}."
    best = baselines.loc[baselines["r"].idxmax()]
    verdict = "the difference may be noise"
    if best["beyond_noise"]:
        verdict = f"the run is {'ahead' if own['r'] > best['r'] else 'behind'} beyond noise"
    unequal = " Those measures use the frozen encoder, so fine-tuning counts in the run's favour."
    return (
        f"{sentence}. The best of the other measures ({best.name}) has {number(best['r'])}; "
        f"{verdict}.{unequal * (settings.fine_tune and settings.model != 'majority')}"
    )


def shared_ids_note(dataset: Dataset, card: Card) -> str:
    """What is assumed of annotators whose ids a model knows; empty if there are none."""
    shared = int(dataset.annotators.index.isin(card.voters.voter_of).sum())
    note = f"The run has the ids of {count(shared, 'annotator')} here, and takes them for the same"
    return f"{note} people." if shared else ""


def training_finding(card: Card) -> str:
    """How a model was trained and whom it predicts."""
    voters, network, on = card.voters, card.network, ""
    where = f"the {card.device.upper()}"
    if network:
        on = f" on the {'fine-tuned' if network.tuned else 'frozen'} encoder {network.encoder.name}"
        if network.processes > 1:
            where = f"{network.processes} {card.device.upper()} processes"
    sentences = [f"{card.settings.model}{on}, trained on {where} with seed {card.settings.seed}."]
    if len(voters) > 1:
        few = f", and leaves {len(voters.left_out):,} with few labels out of the majority"
        sentences.append(
            f"It predicts {count(len(voters), voters.noun)}{few if voters.left_out else ''}."
        )
    if network and len(network.tuned) == 1 and network.tuned[0].curve:
        curves = network.curve, network.tuned[0].curve
        before, after = (curve[best_epoch(curve)].validation_loss for curve in curves)
        if before and after:
            verb = "lowered" if after < before else "did not help: it took"
            sentences.append(
                f"Fine-tuning {verb} the validation loss from {before:.4f} to {after:.4f}."
            )
    return " ".join(sentences)


def few_voters_warning(voters: Voters) -> str:
    """Said when most voters are left out of the predicted majority; else empty."""
    voting = len(voters) - len(voters.left_out)
    if voting >= len(voters.left_out):
        return ""
    return (
        f"Only {voting:,} of {count(len(voters), voters.noun)} have enough training labels "
        "to vote, so the predicted majority and its uncertainty rest on them alone."
    )


def own_view_note(run: str, view: View) -> str:
    """For a run that was trained under other filters, or another tie rule, than are in view."""
    data = f"its own view ({view.describe()})" if view.describe() else "all the data"
    return f'"{run}" was trained and tested on {data}. Its figures follow that.'
