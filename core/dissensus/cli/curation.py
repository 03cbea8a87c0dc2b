"""`dissensus clean`, `plan` and `rounds`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from typer import Option

from dissensus.agreement.exclusion import Exclusion, measure_exclusion
from dissensus.agreement.plan import GAP, RELIABILITY, plan_labels
from dissensus.agreement.rounds import compare_rounds
from dissensus.agreement.screening import MIN_SECONDS, PASS_MARK, RULES, screen_annotators
from dissensus.cli import options
from dissensus.cli.output import print_json, print_table, records, say
from dissensus.data import DissensusError
from dissensus.data.wording import count
from dissensus.findings import cleaning
from dissensus.findings.plan import RECRUITING_NOTE, plan_findings, recruiting_table
from dissensus.findings.record import paragraph
from dissensus.findings.rounds import rounds_findings
from dissensus.publish.table_files import check_destination, write_table
from dissensus.workspace.workspace import Workspace

MOST_ROWS = 20


def clean(
    dataset: options.DatasetName,
    rule: Annotated[
        str | None,
        Option(metavar="RULE,…", help=f"Exclude whoever fails these: {', '.join(RULES)}; or all."),
    ] = None,
    exclude: options.Exclude = None,
    lowest_kappa: Annotated[
        int, Option(min=0, metavar="N", help="Exclude those who agree least with the majority.")
    ] = 0,
    gold: Annotated[
        str | None, Option(metavar="COLUMN", help="The known answers; '' for none.")
    ] = None,
    time: Annotated[
        str | None, Option(metavar="COLUMN", help="The time spent on each label; '' for none.")
    ] = None,
    pass_mark: Annotated[float, Option(help="The share of gold items to get right.")] = PASS_MARK,
    min_seconds: Annotated[float, Option(min=0, help="A plausible median time.")] = MIN_SECONDS,
    save: Annotated[bool, Option("--save", help="Store the result as a new version.")] = False,
    reason: Annotated[str | None, Option(help="Why they go; a release prints it.")] = None,
    ties: options.TieRule = "drop",
    task: options.Task = None,
    version: options.Version = None,
    json: options.Json = False,
) -> None:
    """Flag careless work, show what excluding annotators would do, and save the result."""
    workspace, view = Workspace(), options.view_of(dataset, task, version, None, None, ties)
    data = workspace.open(view)
    screening = screen_annotators(
        data, gold=gold, time=time, pass_mark=pass_mark, min_seconds=min_seconds
    )
    rules, why = options.split_list(rule) or (), cleaning.reasons(screening)
    going = screening.chosen(
        None if "all" in rules else rules, options.split_list(exclude) or (), lowest_kappa
    )
    effect = measure_exclusion(data, going) if going else None
    saved = None
    if save:
        reason = reason or cleaning.suggested_reason(screening, going)
        saved = workspace.datasets.exclude(dataset, going, reason, version=view.version)
    if json:
        table = screening.annotators.join(screening.flags.add_prefix("fails_")).assign(why=why)
        document = {"annotators": records(table), "flagged": screening.flagged(), "excluded": going}
        document |= {"gold": screening.gold, "time": screening.time}
        document["effect"] = effect and exclusion_document(effect)
        document["saved"] = saved and {"dataset": saved.name, "version": saved.version}
        print_json(document)
        return
    say(paragraph(cleaning.screening_finding(screening), cleaning.checks_note(screening)))
    _print_some(why.to_frame())
    if effect:
        say(f"Excluding {count(len(going), 'annotator')}:")
        say("\n".join(map(str, cleaning.exclusion_findings(effect))))
        print_table(cleaning.before_and_after(effect))
    if saved:
        say(f'Saved as version {saved.version} of "{saved.name}". Earlier versions keep everyone.')
    elif effect:
        say("Nothing is stored yet. Add --save, with a --reason, to keep this as a version.")
    elif len(why):
        say("To see what excluding them would do, add --rule all, or name some with --exclude.")


def exclusion_document(effect: Exclusion) -> dict[str, Any]:
    """What an exclusion does, for JSON."""
    sides = {
        name: effect.figures[name].to_dict()
        | {"form": release and release.form, "differing": release and release.differing}
        for name, release in (("before", effect.before), ("after", effect.after))
    }
    return sides | {
        "changes": records(effect.changes),
        "groups": records(effect.groups),
        "perspectives": effect.perspectives,
        "findings": list(map(str, cleaning.exclusion_findings(effect))),
    }


def plan(
    dataset: options.DatasetName,
    budget: Annotated[int, Option(min=1, help="How many labels can be bought.")],
    out: Annotated[
        Path | None, Option(help="The sheet to write: .csv, .tsv, .parquet or .jsonl.")
    ] = None,
    reliability: Annotated[float, Option(help="The aim for an item's average.")] = RELIABILITY,
    by: Annotated[str | None, Option(metavar="TRAIT", help="Say whom to recruit by it.")] = None,
    gap: Annotated[float, Option(help="The least group difference that matters.")] = GAP,
    safe: options.Safe = False,
    seed: options.Seed = 0,
    where: options.Where = None,
    exclude: options.Exclude = None,
    most_active: options.MostActive = None,
    ties: options.TieRule = "drop",
    task: options.Task = None,
    version: options.Version = None,
    link: options.Link = None,
    json: options.Json = False,
) -> None:
    """Say which items should get the next labels, from whom, and what that will bring."""
    if out:
        options.check_out(out)
        check_destination(out)
    view = options.view_of(dataset, task, version, where, exclude, ties, most_active, link)
    workspace = Workspace()
    data, whole = workspace.open(view), workspace.datasets.load(dataset, view.task, view.version)
    result = plan_labels(
        data, budget, reliability=reliability, by=by, gap=gap, whole=whole, seed=seed
    )
    findings = plan_findings(result)
    if out:
        write_table(result.sheet, out, safe=safe)
    if json:
        document = {
            "labels": len(result.sheet),
            "items": len(result.items),
            "forecast": result.forecast.to_dict("index"),
            "reliability": records(result.reliability),
            "raters_needed": result.raters_needed,
            "surely_split": len(result.split),
            "new_annotators": len(result.newcomers),
            "recruiting": None if result.recruiting is None else records(result.recruiting),
            "findings": list(map(str, findings)),
        }
        print_json(document)
        return
    say("\n\n".join(map(str, findings)))
    if result.recruiting is not None:
        _print_some(recruiting_table(result))
        say(RECRUITING_NOTE)
    elif data.traits:
        say("\nTo see whom to recruit to settle a difference between groups, add --by TRAIT.")
    say(f"Wrote the sheet to {out}." if out else "To write the sheet, add --out FILE.")


def rounds(
    dataset: options.DatasetName,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="What tells the rounds or conditions apart.")
    ] = None,
    values: Annotated[
        str | None, Option(metavar="A,B", help="Which two of its values; by default the last.")
    ] = None,
    versions: Annotated[
        str | None, Option(metavar="A,B", help="Instead, compare these two versions.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="DATASET", help="Instead, compare with this later dataset.")
    ] = None,
    out: Annotated[Path | None, Option(help="A file for the items whose majority changed.")] = None,
    safe: options.Safe = False,
    seed: options.Seed = 0,
    where: options.Where = None,
    exclude: options.Exclude = None,
    ties: options.TieRule = "drop",
    task: options.Task = None,
    version: options.Version = None,
    json: options.Json = False,
) -> None:
    """Compare two rounds, conditions or versions: agreement, flipped labels and drift.

    By default these are the last two rounds, if a column names them, or else the last two versions.
    """
    if sum(map(bool, (by or values, versions, against))) > 1:
        raise DissensusError("Choose one of --by, --versions and --against.")
    if out:
        options.check_out(out)
        check_destination(out)
    workspace, view = Workspace(), options.view_of(dataset, task, version, where, exclude, ties)
    data = workspace.open(view, clusterings=False)
    stored = [n for n in workspace.datasets.versions(dataset) if n <= (view.version or n)]
    if against:
        same_task = data.task in workspace.datasets.info(against).task_names
        other = replace(view, dataset=against, version=None, task=data.task if same_task else None)
        names = f'"{dataset}"', f'"{against}"'
        result = compare_rounds(data, workspace.open_alike(other), names=names, seed=seed)
    elif versions or not (by or values or data.condition or len(stored) < 2):
        numbers = _two(versions) if versions else stored[-2:]
        if not all(str(number).isdecimal() for number in numbers):
            raise DissensusError(f'--versions takes two numbers, such as 1,2, not "{versions}".')
        views = (replace(view, task=data.task, version=int(number)) for number in numbers)
        first, second = map(workspace.open_alike, views)
        names = f"version {numbers[0]}", f"version {numbers[1]}"
        result = compare_rounds(first, second, names=names, seed=seed)
    else:
        result = compare_rounds(data, by=by, names=_two(values) if values else None, seed=seed)
    findings = rounds_findings(result)
    if out:
        write_table(result.changes.reset_index(), out, safe=safe)
    if json:
        document = {
            "rounds": records(result.sizes),
            "agreement": records(result.agreement),
            "shared_items": result.shared,
            "changes": records(result.changes),
            "annotators": records(result.annotators),
            "findings": list(map(str, findings)),
        }
        print_json(document)
        return
    say("\n".join(map(str, findings)))
    print_table(result.sizes.dropna(axis=1))
    _print_some(result.drifted)
    if out:
        say(f"Wrote {count(len(result.changes), 'changed item')} to {out}.")


def _two(values: str) -> tuple[str, str]:
    parts = options.split_list(values) or ()
    if len(parts) != 2:
        raise DissensusError(f'Name two, with a comma between them, not "{values}".')
    return parts[0], parts[1]


def _print_some(table: pd.DataFrame) -> None:
    if len(table):
        print_table(table.head(MOST_ROWS))
    if len(table) > MOST_ROWS:
        say(f"Those are the first {MOST_ROWS} of {len(table):,}; --json has them all.")
