"""`dissensus import`, `list` and `delete`."""

from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
from typer import Argument, Option

from dissensus.cli.options import Json, split_list
from dissensus.cli.output import print_json, print_table, say, warn
from dissensus.errors import DissensusError
from dissensus.importing.columns import ROLES
from dissensus.importing.pipeline import import_files
from dissensus.importing.recipe import Question, Recipe
from dissensus.wording import listing
from dissensus.workspace.workspace import Workspace


def _column(holds: str) -> object:
    return Option(metavar="COLUMN", help=f"The column with {holds}.")


def _labels(meaning: str) -> object:
    return Option(metavar="LABEL,…", help=meaning)


def import_(
    files: Annotated[list[Path], Argument(metavar="FILE…", help="The annotation files.")],
    name: Annotated[str, Option(help="What to call the dataset.")],
    item: Annotated[str | None, _column("the item's id")] = None,
    annotator: Annotated[str | None, _column("the annotator's id")] = None,
    label: Annotated[str | None, _column("the label")] = None,
    text: Annotated[str | None, _column("the item's text")] = None,
    context: Annotated[str | None, _column("what the text replies to")] = None,
    split: Annotated[str | None, _column("train, dev or test")] = None,
    traits: Annotated[str | None, Option(metavar="COLUMN,…", help="Annotators' traits.")] = None,
    annotators: Annotated[Path | None, Option(help="A file of annotators' traits.")] = None,
    order: Annotated[str | None, _labels("Low to high; makes the scale ordinal.")] = None,
    positive: Annotated[str | None, _labels("Positive labels; binarises a wider scale.")] = None,
    encoding: Annotated[str | None, Option(help="Of text files; by default, detected.")] = None,
    new_version: Annotated[bool, Option("--new-version", help="Reuse a taken name.")] = False,
    json: Json = False,
) -> None:
    """Store annotation files as a dataset. Columns left unnamed are guessed."""
    datasets = Workspace().datasets
    datasets.check_free(name, new_version=new_version)
    recipe = Recipe(
        item=item,
        annotator=annotator,
        label=label,
        text=text,
        context=context,
        split=split,
        traits=split_list(traits),
        order=split_list(order),
        positive=split_list(positive),
        encoding=encoding,
    )
    try:
        imported = import_files(*files, recipe=recipe, annotators=annotators)
    except Question as question:
        raise DissensusError(f"{question} Say which with --{question.field}.") from question
    dataset = imported.dataset
    datasets.save(name, dataset, new_version=new_version, warnings=imported.warnings)
    columns = {role: column for role in ROLES if (column := getattr(imported.recipe, role))}
    if json:
        print_json(
            {
                "items": len(dataset.items),
                "annotators": len(dataset.annotators),
                "annotations": len(dataset.annotations),
                "labels": dataset.scale.labels,
                "traits": dataset.traits,
                "warnings": imported.warnings,
                "scale": dataset.scale.kind,
                "columns": columns,
            }
        )
        return
    say(f'Imported "{name}": {dataset.describe()}.')
    say(f"Columns: {', '.join(f'{role} = {column}' for role, column in columns.items())}")
    say(f"Scale: {dataset.scale.describe()}")
    say(f"Traits: {listing(dataset.traits, most=20) or 'none'}")
    for warning in imported.warnings:
        warn(warning)


def list_(json: Json = False) -> None:
    """List the datasets and runs in the workspace."""
    workspace = Workspace()
    datasets = workspace.datasets.table()
    runs = [
        {
            "run": run.name,
            "dataset": run.spec.dataset,
            "model": run.spec.settings.model,
            "state": run.status().state,
        }
        for run in workspace.runs.all()
    ]
    if json:
        print_json({"datasets": datasets.reset_index().to_dict("records"), "runs": runs})
        return
    say(f"Workspace: {workspace.path}")
    print_table(datasets)
    if runs:
        print_table(pd.DataFrame(runs).set_index("run"))


def delete(
    kind: Annotated[Literal["dataset", "run"], Argument(help="What to delete.")],
    name: Annotated[str, Argument(help="Its name.")],
) -> None:
    """Delete a dataset with all its versions, or a run."""
    workspace = Workspace()
    (workspace.datasets if kind == "dataset" else workspace.runs).delete(name)
    say(f'Deleted the {kind} "{name}".')
