"""The report on outside judges."""

from collections.abc import Iterator

from dissensus.bias.audit import audit_judges
from dissensus.evaluation.calibration import calibration
from dissensus.evaluation.fitness import measure_fitness
from dissensus.findings import audit as findings
from dissensus.findings.fitness import fitness_finding
from dissensus.findings.models import calibration_finding
from dissensus.publish.report.blocks import Block, Bullets, Table, Text
from dissensus.publish.report.inputs import ReportInputs
from dissensus.publish.report.models import own_views, whom_it_serves


def judges_section(inputs: ReportInputs) -> Iterator[Block]:
    """Each saved judge's audit on what is in view, and what it is good for as a run."""
    dataset, judges = inputs.dataset, []
    for run in inputs.judges:
        if (judge := run.results.held_out.judge) and judge.annotator:
            dataset = dataset.only_annotations(dataset.annotations["annotator"] != judge.annotator)
        elif judge:
            judges.append(judge)
    if len(judges) < len(inputs.judges):
        yield Text("Any judge that is one of the annotators is left out.", "withheld")
    if not judges:
        return
    audit = audit_judges(dataset, judges)
    for reason in audit.skipped.values():
        yield Text(reason, "missing")
    if len(audit.judges) > 1:
        yield Text(findings.ranking_finding(audit.ranking), "finding")
        yield Table.of_text(findings.audit_table(audit))
    for run in (run for run in inputs.judges if run.name in audit.judges):
        own, held_out = audit.judges[run.name], run.results.held_out
        yield Text(run.name, "heading")
        yield Text(findings.stand_in_finding(own).on_task(inputs.task_to_name), "finding")
        for question, answers in findings.questions(audit, run.name).items():
            yield Bullets(question, answers)
        fitness = fitness_finding(run.name, measure_fitness([held_out]), held_out)
        yield Bullets("What is it good for?", [fitness, calibration_finding(calibration(held_out))])
        yield from own_views(inputs, [run])
        if inputs.traits and len(held_out.answers.annotator):
            yield from whom_it_serves(inputs, run)
        yield Text([*findings.answers_findings(own), findings.stand_in_note(own)], "note")
