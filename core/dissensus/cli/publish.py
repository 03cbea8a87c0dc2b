"""`dissensus labels`, `release` and `report`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from dissensus.cli import options
from dissensus.cli.output import progress_bar, reply, warn
from dissensus.data import DissensusError
from dissensus.data.files import spooling
from dissensus.data.wording import count
from dissensus.findings import exports
from dissensus.publish import label_tables
from dissensus.publish.bundle import check_bundle_path
from dissensus.publish.release import annotator_release
from dissensus.publish.table_files import check_destination, write_table
from dissensus.workspace.bundles import make_bundle
from dissensus.workspace.workspace import Workspace

FOR_A_BUNDLE = "For every task under the same pseudonyms, with a dataset card, give --out a folder."
FORMS = {
    "majority": label_tables.majority_table,
    "soft": label_tables.soft_table,
    "relabel": label_tables.worth_another_label,
}


def labels(
    dataset: options.DatasetName,
    out: options.Out,
    form: Annotated[
        Literal["majority", "soft", "group", "relabel"] | None,
        Option(help="By default, majority. For group, the trait is that of --by or --view."),
    ] = None,
    by: Annotated[str | None, Option(help="Instead, by a trait or a saved clustering.")] = None,
    safe: options.Safe = False,
    where: options.Where = None,
    exclude: options.Exclude = None,
    most_active: options.MostActive = None,
    ties: options.TieRule = "drop",
    task: options.Task = None,
    version: options.Version = None,
    link: options.Link = None,
    json: options.Json = False,
) -> None:
    """Write majority, soft or per-group labels, or the items most worth another label."""
    if form == "group" and not (by := by or options.trait_in(link)):
        raise DissensusError("--form group needs a trait. Name one with --by.")
    if by and form not in (None, "group"):
        raise DissensusError(
            "--by gives each group's majority and shares, so it takes no --form but group."
        )
    options.check_out(out)
    check_destination(out)
    view = options.view_of(dataset, task, version, where, exclude, ties, most_active, link)
    data, kind = Workspace().open(view), "group" if by else form or "majority"
    table = label_tables.group_table(data, by) if by else FORMS[kind](data)
    write_table(table.reset_index(), out, safe=safe)
    done = f"Wrote {count(len(table), 'row')} to {out}."
    said = exports.describe_labels(kind, data)
    reply(json, {"rows": len(table)}, done, said, exports.source_finding(view, data))


def release(
    dataset: options.DatasetName,
    out: Annotated[
        Path,
        Option(
            help="A new folder or a .zip for the whole bundle; or a .csv, .tsv, .parquet or .jsonl "
            "file for one task's labels."
        ),
    ],
    traits: Annotated[
        str | None, Option(metavar="TRAIT,…", help="Only these, the main one first; '' for none.")
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="COLUMN,…", help="More of the items' columns, for a bundle.")
    ] = None,
    licence: Annotated[str | None, Option(help="For a bundle's card, such as cc-by-4.0.")] = None,
    ties: options.TieRule = "drop",
    safe: options.Safe = False,
    where: options.Where = None,
    exclude: options.Exclude = None,
    most_active: options.MostActive = None,
    task: options.Task = None,
    version: options.Version = None,
    link: options.Link = None,
    json: options.Json = False,
) -> None:
    """Write a bundle to publish, or one table of every annotator's labels, under pseudonyms."""
    wanted = options.split_list(traits)
    view = options.view_of(dataset, task, version, where, exclude, ties, most_active, link)
    if out.suffix.lower() == ".zip" or not out.suffix[1:].isalpha():
        check_bundle_path(out)
        options.check_out(out)
        more = options.split_list(columns) or ()
        bundle = make_bundle(replace(view, task=task), traits=wanted, columns=more, licence=licence)
        bundle.write(out)
        document = {"rows": bundle.rows, "unique_profiles": 0, "files": list(bundle.files)}
        done = f"Wrote the bundle to {out}. Finish its card, README.md, before you publish it."
        reply(json, document, done, *bundle.findings)
        return
    if columns or licence:
        raise DissensusError("--columns and --licence are for a bundle. Give --out a folder.")
    options.check_out(out)
    check_destination(out)
    data = Workspace().open(view, clusterings=False)
    result = annotator_release(data, None if wanted is None else list(wanted))
    write_table(result.labels, out, safe=safe)
    done = f"Wrote {count(len(result.labels), 'row')} to {out}."
    said = exports.describe_labels("release", data), exports.source_finding(view, data), result.risk
    document = {"rows": len(result.labels), "unique_profiles": result.unique}
    reply(json, document, done, *said, FOR_A_BUNDLE)


def report(
    dataset: options.DatasetName,
    out: Annotated[Path, Option(metavar="FILE.html", help="The file to write.")],
    run: Annotated[str | None, Option(help="The run to look at closely.")] = None,
    where: options.Where = None,
    exclude: options.Exclude = None,
    most_active: options.MostActive = None,
    ties: options.TieRule = "drop",
    task: options.Task = None,
    version: options.Version = None,
    link: options.Link = None,
    json: options.Json = False,
) -> None:
    """Write one HTML file on a dataset, its clusterings and its runs, to share or print."""
    from dissensus.workspace.report import report_html  # Plotly, which other commands do without

    if out.suffix.lower() not in (".html", ".htm"):
        raise DissensusError(f"The report is a web page, so end {out} in .html.")
    options.check_out(out)
    with spooling(out) as file, progress_bar() as progress:
        view = options.view_of(dataset, task, version, where, exclude, ties, most_active, link)
        view = replace(view, run=run or view.run)
        page = report_html(Workspace(), view, progress=progress, warn=warn)
        size = file.write(page.encode())
    done = f"Wrote the report to {out} ({size / 1e6:.1f} MB)."
    source = exports.source_finding(view, Workspace().open(view, clusterings=False))
    reply(json, {"out": str(out), "bytes": size}, done, source, exports.REPORT)
