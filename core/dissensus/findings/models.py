"""How well a model does, and for whom."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.majority import alike
from dissensus.agreement.significance import LEVEL, MIN_GROUP
from dissensus.data import Dataset, Scale, View
from dissensus.data.wording import count, number
from dissensus.evaluation.calibration import Calibration
from dissensus.evaluation.comparison import ERROR, Comparison, best_of
from dissensus.evaluation.fitness import Use
from dissensus.evaluation.groups import FEWEST_LABELS, GroupPerformance
from dissensus.evaluation.metrics import HEADLINE
from dissensus.evaluation.splits import Splitting
from dissensus.evaluation.uncertainty import BASELINE_MEASURES, EXPECTED, Uncertainties
from dissensus.findings.record import Finding
from dissensus.models.baselines import MAJORITY, PRIOR
from dissensus.models.card import Card
from dissensus.models.progress import best_epoch
from dissensus.models.settings import JUDGE, Settings
from dissensus.models.voters import EVERYONE, Voters

F1_HEADING = "F1, with thresholds tuned for it"
# How to get the predictions behind F1, for a page or a report and for a terminal.
F1_ELSEWHERE = "To get them, choose F1 as the aim when predicting from the command line or Python."
F1_COMMAND = "To get them, use `dissensus predict --aim f1`."
SIZES_OF_GAP = {
    "better": "it is likely ahead by {at_worst} to {at_best}{unit}.",
    "worse": "it is likely behind by {at_best} to {at_worst}{unit}.",
    "noise": "it could be anywhere from {at_worst}{unit} behind to {at_best} ahead.",
}
CHANCES_OF_JUDGES = {
    "stated": (
        " These are the judge's own numbers. Policies and queues use chances corrected by how "
        "annotators voted on other posts."
    ),
    "learnt": (
        " This judge states no chances. These, which policies and queues use, are from how "
        "annotators voted on other posts that got such an answer."
    ),
}


def comparison_finding(
    comparison: Comparison,
    metric: str | None = None,
    *,
    run: str | None = None,
    use: Use | None = None,
) -> Finding:
    """A run beside the best baseline, and whether the difference is more than noise.

    Args:
        run: by default the best one.
        use: what that run is good for. Beating a baseline must not sound like more than that.
    """
    metric = metric or comparison.main_metric
    title, scores = HEADLINE[metric].title, comparison.scores[metric]
    best, baseline = (best_of(comparison, metric, baseline=side) for side in (False, True))
    if run is not None and not math.isnan(scores[run]):
        best = None if run == baseline else run
    figures = {"metric": title[0].lower() + title[1:], "tested": comparison.items}
    figures |= {"run": best or baseline, "score": scores.get(best or baseline)}
    figures |= {"baseline": baseline, "baseline_score": scores.get(baseline)}
    finding = partial(Finding, "comparison", verdict="untested", figures=figures)
    if not (best or baseline):
        return finding("The test posts vary too little to define the {metric}.")
    as_rate = metric == ERROR and _error_is_a_rate(comparison.scale)
    wording = "With thresholds tuned for F1, on" if metric in comparison.f1_scores else "On"
    wording += " {tested:count test post}, the {metric} of {run:quoted} is {score:number 3}"
    if as_rate:
        wording = (
            "Asked what each annotator said of {tested:count test post}, {run:quoted} is wrong "
            "{score:.1%} of the time"
        )
    if not best:
        return finding(wording + ", the best of the baselines.")
    gaps = comparison.differences.set_index(["run", "against", "metric"])
    if (best, baseline, metric) not in gaps.index:
        return finding(wording + ". No baseline has this score.")
    gap = gaps.loc[best, baseline, metric]
    wording += ", against {baseline_score:" + (".1%" if as_rate else "number 3") + "}"
    if baseline == MAJORITY:
        wording += " for the best baseline, a model that learns only majority labels. That "
    else:
        wording += " for the best baseline, {baseline:quoted}. That "
    if gap["low"] == gap["high"] == 0:
        wording += "is because they predict alike."
    else:
        wording += _meaning_of_gap(gap["verdict"], use) + ": " + SIZES_OF_GAP[gap["verdict"]]
        figures |= _ends_of_gap(gap, HEADLINE[metric].higher_is_better, as_rate)
    on_error = gaps["verdict"].get((best, best_of(comparison, ERROR, baseline=True), ERROR))
    if metric != ERROR and on_error == "worse" and gap["verdict"] != "worse":
        wording += " Yet the error of its default predictions is clearly higher."
    return finding(
        wording,
        verdict="not found" if gap["verdict"] == "noise" else "found",
        figures=figures | {"difference": gap["difference"], "direction": gap["verdict"]},
        interval=(gap["low"], gap["high"]),
    )


def _ends_of_gap(gap: pd.Series, higher_is_better: bool, as_rate: bool) -> dict[str, str]:
    """The figures of `SIZES_OF_GAP`, unsigned: a fall in an error is a gain."""
    ends = [gap["low"], gap["high"]] if higher_is_better else [gap["high"], gap["low"]]
    worst, best = (f"{100 * abs(end):.1f}" if as_rate else number(abs(end), 3) for end in ends)
    return {"at_worst": worst, "at_best": best, "unit": " points" if as_rate else ""}


def _meaning_of_gap(verdict: str, use: Use | None) -> str:
    """The wording that follows "That", for a verdict in `Comparison.differences`."""
    if verdict == "noise":
        return "gap may be chance"
    if verdict == "worse" or use in (None, "acting alone"):
        return "is {direction} by more than chance"
    if use in ("nothing shown", "too few"):
        return "is a real gain on this score, but doesn't show that it is fit to use"
    return "is a real gain on this score, but doesn't make it fit to act alone"


def held_out_finding(comparison: Comparison, how: str) -> Finding:
    """What a comparison's scores were taken on, and over how many fits."""
    if comparison.judges:
        wording = (
            "Compared on the {posts:count post} that each has a prediction for. An outside judge "
            "keeps its own labels in every score, F1 included."
        )
        return Finding("held out", wording, figures={"posts": comparison.items})
    wording = "Kept out of training, to test on: {how}."
    if comparison.fits > 1:
        wording += " Scores are the mean and SD of {fits:count fit}."
    return Finding("held out", wording, figures={"how": how, "fits": comparison.fits})


