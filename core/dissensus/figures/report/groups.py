"""Whether groups of annotators are represented unequally, or label differently."""

import math
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from dissensus.agreement import group_findings
from dissensus.agreement.anonymity import PublicTrait
from dissensus.agreement.overview import TESTS
from dissensus.agreement.significance import LEVEL, MIN_GROUP
from dissensus.agreement.split import TraitSplit, split_by
from dissensus.dataset import Dataset
from dissensus.figures.rates import rate_dots
from dissensus.figures.report.blocks import (
    WITHHELD,
    Block,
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
from dissensus.figures.report.subject import Subject
from dissensus.scale import Scale
from dissensus.traits import MISSING, with_missing
from dissensus.wording import count, quoted


def blocks(subject: Subject) -> Iterator[Block]:
    """Every trait's tests, then each trait's groups."""
    subject.require_traits()
    tests = subject.release.traits
    yield Text(group_findings.overview_finding(tests), "finding")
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
        if subject.traits[name].shown:
            yield from _trait(subject, name)
    yield Facts(
        {
            "Representation": "Welch's test on kappa, allowing for the items that each was given",
            "Labels": "a permutation test over annotators, on the same items",
            "Correction": "Benjamini–Hochberg, over all traits and both tests",
            "Smallest group to test": MIN_GROUP,
            "Seed": 0,
        }
    )


def _trait(subject: Subject, name: str) -> Iterator[Block]:
    dataset, trait = subject.dataset, subject.traits[name]
    split = split_by(dataset, subject.agreement, subject.release, name)
    no_kappa = trait.hidden_among(subject.agreement.kappa.index)
    no_rate = trait.hidden_among(_met_outsiders(dataset, trait), also=[MISSING])
    yield Text(f"By {quoted([name])}", "heading")
    yield Text(f"{_gap_finding(split, no_kappa)} {_rates_finding(split, dataset.scale, no_rate)}")
    if warning := group_findings.assignment_warning(split.assignment):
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
    if len(rates) and (subject.release.traits.loc[name, TESTS] <= LEVEL).any():
        figure = rate_dots(replace(split.rates, groups=rates), dataset.scale, trait.groups)
        yield Chart(figure, "The groups' labels beside everyone else's, on the same items.")


def _gap_finding(split: TraitSplit, hidden: list[str]) -> str:
    sentence = group_findings.gap_finding(split)
    if split.corrected_p[0] <= LEVEL and {split.gap.worst, split.gap.best} & set(hidden):
        return "The majority represents these groups unequally; the details are withheld."
    return sentence


def _rates_finding(split: TraitSplit, scale: Scale, hidden: list[str]) -> str:
    sentence = group_findings.rates_finding(split, scale)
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
