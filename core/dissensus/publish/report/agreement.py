"""The report on agreement with the majority, overall and by group."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go

from dissensus.agreement.kappa import Agreement
from dissensus.agreement.release import TESTS, split_by
from dissensus.agreement.significance import LEVEL, MIN_GROUP
from dissensus.data import Scale
from dissensus.data.wording import count, quoted
from dissensus.figures.agreement import BINS, firmness_bar, kappa_histogram, rate_dots
from dissensus.findings import groups as findings
from dissensus.findings.agreement import (
    alpha_finding,
    firmness_note,
    majority_finding,
    median_finding,
    overruled_finding,
)
from dissensus.findings.release import QUESTION
from dissensus.publish.report.blocks import Block, Bullets, Chart, Column, Facts, Table, Text
from dissensus.publish.report.inputs import ReportInputs


def agreement_section(inputs: ReportInputs) -> Iterator[Block]:
    """The advice on release, then alpha and the kappas."""
    result, release = inputs.agreement, inputs.release
    yield Text([QUESTION, release.advice], "finding")
    if median := median_finding(inputs.dataset):
        yield Text(median, "note")
    yield Chart(firmness_bar(release.counts), firmness_note(inputs.dataset.scale))
    yield Bullets("Who is left out", release.left_out_findings)
    yield Bullets("What this data can't tell", release.cannot_tell_findings)
    yield Text("Agreement with each other and with the majority", "heading")
    yield Text(alpha_finding(result.alpha))
    if inputs.privacy.allows(kappas := majority_finding(result)):
        yield Text(kappas)
    else:
        yield Text(overruled_finding(result))
        yield Text(f"Kappa is withheld: fewer than {MIN_GROUP} annotators have one.", "withheld")
    if len(result.kappa) >= MIN_GROUP:
        yield Chart(_histogram(result), "How well the majority label represents the annotators.")
    left_out = "left without a majority" if inputs.dataset.anonymous else "left out of the kappas"
    tied = "counted as positive" if result.rules.ties == "positive" else left_out
    facts: dict[str, object] = {
        "Tied items": f"{result.tied_items:,}, {tied}",
        "Own vote": "counts towards the majority",
    }
    if not inputs.dataset.anonymous:
        facts["Fewest items for a kappa"] = result.rules.min_items
    yield Facts(facts | {"Seed": 0})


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
    yield Text(findings.overview_findings(tests), "finding")
    yield Table.of(
        tests,
        "Trait",
        kappa_p=Column.p_values("p: represented unequally"),
        rate_p=Column.p_values("p: label differently"),
        assignment=Column.decimals("Shared items, within / across", 2),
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
    with_kappa = trait.shown_among(inputs.agreement.kappa.index)
    with_rate = trait.shown_among(split.rates.annotators)
    yield Text(f"By {quoted([name])}", "heading")
    yield Text([findings.gap_finding(split), findings.rates_finding(split, dataset.scale)])
    if warning := findings.assignment_warning(split):
        yield Text(warning)

    table = split.rates.groups.loc[trait.shown].join(split.kappas.groups["mean_kappa"])
    table = table.astype(object)
    table.loc[~table.index.isin(with_kappa), "mean_kappa"] = "withheld"
    table.loc[~table.index.isin(with_rate), ["label", "own", "others"]] = "withheld"
    yield Table.of(table, "Group", **_columns(dataset.scale))
    if unlisted := len(dataset.annotators) - int(trait.groups.isin(trait.shown).sum()):
        yield Text(
            f"Not listed: {count(unlisted, 'annotator')} without a value, or in groups that the "
            "first section merges so that no small one stands out.",
            "note",
        )
    if not trait.shown == with_kappa == with_rate:
        yield Text(
            f"By {quoted([name])}, some figures would rest on under {MIN_GROUP} annotators, or "
            "give away one that does.",
            "withheld",
        )
    rates = split.rates.groups.loc[with_rate].dropna(subset="difference")
    if len(rates) and (inputs.release.traits.loc[name, TESTS] <= LEVEL).any():
        figure = rate_dots(replace(split.rates, groups=rates), dataset.scale, trait.groups)
        yield Chart(figure, "The groups' labels beside everyone else's, on the same items.")


def _columns(scale: Scale) -> dict[str, Column]:
    columns = {
        "annotators": Column.counts("Annotators"),
        "mean_kappa": Column.decimals("Mean kappa"),
    }
    if scale.kind == "ordinal":
        own = Column.decimals("Mean label", 2)
    elif scale.kind == "nominal":
        columns["label"], own = Column("Differs most on"), Column.shares("Its share")
    else:
        own = Column.shares(f"Share labelled {quoted([scale.positive])}")
    return columns | {"own": own, "others": own._replace(title="Others, on the same items")}
