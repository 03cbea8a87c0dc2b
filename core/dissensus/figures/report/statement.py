"""A data statement to complete, under the headings of Bender & Friedman (2018)."""

from collections.abc import Iterator

from dissensus.dataset import Dataset
from dissensus.figures.report.blocks import Block, Question, Text
from dissensus.figures.report.subject import Subject
from dissensus.wording import count, quoted


def blocks(subject: Subject) -> Iterator[Block]:
    """Each heading with what the data shows. Only the curators know the rest."""
    dataset = subject.dataset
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
        ["The labels come from a simulation, not from people."] if dataset.simulated else [],
        "Which datasets does this one draw on, and where are their statements?",
    )


def _annotators(dataset: Dataset) -> list[str]:
    if dataset.annotations.empty:
        return ["The labels are aggregated, so the data says nothing of who gave them."]
    who = count(len(dataset.annotators), "simulated " * dataset.simulated + "annotator")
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
