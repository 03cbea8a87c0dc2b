"""`dissensus labels` and `release`."""

from typing import Annotated, Literal

from typer import Option

from dissensus.agreement import label_tables
from dissensus.agreement.annotator_release import annotator_release
from dissensus.cli.options import DatasetName, Json, Out, Safe, Task, Version, split_list
from dissensus.cli.output import print_json, say
from dissensus.errors import DissensusError
from dissensus.wording import count
from dissensus.workspace.exports import check_destination, write_table
from dissensus.workspace.workspace import Workspace

FORMS = {
    "majority": label_tables.majority_table,
    "soft": label_tables.soft_table,
    "relabel": label_tables.worth_another_label,
}


def labels(
    dataset: DatasetName,
    out: Out,
    form: Annotated[
        Literal["majority", "soft", "relabel"] | None, Option(help="By default, majority.")
    ] = None,
    by: Annotated[str | None, Option(help="Instead, by a trait or a saved clustering.")] = None,
    safe: Safe = False,
    task: Task = None,
    version: Version = None,
    json: Json = False,
) -> None:
    """Write majority, soft or per-group labels, or the items most worth another label."""
    if form and by:
        raise DissensusError("--by gives each group's majority and shares, so it takes no --form.")
    check_destination(out)
    workspace = Workspace()
    data = workspace.clusterings.as_traits(workspace.datasets.load(dataset, task, version))
    table = label_tables.group_table(data, by) if by else FORMS[form or "majority"](data)
    write_table(table.reset_index(), out, safe=safe)
    if json:
        print_json({"rows": len(table)})
    else:
        say(f"Wrote {count(len(table), 'row')} to {out}.")


def release(
    dataset: DatasetName,
    out: Out,
    traits: Annotated[
        str | None, Option(metavar="TRAIT,…", help="Only these; '' for none.")
    ] = None,
    safe: Safe = False,
    task: Task = None,
    version: Version = None,
    json: Json = False,
) -> None:
    """Write every annotator's labels, with fresh pseudonyms and coarsened traits."""
    check_destination(out)
    wanted = split_list(traits)
    data = Workspace().datasets.load(dataset, task, version)
    result = annotator_release(data, None if wanted is None else list(wanted))
    write_table(result.labels, out, safe=safe)
    if json:
        print_json({"rows": len(result.labels), "unique_profiles": result.unique})
    else:
        say(f"Wrote {count(len(result.labels), 'row')} to {out}. {result.describe()}")
