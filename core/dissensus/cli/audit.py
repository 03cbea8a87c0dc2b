"""`dissensus audit`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from dissensus.bias.audit import Audit, JudgeAudit, audit_judges
from dissensus.cli import options
from dissensus.cli.output import print_json, print_table, progress_bar, records, say, warn
from dissensus.data import DissensusError, View
from dissensus.data.judge import Judge
from dissensus.data.wording import quoted
from dissensus.findings import audit as findings
from dissensus.findings.record import Finding, paragraph
from dissensus.importing.judges import read_judges, with_threshold
from dissensus.workspace.workspace import Workspace


def audit(
    dataset: options.DatasetName,
    file: Annotated[
        Path | None, Argument(help="Each item's id, and a column a judge; else the item columns.")
    ] = None,
    judges: Annotated[
        str | None, Option(metavar="COLUMN,…", help="Columns, saved judges or annotators.")
    ] = None,
    classifier: Annotated[
        str | None, Option(metavar="NAME", help="Run this one, from Hugging Face or a folder.")
    ] = None,
    labels: Annotated[
        list[str] | None,
        Option("--map", metavar="THEIRS=OURS", help="Read a judge's answer as one of the labels."),
    ] = None,
    scores: Annotated[
        bool, Option("--scores", help="Read numbers as scores, even if they are labels too.")
    ] = False,
    threshold: Annotated[
        float | None, Option(help="Flag from this score; by default one is chosen.")
    ] = None,
    trained: Annotated[
        bool | None,
        Option("--trained-on-items/--not-trained-on-items", help="Did it learn from these items?"),
    ] = None,
    by: Annotated[str | None, Option(metavar="TRAIT", help="Test only this for a side.")] = None,
    margin: Annotated[
        float | None, Option(help="0.1, for a crowd; 0.15 for skilled people, 0.2 for experts.")
    ] = None,
    name: Annotated[
        str | None, Option(help="Save the judge as a run; several as NAME and each one's own name.")
    ] = None,
    where: options.Where = None,
    exclude: options.Exclude = None,
    ties: options.TieRule = "drop",
    task: options.Task = None,
    version: options.Version = None,
    link: options.Link = None,
    json: options.Json = False,
) -> None:
    """Set outside classifiers or language models against the people who labelled a dataset."""
    workspace = Workspace()
    view = options.view_of(dataset, task, version, where, exclude, ties, link=link)
    data, names = workspace.open(view), options.split_list(judges)
    if by:
        data.groups(by)  # a wrong name is refused before any long work
    mapped = options.split_pairs(labels) or {}
    given: dict[str, Any] = {"trained_on_items": trained, "margin": margin}
    given = {option: value for option, value in given.items() if value is not None}
    if classifier:
        if file or names:
            raise DissensusError("Give either --classifier, or a file and --judges.")
        how = given | {"labels": mapped, "threshold": threshold}
        found = [_classified(workspace, view, classifier, name, how)]
    else:
        found = [replace(j, **given) for j in _read(workspace, view, file, names, mapped, scores)]
        found = found if threshold is None else with_threshold(found, threshold)
    result = audit_judges(data, found, by=by)
    for reason in result.skipped.values():
        warn(reason)
    runs = [found[0].name] if classifier else []
    if name and not classifier:
        runs = _save(workspace, view, [each.judge for each in result.judges.values()], name)
    several = len(workspace.datasets.info(dataset, view.version).task_names) > 1
    if json:
        print_json(_document(result) | {"runs": runs})
        return
    _describe(result, data.task if several else None)
    if runs:
        say(f"Saved as {'the run' if len(runs) == 1 else 'the runs'} {quoted(runs, most=20)}.")


def _classified(
    workspace: Workspace, view: View, classifier: str, name: str | None, how: dict[str, Any]
) -> Judge:
    name = name or workspace.runs.free_name(Path(classifier).name[:60])
    run = workspace.runs.start_classifier(name, view, classifier, **how)
    try:
        with progress_bar() as progress:
            run.wait(progress)
    except KeyboardInterrupt:
        run.cancel()
        raise
    return run.judge


def _read(
    workspace: Workspace,
    view: View,
    file: Path | None,
    names: tuple[str, ...] | None,
    labels: dict[str, str],
    scores: bool,
) -> list[Judge]:
    """A saved judge's name means that judge, unless there is something to read anew."""
    stored = workspace.datasets.load(view.dataset, view.task, view.version)
    saved = {run.name: run for run in workspace.runs.judges_on(stored)}
    anew = bool(file or labels or scores)
    again = [saved[name].judge for name in names or () if name in saved and not anew]
    new = [name for name in names or () if name not in saved or anew]
    if again and not new:
        return again
    labels = workspace.datasets.renamed_labels(view) | labels
    return again + read_judges(stored, file, new, labels=labels, scores=scores, warn=warn)


def _save(workspace: Workspace, view: View, judges: list[Judge], name: str) -> list[str]:
    names = [name] if len(judges) == 1 else [f"{name} {judge.name}" for judge in judges]
    for each in names:  # all or none
        workspace.runs.check_free(each)
    for each, judge in zip(names, judges, strict=True):
        workspace.runs.save_judge(each, view, judge)
    return names


def _findings(audit: Audit, name: str) -> list[Finding]:
    own, answers = audit.judges[name], findings.questions(audit, name).values()
    notes = findings.stand_in_note(own), *findings.answers_findings(own)
    return [findings.stand_in_finding(own), *(each for some in answers for each in some), *notes]


def _describe(audit: Audit, task: str | None) -> None:
    for name, own in audit.judges.items():
        say(findings.stand_in_finding(own).on_task(task))
        for question, answers in findings.questions(audit, name).items():
            say(f"- {question} {paragraph(*answers)}")
        say(f"- {paragraph(*findings.answers_findings(own))}")
        say(f"- {findings.stand_in_note(own)}\n")
    if len(audit.judges) > 1:
        say(findings.ranking_finding(audit.ranking))
        print_table(findings.audit_table(audit))
    if audit.dataset.simulated:
        say("The labels are simulated.")


def _document(audit: Audit) -> dict[str, Any]:
    rows = records(audit.table())
    for row, (name, own) in zip(rows, audit.judges.items(), strict=True):
        row |= _details(own) | {"findings": list(map(str, _findings(audit, name)))}
    ranking = audit.ranking
    return {
        "judges": rows,
        "ranking": records(ranking.judges) if ranking else [],
        "differences": ranking.differences.to_dict("records") if ranking else [],
        "simulated": audit.dataset.simulated,
    }


def _details(own: JudgeAudit) -> dict[str, Any]:
    test, failures, counts = own.stand_in, own.failures, own.outcomes.value_counts()
    conversion = own.judged.conversion
    return {
        "kind": own.judge.kind,
        "margin": test.margin,
        "basis": test.basis,
        "tested": len(test.people),
        "labels_needed": test.labels_needed,
        "kappa_gap": test.kappa_gap._asdict(),
        "worth_interval": test.worth[1:],
        "thresholds": [conversion.sign * each for each in conversion.thresholds],
        **{key: counts.get(key, 0) for key in ("answered", "refused", "unreadable", "missing")},
        "sides": [
            {"trait": side.trait, "p": side.p, "groups": records(side.groups.rename_axis("group"))}
            for side in own.sides.values()
        ],
        "wrong_on_clear": asdict(failures.clear),
        "wrong_on_contested": asdict(failures.contested),
        "terms": records(failures.terms),
        "confidence": failures.confidence and failures.confidence._asdict(),
    }
