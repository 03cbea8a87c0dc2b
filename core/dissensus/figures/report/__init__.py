"""The report: a module for each section, which lays out the same results as its page."""

from dissensus.figures.report import (
    agreement,
    bias,
    clusters,
    groups,
    makeup,
    models,
    rationales,
    statement,
)
from dissensus.figures.report.blocks import Section, or_why_not
from dissensus.figures.report.page import render
from dissensus.figures.report.subject import Subject
from dissensus.models.progress import Progress, Step, silently

SECTIONS = {
    "The dataset": makeup.blocks,
    "Data statement": statement.blocks,
    "Agreement": agreement.blocks,
    "Groups": groups.blocks,
    "Clusters": clusters.blocks,
    "Models": models.blocks,
    "Rationales": rationales.blocks,
    "Bias": bias.blocks,
}


def write_report(subject: Subject, progress: Progress = silently) -> str:
    """Every section, as one HTML page. A section that can't be had says why."""
    sections = []
    for done, (title, blocks) in enumerate(SECTIONS.items()):
        progress(Step(f"Writing: {title}", done, len(SECTIONS)))
        sections.append(Section(title, list(or_why_not(blocks(subject)))))
    return render(subject, sections)
