"""`dissensus audit`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from dissensus.bias.audit import Audit, JudgeAudit, audit_judges
from dissensus.cli import options
from dissensus.cli.output import print_json, print_table, progress_bar, records, say, warn
from dissensus.data import DissensusError, View
from dissensus.data.judge import Judge
from dissensus.data.wording import quoted
from dissensus.evaluation.stand_in import MARGIN, check_margin
from dissensus.findings import audit as findings
from dissensus.findings.record import Finding, paragraph
from dissensus.importing.judges import read_judges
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
    threshold: Annotated[
        float | None, Option(help="Flag from this score; by default one is chosen.")
    ] = None,
    trained: Annotated[
        bool | None,
        Option("--trained-on-items/--not-trained-on-items", help="Did it learn from these items?"),
    ] = None,
    by: Annotated[str | None, Option(metavar="TRAIT", help="Test only this for a side.")] = None,
    margin: Annotated[
        float, Option(help="0.1 for a crowd, 0.15 for skilled annotators, 0.2 for experts.")
    ] = MARGIN,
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
    check_margin(margin)
    workspace = Workspace()
    view = options.view_of(dataset, task, version, where, exclude, ties, link=link)
    data, names = workspace.open(view), options.split_list(judges)
    if by:
        data.groups(by)  # a wrong name is refused before any long work
    mapped = options.split_pairs(labels) or {}
    how: dict[str, Any] = {"threshold": threshold, "trained_on_items": trained}
    if classifier:
        if file or names:
            raise DissensusError("Give either --classifier, or a file and --judges.")
        found = [_classified(workspace, view, classifier, name, how | {"labels": mapped})]
        result, runs = audit_judges(data, found, by=by, margin=margin), [found[0].name]
    else:
        mapped = workspace.datasets.renamed_labels(view) | mapped
        found = _read(workspace, view, file, names, how | {"labels": mapped})
        result = audit_judges(data, found, by=by, margin=margin)
        runs = _save(workspace, view, found, name) if name else []
    several = len(workspace.datasets.info(dataset, view.version).task_names) > 1
    if json:
        print_json(_document(result) | {"runs": runs, "margin": margin})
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
    how: dict[str, Any],
) -> list[Judge]:
    """Without a file, a name may be that of a judge that is saved already."""
    stored = workspace.datasets.load(view.dataset, view.task, view.version)
    saved = {} if file else {run.name: run for run in workspace.runs.judges_on(stored)}
    again = [
        saved[name].judge for name in names or () if name in saved and name not in stored.items
    ]
    new = [name for name in names or () if name not in (judge.name for judge in again)]
    return again + (read_judges(stored, file, new, warn=warn, **how) if new or not again else [])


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
