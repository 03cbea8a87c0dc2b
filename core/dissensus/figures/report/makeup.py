"""What the dataset holds, who labelled it, and what it can support."""

from collections.abc import Iterator

from dissensus.agreement.anonymity import PublicTrait
from dissensus.agreement.assignment import coverage
from dissensus.agreement.health import check_health
from dissensus.agreement.significance import MIN_GROUP
from dissensus.dataset import Dataset
from dissensus.figures.counts import labels_each
from dissensus.figures.report.blocks import Block, Chart, Column, Table, Text, percent, whole
from dissensus.figures.report.subject import Subject
from dissensus.figures.stacked import label_bars
from dissensus.wording import count, quoted


def blocks(subject: Subject) -> Iterator[Block]:
    """Its size and labels, then its annotators by each trait."""
    dataset, health = subject.dataset, check_health(subject.dataset)
    yield Text(
        f'"{subject.name}" holds {dataset.describe()}. Its scale is {dataset.scale.describe()}.',
        "finding",
    )
    shares = dataset.label_shares().to_frame("Labels").T
    yield Chart(label_bars(shares, dataset.scale), "Each label's share.")
    if abstained := len(dataset.abstentions):
        yield Text(f"Besides these, {count(abstained, 'abstention')}: counted, but not votes.")
    if len(dataset.annotations):
        yield Chart(labels_each(health.per_item, "item"), "How many labels the items have.")
    if subject.import_notes:
        yield Text(
            f"The import left {count(subject.import_notes, 'note')}, which the Data page shows. "
            "Notes can name annotators, so they aren't repeated here.",
            "withheld",
        )
    yield Text("What this data can carry", "heading")
    yield Table.of(health.analyses, "Analysis", supported=Column("Supported"), why=Column("Why"))
    if subject.traits and len(dataset.annotators):
        yield Text("The annotators", "heading")
        for name, trait in subject.traits.items():
            yield from _trait(dataset, name, trait)


def _trait(dataset: Dataset, name: str, trait: PublicTrait) -> Iterator[Block]:
    if trait.hidden and not trait.shown:
        yield Text(
            f"By {quoted([name])}, no group can be shown without giving away one of under "
            f"{MIN_GROUP} annotators.",
            "withheld",
        )
        return
    yield Table.of(
        coverage(dataset, trait.pooled),
        name,
        annotators=whole("Annotators"),
        share_of_labels=percent("Share of labels"),
        items_reached=percent("Items reached"),
    )
    if trait.hidden:
        pooled = count(int((trait.pooled == trait.pool).sum()), "annotator")
        yield Text(
            f"By {quoted([name])}, {pooled} share one row, so that no fewer than {MIN_GROUP} "
            "people can be told apart. Those with no value count as a group.",
            "withheld",
        )
