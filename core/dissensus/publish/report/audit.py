"""The report on outside judges."""

from collections.abc import Iterator

from dissensus.bias.audit import audit_judges
from dissensus.evaluation.calibration import calibration
from dissensus.evaluation.fitness import measure_fitness
from dissensus.findings import audit as findings
from dissensus.findings.fitness import fitness_finding
from dissensus.findings.models import calibration_finding
from dissensus.publish.report.blocks import Block, Bullets, Column, Table, Text
from dissensus.publish.report.inputs import ReportInputs
from dissensus.publish.report.models import own_views, whom_it_serves


def judges_section(inputs: ReportInputs) -> Iterator[Block]:
    """Each saved judge's audit on what is in view, and what it is good for as a run."""
    if not inputs.judges:
        return
    judges = [run.results.held_out.judge for run in inputs.judges]
    audit = audit_judges(inputs.dataset, [judge for judge in judges if judge])
    task = inputs.dataset.task if len(inputs.tasks) > 1 else None
    if len(judges) > 1:
        table = findings.audit_table(audit)
        yield Text(findings.ranking_finding(audit.ranking), "finding")
        yield Table.of(table, "Judge", **{title: Column(title) for title in table})
    for run in inputs.judges:
        own, held_out = audit.judges[run.name], run.results.held_out
        yield Text(run.name, "heading")
        yield Text(findings.stand_in_finding(own).on_task(task), "finding")
        for question, answers in findings.questions(audit, run.name).items():
            yield Bullets(question, answers)
        fitness = fitness_finding(run.name, measure_fitness([held_out]), held_out)
        yield Bullets("What is it good for?", [fitness, calibration_finding(calibration(held_out))])
        yield from own_views(inputs, [run])
        if inputs.traits and len(held_out.answers.annotator):
            yield from whom_it_serves(inputs, run)
        yield Text([*findings.answers_findings(own), findings.stand_in_note(own)], "note")
