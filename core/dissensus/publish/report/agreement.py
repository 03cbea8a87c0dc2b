"""The report on agreement with the majority, overall and by group."""

from collections.abc import Iterator
from dataclasses import replace

import plotly.graph_objects as go

from dissensus.agreement.outvoted import Outvoting, compare_outvoting, measure_outvoting
from dissensus.agreement.release import TESTS, TraitSplit, split_by
from dissensus.agreement.significance import LEVEL, MIN_GROUP
from dissensus.data import Scale
from dissensus.data.wording import count, quoted
from dissensus.figures.agreement import firmness_bar, kappa_histogram, outvoted_bars, rate_dots
from dissensus.findings import groups as findings
from dissensus.findings.agreement import (
    alpha_finding,
    firmness_note,
    histogram_note,
    majority_finding,
    median_finding,
    overruled_finding,
)
from dissensus.findings.coefficients import coefficient_findings, coefficient_table
from dissensus.findings.outvoted import lead_findings, outvoted_finding, outvoted_gap_finding
from dissensus.findings.record import Finding
from dissensus.findings.release import release_verdict
from dissensus.publish.report.blocks import Block, Bullets, Chart, Column, Facts, Table, Text
from dissensus.publish.report.inputs import ReportInputs


def agreement_section(inputs: ReportInputs) -> Iterator[Block]:
    """Who is outvoted and the advice on release, then alpha and the kappas."""
    result, release = inputs.agreement, inputs.release
    outvoting, gap = measure_outvoting(inputs.dataset, result.rules), None
    if release.differing:
        split = split_by(inputs.dataset, result, release, release.differing[0])
        gap = _outvoted_gap(inputs, outvoting, split)
    shown = gap if gap and inputs.privacy.allows(gap) else None
    first, *rest = lead_findings(outvoted_finding(outvoting), shown)
    yield Text([first.on_task(inputs.task_to_name), *rest], "finding")
    if label := outvoting.most_outvoted:
        caption = "How often each label loses to the majority, whoever gives it."
        yield _chart(outvoted_bars(outvoting.labels, label), caption)
    yield Text(release_verdict(release).on_task(inputs.task_to_name), "finding")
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
        caption = "How closely each annotator follows the majority. "
        figure = kappa_histogram(result.kappa, result.chance_kappa)
        yield Chart(figure, caption + histogram_note(result.chance_kappa))
    left_out = "left without a majority" if inputs.dataset.anonymous else "left out of the kappas"
    tied = "counted as positive" if result.rules.ties == "positive" else left_out
    facts: dict[str, object] = {
        "Tied items": f"{result.tied_items:,}, {tied}",
        "Own vote": "counts towards the majority",
    }
    if not inputs.dataset.anonymous:
        facts["Fewest items for a kappa"] = result.rules.min_items
    yield Facts(facts | {"Seed": 0})
    yield Text("The coefficients that papers report", "heading")
    yield Text(coefficient_findings(result.coefficients, with_raw=False))
    yield Table.of_text(coefficient_table(result.coefficients).set_index("Coefficient"))


def _chart(figure: go.Figure, caption: str) -> Chart:
    """A page's figure without the unescaped names that a click on it would need."""
    return Chart(figure.update_traces(customdata=None), caption)


def _outvoted_gap(inputs: ReportInputs, outvoting: Outvoting, split: TraitSplit) -> Finding | None:
    table = compare_outvoting(outvoting, inputs.dataset.groups(split.kappas.trait))
    return outvoted_gap_finding(outvoting, table, split)


def groups_section(inputs: ReportInputs) -> Iterator[Block]:
    """Every trait's tests, then each trait's groups."""
    inputs.require_traits()
    tests = inputs.release.traits
    first, second = findings.overview_findings(tests)
    yield Text([first.on_task(inputs.task_to_name), second], "finding")
    yield Table.of(
        tests,
        "Trait",
        kappa_p=Column.p_values("p: majority takes sides"),
        rate_p=Column.p_values("p: label differently"),
        assignment=Column.decimals("Shared items, within / across", 2),
    )
    yield Text(
        "A dash means that the groups are too small to test, or mostly saw different items. A "
        "ratio of 1 means that items were handed out without regard to the trait. Below, mean "
        "kappa is over the members who have one.",
        "note",
    )
    outvoting = measure_outvoting(inputs.dataset, inputs.agreement.rules)
    for name in tests.index:
        if inputs.traits[name].shown:
            yield from _trait(inputs, outvoting, name)
    yield Facts(
        {
            "Representation": "Welch's test on kappa, allowing for the items that each was given",
            "Labels": "a permutation test over annotators, on the same items",
            "Correction": "Benjamini–Hochberg, over all traits and both tests",
            "Smallest group to test": MIN_GROUP,
            "Seed": 0,
        }
    )


def _trait(inputs: ReportInputs, outvoting: Outvoting, name: str) -> Iterator[Block]:
    dataset, trait = inputs.dataset, inputs.traits[name]
    split = split_by(dataset, inputs.agreement, inputs.release, name)
    with_kappa = trait.shown_among(inputs.agreement.kappa.index)
    with_rate = trait.shown_among(split.rates.annotators)
    yield Text(f"By {quoted([name])}", "heading")
    if (gap := _outvoted_gap(inputs, outvoting, split)) and gap.verdict != "untested":
        yield Text(gap.on_task(inputs.task_to_name))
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
        yield _chart(figure, "The groups' labels beside everyone else's, on the same items.")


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
