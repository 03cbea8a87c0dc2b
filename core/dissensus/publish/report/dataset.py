"""The report on what a dataset holds and who labelled it, with a data statement to complete."""

from collections.abc import Iterator

from dissensus.agreement.groups import coverage
from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset
from dissensus.data.wording import count, quoted
from dissensus.figures.bars import label_bars, labels_each
from dissensus.findings.health import (
    AIMS,
    abstentions_finding,
    check_health,
    size_finding,
    support_finding,
)
from dissensus.findings.paper import exclusion_finding
from dissensus.publish.privacy import PublicTrait
from dissensus.publish.report.blocks import Block, Chart, Column, Question, Table, Text
from dissensus.publish.report.inputs import ReportInputs


def dataset_section(inputs: ReportInputs) -> Iterator[Block]:
    """What it can support, its size and labels, then its annotators by each trait."""
    dataset, health = inputs.dataset, check_health(inputs.dataset)
    yield Text(support_finding(inputs.view.dataset, health), "finding")
    yield Text(size_finding(inputs.view.dataset, inputs.whole))
    yield from (Text(exclusion_finding(each, [dataset])) for each in inputs.exclusions)
    if inputs.view.selection:
        sentences = [f"In view: {dataset.describe()}. What follows is about those."]
        if excluded := len(inputs.view.selection.exclude):
            sentences.insert(
                0, f"Whoever made this report left out {count(excluded, 'annotator')}."
            )
        yield Text(sentences)
    analyses = health.analyses.assign(why=list(health.findings.values()))
    analyses = analyses.rename(index=lambda name: f"To {AIMS[name]}")
    yield Table.of(analyses, "Aim", supported=Column("Enough data?"), why=Column("Why"))
    yield Text("The labels", "heading")
    shares = dataset.label_shares().to_frame("Labels").T
    yield Chart(label_bars(shares, dataset.scale), "How often each label was chosen.")
    if abstentions := abstentions_finding(dataset):
        yield Text(abstentions)
    if len(dataset.annotations):
        yield Chart(labels_each(health.per_item, "item"), "How many people labelled each item.")
    if inputs.import_notes:
        yield Text(
            f"The import left {count(inputs.import_notes, 'note')}, which the Data page shows. "
            "Notes can name annotators, so they aren't repeated here.",
            "withheld",
        )
    if inputs.traits and len(dataset.annotators):
        yield Text("The annotators", "heading")
        for name, trait in inputs.traits.items():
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
        annotators=Column.counts("Annotators"),
        share_of_labels=Column.shares("Share of labels"),
        items_reached=Column.shares("Share of items seen"),
    )
    if trait.hidden:
        pooled = count(int((trait.pooled == trait.pool).sum()), "annotator")
        yield Text(
            f"By {quoted([name])}, {pooled} share one row, so that no group of under {MIN_GROUP} "
            "people has a row of its own. Those with no value count as a group.",
            "withheld",
        )


def statement_section(inputs: ReportInputs) -> Iterator[Block]:
    """Each heading with what the data shows. Only the curators know the rest."""
    dataset = inputs.dataset
    yield Text(
        "The headings follow Bender & Friedman (2018). What the data shows is filled in, and the "
        "boxes are for what only its curators know.",
        "note",
    )
    yield Question(
        "Curation rationale",
        [
            f"The task {quoted([dataset.task])} has {count(len(dataset.items), 'item')}.",
            f"The scale is {dataset.scale.describe()}.",
        ],
        "Why were these items chosen, how were they sampled, and what was left out?",
    )
    yield Question(
        "Language variety", [], "Which languages and dialects? Give a tag such as en-IE for each."
    )
    yield Question(
        "Speaker demographic",
        [],
        "Who wrote the texts? Say what is known of their age, gender, origin and first language.",
    )
    yield Question(
        "Annotator demographic",
        _annotators(dataset),
        "How were annotators recruited, trained and paid, and what did they consent to?",
    )
    yield Question(
        "Speech situation",
        _situation(dataset),
        "When and where were the texts produced, for whom, and with how much forethought?",
    )
    yield Question("Text characteristics", _texts(dataset), "Which genres and topics?")
    yield Question("Recording quality", [], "If the texts were transcribed: from what, and how?")
    yield Question("Other", [], "The licence, ethical review, intended uses, and whom to contact.")
    yield Question(
        "Provenance appendix",
        _origin(dataset),
        "Which datasets does this one draw on, and where are their statements?",
    )


def _origin(dataset: Dataset) -> list[str]:
    if dataset.wholly_simulated:
        return ["The labels come from a simulation, not from people."]
    return ["Reviewers' decisions were added to simulated labels."] if dataset.simulated else []


def _annotators(dataset: Dataset) -> list[str]:
    if dataset.annotations.empty:
        return ["The labels are aggregated, so the data says nothing of who gave them."]
    if dataset.anonymous:
        return [f"There are {dataset.describe()}, so the data says nothing of who gave them."]
    noun = "simulated annotator" if dataset.wholly_simulated else "annotator"
    who = count(len(dataset.annotators), noun)
    labels = f"{who} gave {count(len(dataset.annotations), 'label')}."
    if not dataset.traits:
        return [labels, "No traits are recorded."]
    return [labels, f"The first section counts them by {quoted(dataset.traits, most=20)}."]


def _situation(dataset: Dataset) -> list[str]:
    replies = dataset.items["context"].count() if "context" in dataset.items else 0
    items = count(len(dataset.items), "item")
    return [f"A context is recorded for {replies:,} of {items}."] if replies else []


def _texts(dataset: Dataset) -> list[str]:
    if not dataset.has_text:
        return ["The dataset has no texts."]
    texts = dataset.items["text"].dropna().astype("str")
    return [
        f"There is a text for {len(texts):,} of {count(len(dataset.items), 'item')}, and "
        f"{count(texts.nunique(), 'different text')} in all.",
        f"The median length is {texts.str.len().median():,.0f} characters.",
    ]
