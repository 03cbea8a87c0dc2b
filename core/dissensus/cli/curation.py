"""`dissensus clean`, `plan` and `rounds`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from dissensus.agreement.exclusion import Exclusion, measure_exclusion
from dissensus.agreement.plan import GAP, RELIABILITY, plan_labels
from dissensus.agreement.rounds import compare_rounds
from dissensus.agreement.screening import MIN_SECONDS, PASS_MARK, RULES, screen_annotators
from dissensus.cli import options
from dissensus.cli.output import print_first_rows, print_json, print_table, records, say
from dissensus.data import DissensusError, View
from dissensus.data.errors import require_known
from dissensus.data.view import values_in_order
from dissensus.data.wording import count, quoted
from dissensus.findings import cleaning
from dissensus.findings.plan import RECRUITING_NOTE, plan_findings, recruiting_table
from dissensus.findings.record import paragraph
from dissensus.findings.rounds import rounds_findings
from dissensus.publish.table_files import check_destination, write_table
from dissensus.workspace.rounds import VERSIONS, open_alike, open_round, usual_way, ways_to_compare
from dissensus.workspace.workspace import Workspace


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
    where: options.Where = None,
    ties: options.TieRule = "drop",
    task: options.Task = None,
    version: options.Version = None,
    json: options.Json = False,
) -> None:
    """Flag careless work, show what excluding annotators would do, and save the result."""
    workspace, view = Workspace(), options.view_of(dataset, task, version, where, None, ties)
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
    print_first_rows(why.to_frame())
    if effect:
        say(f"Excluding {count(len(going), 'annotator')}:")
        say("\n".join(map(str, cleaning.exclusion_findings(effect))))
        print_table(cleaning.before_and_after(effect))
    if saved:
        kept = cleaning.still_kept_note(dataset)
        say(f'Saved as version {saved.version} of "{saved.name}". {kept}')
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
            "other_recruits": result.other_recruits,
            "recruiting": None if result.recruiting is None else records(result.recruiting),
            "findings": list(map(str, findings)),
        }
        print_json(document)
        return
    say("\n\n".join(map(str, findings)))
    if result.recruiting is not None:
        print_first_rows(recruiting_table(result))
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
    info = workspace.datasets.info(dataset, view.version)
    view = replace(view, task=info.task_names[info.task_number(view.task)])
    if against:
        same_task = view.task in workspace.datasets.info(against).task_names
        other = replace(view, dataset=against, version=None, task=view.task if same_task else None)
        first, second = workspace.open(view, clusterings=False), open_alike(workspace, other)
        names = f'"{dataset}"', f'"{against}"'
    else:
        way = VERSIONS if versions else by
        way, chosen = _chosen_rounds(workspace, view, way, versions or values)
        (first, earlier), (second, later) = (open_round(workspace, view, way, v) for v in chosen)
        names = earlier, later
    result = compare_rounds(first, second, names=names, seed=seed)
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
    print_first_rows(result.drifted)
    if out:
        say(f"Wrote {count(len(result.changes), 'changed item')} to {out}.")


def _chosen_rounds(
    workspace: Workspace, view: View, way: str | None, values: str | None
) -> tuple[str, Sequence[str]]:
    """The column, or `VERSIONS`, and its two values: those given, or else the usual ones."""
    data = workspace.open(view, clusterings=False)
    versions = [n for n in workspace.datasets.versions(view.dataset) if n <= (view.version or n)]
    ways = ways_to_compare(data, versions)
    if way is None:
        way = data.condition if values else usual_way(data, ways)
    if way is None:
        raise DissensusError(
            "This dataset has one version, and no column that names several rounds. Name a column "
            "(--by), or another dataset (--against)."
        )
    known = list(map(str, versions)) if way == VERSIONS else values_in_order(data, way)
    chosen = options.split_list(values) or known[-2:]
    require_known("version" if way == VERSIONS else "value", chosen, known)
    if len(set(chosen)) != 2 or len(chosen) != 2:
        raise DissensusError(f"It takes two different ones to compare, not {quoted(chosen)}.")
    return way, chosen
