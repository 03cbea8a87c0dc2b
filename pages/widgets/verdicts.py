"""The lead of a page that speaks of a model."""

from dissensus.findings.record import Finding, paragraph
from pages.widgets import text, view


def lead(finding: Finding, next_step: str = "", *, task: str | None = None) -> None:
    """The verdict, and what to do next. With several tasks it names this one, or that in view."""
    named = view.task_to_name(task)
    text.finding(paragraph(finding.on_task(named), next_step))