def flag_everything_finding(comparison: Comparison) -> Finding | None:
    """The F1 of calling every post positive; None without a positive label."""
    if (floor := comparison.scores["flag_everything_f1"].dropna()).empty:
        return None
    wording = "Flagging every post would score {f1:.3f}."
    return Finding("flag everything", wording, figures={"f1": floor.iloc[0]})


def difference_finding(items: pd.DataFrame, tested: Dataset, first: str, second: str) -> Finding:
    """How often two runs differ, and which then has the majority on its side (a sign test)."""
    scale, of = tested.scale, len(tested.items)
    codes = items[["first", "second", "majority"]].dropna()
    *sides, actual = (pd.Index(scale.labels).get_indexer(codes[name]) for name in codes)
    right = alike(scale)[sides, actual]
    wins = (right & ~right[::-1]).sum(axis=1).tolist()  # both can be near it
    figures = {"runs": [first, second], "wins": wins, "differing": len(items), "tested": of}
    finding = partial(Finding, "runs differ", figures=figures, items=list(items.index))
    if items.empty:
        return finding(
            "By default, both predict "
            + ("much the same" if scale.is_long else "the same")
            + " majority on all {tested:count test post}."
        )
    wording = (
        "By default, they predict a different majority on {differing:,} of "
        "{tested:count test post}. There {runs[0]:quoted} matches the actual majority on "
        "{wins[0]:,} and {runs[1]:quoted} on {wins[1]:,}, which "
    )
    if any(wins) and scipy.stats.binomtest(wins[0], sum(wins)).pvalue <= LEVEL:
        return finding(wording + "is more than chance.", verdict="found")
    return finding(wording + "may be chance.", verdict="not found")


def baselines_note(dataset: Dataset | Comparison) -> str:
    """What the two baselines are, on this kind of data."""
    prior = "Each annotator's own most frequent training label"
    if dataset.anonymous:
        prior = "The split of all the training votes"
    elif dataset.scale.is_long:
        prior = "On a scale this long, each annotator's own median training label"
    note = f"{PRIOR.capitalize()}: {prior}, whatever the text."
    if isinstance(dataset, Comparison) and MAJORITY not in dataset.baselines:
        return note.replace(" training", "")
    return (
        f"{MAJORITY.capitalize()}: The usual practice, a model that learns only each post's "
        "majority label, on a frozen encoder. Every run trains one, and the one with the least "
        f"error is shown. {note}"
    )


