"""The lead of a page that speaks of a model."""

from dissensus.findings.record import Finding, paragraph
from pages.widgets import text, view


def lead(finding: Finding, next_step: str = "", *, task: str | None = None) -> None:
    """The verdict, and what to do next. With several tasks it names this one, or that in view."""
    named = (task or view.stored().task) if len(view.task_names()) > 1 else None
    text.finding(paragraph(finding.on_task(named), next_step))
