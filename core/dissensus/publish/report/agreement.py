"""The report on agreement with the majority, overall and by group."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dissensus.agreement.kappa import Agreement
from dissensus.agreement.majority import FIRM
from dissensus.agreement.release import TESTS, TraitSplit, split_by
from dissensus.agreement.significance import LEVEL, MIN_GROUP
from dissensus.data.dataset import Dataset
from dissensus.data.scale import Scale
from dissensus.data.traits import MISSING, with_missing
from dissensus.data.wording import count, quoted
from dissensus.figures.agreement import BINS, firmness_bar, kappa_histogram, rate_dots
from dissensus.findings.agreement import alpha_finding, majority_finding, overruled_finding
from dissensus.findings.groups import (
    assignment_warning,
    gap_finding,
    overview_finding,
    rates_finding,
)
from dissensus.publish.privacy import PublicTrait
from dissensus.publish.report.blocks import (
    WITHHELD,
    Block,
    Bullets,
    Chart,
    Column,
    Facts,
    Table,
    Text,
    decimal,
    names_any,
    p_column,
    percent,
    whole,
)
from dissensus.publish.report.inputs import ReportInputs


def agreement_section(inputs: ReportInputs) -> Iterator[Block]:
    """The advice on release, then alpha and the kappas."""
    result, release = inputs.agreement, inputs.release
    yield Text(f"Can the majority label be released? {release.answer}", "finding")
    yield Chart(
        firmness_bar(release.counts),
        f"A majority is firm if it holds in {FIRM:.0%} of resamples of the item's votes.",
    )
    yield from _left_out(inputs)
    yield Bullets("What this data can't tell", release.cannot_tell)
    yield Text("Agreement with each other and with the majority", "heading")
    yield Text(alpha_finding(result.alpha))
    if 0 < len(result.kappa) < MIN_GROUP:
        yield Text(overruled_finding(result))
        yield Text(f"Kappa is withheld: fewer than {MIN_GROUP} annotators have one.", "withheld")
    else:
        yield Text(majority_finding(result))
    if len(result.kappa) >= MIN_GROUP:
        yield Chart(_histogram(result), "How well the majority label represents the annotators.")
    yield Facts(
        {
            "Tied items": f"{result.tied_items:,}, left out of the kappas",
            "Own vote": "counts towards the majority",
            "Fewest items for a kappa": result.rules.min_items,
            "Seed": 0,
        }
    )


def _left_out(inputs: ReportInputs) -> Iterator[Block]:
    with_kappa, sentences = inputs.agreement.kappa.index, inputs.release.left_out
    hidden = {name: trait.hidden_among(with_kappa) for name, trait in inputs.traits.items()}
    private = {
        sentence: name
        for name, groups in hidden.items()
        for sentence in sentences
        if sentence.startswith(f"By {quoted([name])}") and names_any(sentence, groups)
    }
    public = [
        f"By {quoted([private[sentence]])}, a group is left out; the details are withheld."
        if sentence in private
        else sentence
        for sentence in sentences
    ]
    yield Bullets("Who is left out", public)


def _histogram(result: Agreement) -> go.Figure:
    """The page's figure holds every annotator's kappa, in order of id; this one, only the bars."""
    figure = kappa_histogram(result.kappa, result.chance_kappa)
    bins = np.floor(np.sort(figure.data[0].x) / BINS["size"] + 1e-9)
    centres = ((bins + 0.5) * BINS["size"]).round(3)
    figure.update_traces(x=centres.tolist())
    tallest = int(np.unique_counts(bins).counts.max())
    figure.update_yaxes(range=[0, 1.15 * tallest])
    return figure.update_xaxes(range=[min(centres[0], 0) - 0.06, 1.06])


def groups_section(inputs: ReportInputs) -> Iterator[Block]:
    """Every trait's tests, then each trait's groups."""
    inputs.require_traits()
    tests = inputs.release.traits
    yield Text(overview_finding(tests), "finding")
    yield Table.of(
        tests,
        "Trait",
        kappa_p=p_column("p: represented unequally"),
        rate_p=p_column("p: label differently"),
        assignment=decimal("Shared items, within / across", 2),
    )
    yield Text(
        "A dash means that the groups are too small to test, or mostly saw different items. A "
        "ratio of 1 means that items were handed out without regard to the trait. Below, mean "
        "kappa is over the members who have one.",
        "note",
    )
    for name in tests.index:
        if inputs.traits[name].shown:
            yield from _trait(inputs, name)
    yield Facts(
        {
            "Representation": "Welch's test on kappa, allowing for the items that each was given",
            "Labels": "a permutation test over annotators, on the same items",
            "Correction": "Benjamini–Hochberg, over all traits and both tests",
            "Smallest group to test": MIN_GROUP,
            "Seed": 0,
        }
    )


def _trait(inputs: ReportInputs, name: str) -> Iterator[Block]:
    dataset, trait = inputs.dataset, inputs.traits[name]
    split = split_by(dataset, inputs.agreement, inputs.release, name)
    no_kappa = trait.hidden_among(inputs.agreement.kappa.index)
    no_rate = trait.hidden_among(_met_outsiders(dataset, trait), also=[MISSING])
    yield Text(f"By {quoted([name])}", "heading")
    yield Text(f"{_gap_finding(split, no_kappa)} {_rates_finding(split, dataset.scale, no_rate)}")
    if warning := assignment_warning(split.assignment):
        yield Text(warning)

    table = split.rates.groups.loc[trait.shown].join(split.kappas.groups["mean_kappa"])
    table = table.astype(object)
    table.loc[table.index.isin(no_kappa), "mean_kappa"] = WITHHELD
    table.loc[table.index.isin(no_rate), ["label", "own", "others"]] = WITHHELD
    yield Table.of(table, "Group", **_columns(dataset.scale))
    if unlisted := len(dataset.annotators) - int(trait.groups.isin(trait.shown).sum()):
        yield Text(
            f"Not listed: {count(unlisted, 'annotator')} without a value, or in groups that the "
            "first section merges so that no small one stands out.",
            "note",
        )
    if set(trait.shown) & {*no_kappa, *no_rate}:
        yield Text(
            f"By {quoted([name])}, some figures would rest on under {MIN_GROUP} annotators, or "
            "give away one that does.",
            "withheld",
        )
    rates = split.rates.groups.dropna(subset="difference").drop(no_rate, errors="ignore")
    if len(rates) and (inputs.release.traits.loc[name, TESTS] <= LEVEL).any():
        figure = rate_dots(replace(split.rates, groups=rates), dataset.scale, trait.groups)
        yield Chart(figure, "The groups' labels beside everyone else's, on the same items.")


def _gap_finding(split: TraitSplit, hidden: list[str]) -> str:
    sentence = gap_finding(split)
    if split.corrected_p[0] <= LEVEL and {split.gap.worst, split.gap.best} & set(hidden):
        return "The majority represents these groups unequally; the details are withheld."
    return sentence


def _rates_finding(split: TraitSplit, scale: Scale, hidden: list[str]) -> str:
    sentence = rates_finding(split, scale)
    if math.isnan(split.rates.p) and names_any(sentence, hidden):
        return "Their labels aren't tested: too few groups are large enough."
    if split.corrected_p[1] <= LEVEL and names_any(sentence, hidden):
        return "They label the same items differently; the widest gap is withheld."
    return sentence


def _met_outsiders(dataset: Dataset, trait: PublicTrait) -> pd.Index:
    """The annotators whom their group's rate rests on: those who share an item with another."""
    rows = dataset.annotations
    groups = rows["annotator"].map(with_missing(trait.groups).cat.codes)
    mixed = groups.groupby(rows["item"]).transform("nunique") > 1
    return pd.Index(rows["annotator"][mixed].unique())


def _columns(scale: Scale) -> dict[str, Column]:
    columns = {"annotators": whole("Annotators"), "mean_kappa": decimal("Mean kappa")}
    others = "Others, on the same items"
    if scale.kind == "ordinal":
        return columns | {"own": decimal("Mean label", 2), "others": decimal(others, 2)}
    if scale.kind == "nominal":
        columns |= {"label": Column("Differs most on"), "own": percent("Its share")}
        return columns | {"others": percent(others)}
    own = percent(f"Share labelled {quoted([scale.positive])}")
    return columns | {"own": own, "others": percent(others)}