def f1_note(scale: Scale, how_to_get: str = F1_ELSEWHERE) -> str:
    """Which predictions F1 is of, and how to get those; or why there is no F1."""
    if scale.is_long:
        return (
            "There is no F1 on a scale this long, since it would count a near miss as wrong. The "
            "soft distance is in the scale's own numbers, and an error is a share of its length."
        )
    of, favours = "averaged over the labels", "rare labels"
    if scale.positive:
        of, favours = f'for "{scale.positive}"', "flagging"
    return (
        "These figures are not about the run's default predictions, which aim at the fewest "
        "mistakes. They are about predictions tuned for the best F1, which usually favour "
        f"{favours}. {how_to_get} F1 ({of}) runs from 0 to 1, and rewards both finding posts and "
        "being right about them."
    )


def annotator_finding(scores: pd.DataFrame, scale: Scale) -> Finding:
    """The median and the highest of the annotators' errors, given `annotator_scores`."""
    enough = scores[scores["labels"] >= FEWEST_LABELS]
    figures = {"fewest": FEWEST_LABELS, "size": len(enough), "median": enough["error"].median()}
    finding = partial(Finding, "annotators' errors", rests_on=list(enough.index))
    if len(enough) < 2:
        wording = "Too few annotators have {fewest} labels on the test posts to compare them."
        return finding(wording, verdict="untested", figures=figures)
    wording = "Among the {size:count annotator} with at least {fewest} labels on the test posts, "
    if _error_is_a_rate(scale):
        wording += (
            "the median error is {median:.0%} of their labels. It is highest for "
            "{annotator:quoted}: {error:.0%} of {labels:count label}."
        )
    else:
        wording += (
            "the median error is {median:.2f}. It is highest for {annotator:quoted}: {error:.2f} "
            "on {labels:count label}."
        )
    return finding(wording, annotator=enough.index[0], figures=figures | enough.iloc[0].to_dict())


def worst_served_finding(result: GroupPerformance, scale: Scale) -> Finding:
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
    facts = "the {size:count annotator} whose {trait:quoted} is {groups:quoted}. "
    if _error_is_a_rate(scale):
        facts += "It gets {error:.0%} of their labels wrong (likely {low:.0%} to {high:.0%}), "
        facts += "against {others:.0%}"
    else:
        facts += "Its error for them is {error:.3f} (likely {low:.3f} to {high:.3f}), "
        facts += "against {others:.3f}"
    facts += " for the other groups of {smallest} or more"
    if math.isnan(result.p):
        return finding("The error is highest for " + facts + ".", verdict="untested")
    if result.p <= LEVEL:
        return finding(
            "The model serves one group worst: " + facts + " ({p:p}, corrected for all traits).",
            verdict="found",
        )
    return finding(
        "No group is clearly served worse. It may be chance that the error is highest for "
        + facts
        + ".",
        verdict="not found",
    )


def _error_is_a_rate(scale: Scale) -> bool:
    """Whether an error is a share of wrong labels. On an ordinal scale it is a distance."""
    return scale.kind != "ordinal"


def calibration_finding(result: Calibration) -> Finding:
    """The mean gap between predicted and observed shares, beside what chance would leave."""
    figures = {"label": result.label, "labels": result.bins["labels"].sum()}
    figures |= {"points": 100 * result.error, "by_chance": 100 * result.by_chance}
    figures |= result.bins.iloc[-1][["predicted", "observed"]].to_dict()
    claim = "a label near the one it predicts" if result.near else "its likeliest label"
    wording = "Where the model is surest of " + ("{label:quoted}" if result.label else claim)
    wording += (
        ", it gives a chance of {predicted:.0%}, and {observed:.0%} come true. Over "
        "{labels:count label}, its chances are off by {points:.1f} points on average; a perfect "
        "model would show about {by_chance:.1f} on so many."
    )
    wording += CHANCES_OF_JUDGES.get(result.source, "")
    return Finding("calibration", wording, figures=figures)


def uncertainty_finding(result: Uncertainties, settings: Settings, folds: int) -> Finding:
    """The run's measure of uncertainty beside the best of the baselines."""
    own = result.measures.loc[EXPECTED]
    figures = {"judged": result.judged, "r": own["r"]}
    finding = partial(Finding, "uncertainty", interval=(own["low"], own["high"]))
    wording = "On {judged:count test post}" + (" (the folds pooled)" if folds > 1 else "")
    wording += (
        ", the run's uncertainty follows real disagreement with a correlation of {r:number} "
        "(likely {low:number} to {high:number}), where 0 is not at all and 1 is perfectly."
    )
    baselines = result.measures.filter(BASELINE_MEASURES.values(), axis=0).dropna(subset="r")
    if baselines.empty:
        return finding(wording, figures=figures)
    best = baselines.loc[baselines["r"].idxmax()]
    clear, direction = best["beyond_noise"], "ahead" if own["r"] > best["r"] else "behind"
    wording += " The best of the other measures ({baseline}) has {baseline_r:number}; "
    wording += "the run is {direction} by more than chance." if clear else "the gap may be chance."
    if settings.fine_tune and settings.model != "majority":
        wording += (
            " Those measures use the frozen encoder, so fine-tuning counts in the run's favour."
        )
    beside = {"baseline": best.name, "baseline_r": best["r"], "direction": direction}
    return finding(wording, verdict="found" if clear else "not found", figures=figures | beside)


def training_finding(card: Card, *others: Card) -> Finding:
    """How a model was trained and whom it predicts. `others` are the run's later fits."""
    if card.settings.model == JUDGE:
        return Finding("training", "This is an outside judge, so nothing was trained here.")
    voters, network, wording = card.voters, card.network, "{model}"
    figures = {"model": card.settings.model, "seed": card.settings.seed, "noun": voters.noun}
    figures |= {"device": card.device.upper(), "voters": len(voters), "few": len(voters.left_out)}
    if network:
        figures |= {"encoder": network.encoder.name, "processes": network.processes}
        wording += " on the fine-tuned" if network.tuned else " on the frozen"
        wording += " encoder {encoder}"
    if network and network.processes > 1:
        wording += ", trained on {processes} {device} processes with seed {seed}."
    else:
        wording += ", trained on the {device} with seed {seed}."
    if len(voters) > 1:
        few = ", and leaves {few:,} with few labels out of the majority."
        wording += " It predicts {voters:count {noun}}" + (few if voters.left_out else ".")
    elif voters.noun == EVERYONE and not voters.learn_majority:
        wording += " It predicts how the votes on a post split."
    if losses := [pair for each in (card, *others) if (pair := _tuning_losses(each))]:
        before, after = np.mean(losses, axis=0).tolist()
        figures |= {"before": before, "after": after, "fits": len(losses)}
        wording += " Fine-tuning " + ("lowered" if after < before else "did not help: it took")
        wording += " the validation loss from {before:.4f} to {after:.4f}"
        wording += ", on average over {fits} fits." if len(losses) > 1 else "."
    return Finding("training", wording, figures=figures)


def _tuning_losses(card: Card) -> tuple[float, float] | None:
    """The validation loss before and after fine-tuning, if one encoder was tuned."""
    network = card.network
    if not (network and len(network.tuned) == 1 and network.tuned[0].curve):
        return None
    curves = network.curve, network.tuned[0].curve
    before, after = (curve[best_epoch(curve)].validation_loss for curve in curves)
    return (before, after) if before and after else None


def new_posts_note(splitting: Splitting) -> str:
    """Which of a run's models predicts new text; empty if it has only one."""
    if splitting.fits == 1:
        return ""
    note = f"This run trained {splitting.fits} models, and the first predicts any text you give it."
    if splitting.folds:
        note += " In its results, each test post is judged by the model that didn't train on it."
    return note


def few_voters_warning(voters: Voters) -> Finding | None:
    """That most voters are left out of the predicted majority; None if they aren't."""
    if (voting := len(voters) - len(voters.left_out)) >= len(voters.left_out):
        return None
    return Finding(
        "few voters",
        "Only {voting:,} of {voters:count {noun}} have enough training labels to vote, so the "
        "predicted majority and its uncertainty rest on them alone.",
        figures={"voting": voting, "voters": len(voters), "noun": voters.noun},
    )


def shared_ids_note(dataset: Dataset, cards: Sequence[Card]) -> str:
    """What is assumed of annotators whose ids any fit knows; empty if there are none."""
    known = {name for card in cards for name in card.voters.voter_of}
    shared = int(dataset.annotators.index.isin(known).sum())
    note = f"The run has the ids of {count(shared, 'annotator')} here, and takes them for the same"
    return f"{note} people." if shared and not dataset.anonymous else ""


def own_view_note(run: str, view: View, *, judge: bool = False) -> str:
    """For a run that was trained under other filters, or another tie rule, than are in view."""
    data = f"its own view ({view.describe()})" if view.describe() else "all the data"
    if judge:
        return (
            f'"{run}" was saved on {data}. Its audit follows the filters; its other figures don\'t.'
        )
    return f'"{run}" was trained and tested on {data}. Its figures follow that.'
