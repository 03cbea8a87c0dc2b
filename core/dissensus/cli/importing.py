"""`dissensus import` and `corpora`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from textwrap import indent
from typing import Annotated, Any

from typer import Argument, Option

from dissensus.cli.options import Json, check_out, split_list, split_pairs
from dissensus.cli.output import print_json, print_table, records, say, warn
from dissensus.cli.terminal import as_typed
from dissensus.data import DissensusError
from dissensus.data.files import writing
from dissensus.data.wording import count, listing, quoted, shorten
from dissensus.findings.audit import offer_finding
from dissensus.findings.health import check_health
from dissensus.importing.build.datasets import Imported
from dissensus.importing.guesses.layouts import LAYOUTS
from dissensus.importing.judges import likely_judges
from dissensus.importing.pipeline import import_files
from dissensus.importing.recipe import ROLES, Question, Recipe, new_key
from dissensus.importing.side_tables import read_ratings
from dissensus.importing.source import CORPORA, load
from dissensus.importing.values import read_cuts
from dissensus.workspace.versions import prepare_import
from dissensus.workspace.workspace import Workspace

MOST_COLUMNS_SHOWN = 60

Text = str | None
Repeated = list[str] | None


def _option(shape: str, meaning: str) -> Any:
    return Option(metavar=shape, help=meaning)


def _flag(name: str, meaning: str) -> Any:
    return Option(name, help=meaning)


def import_(
    files: Annotated[list[str], Argument(metavar="FILE…", help="Paths, or hf://datasets/…")],
    name: Annotated[str, Option(help="What to call the dataset.")],
    annotators: Annotated[Text, _option("FILE", "A row of traits for each annotator.")] = None,
    items: Annotated[Text, _option("FILE", "A row for each item, with its text.")] = None,
    ratings: Annotated[Text, _option("FILE", "Annotators' ratings of social groups.")] = None,
    layout: Annotated[Text, _option("NAME", f"One of: {', '.join(LAYOUTS)}.")] = None,
    sheet: Annotated[Text, _option("SHEET,…", "Which sheets of a workbook.")] = None,
    encoding: Annotated[Text, _option("NAME", "Of text files.")] = None,
    separator: Annotated[Text, _option("MARK", "Between the cells, such as ; or tab.")] = None,
    header: Annotated[
        bool | None, _flag("--header/--no-header", "Whether the first row holds headings.")
    ] = None,
    columns: Annotated[Text, _option("COLUMN,…", "A wide table's label columns.")] = None,
    item: Annotated[Text, _option("COLUMN,…", "What identifies an item.")] = None,
    annotator: Annotated[Text, _option("COLUMN", "Who labelled it.")] = None,
    label: Annotated[Text, _option("COLUMN,…", "The labels; each column is a task.")] = None,
    text: Annotated[Text, _option("COLUMN", "The item's text.")] = None,
    context: Annotated[Text, _option("COLUMN", "What the text replies to.")] = None,
    split: Annotated[Text, _option("COLUMN", "Train, dev or test.")] = None,
    missing: Annotated[Repeated, _option("COLUMN=VALUE,…", "What means no answer there.")] = None,
    keep: Annotated[Repeated, _option("COLUMN=VALUE", "Rows to use; * all, !X all but X.")] = None,
    round_order: Annotated[Text, _option("ROUND,…", "From the earliest; the last votes.")] = None,
    multi_select: Annotated[Text, _option("SEPARATOR", "Between choices; '' for none.")] = None,
    rename: Annotated[Repeated, _option("OLD=NEW", "Rename or merge a label.")] = None,
    abstain: Annotated[Text, _option("LABEL,…", "Counted, but not votes.")] = None,
    order: Annotated[Text, _option("LABEL,…", "Low to high; makes the scale ordinal.")] = None,
    ordinal: Annotated[bool, _flag("--ordinal", "Accept the proposed order.")] = False,
    label_bins: Annotated[Text, _option("NUMBER,…", "Where bins of scores start.")] = None,
    positive: Annotated[Text, _option("LABEL,…", "The positive ones; binarises.")] = None,
    traits: Annotated[Text, _option("COLUMN,…", "What describes the annotator.")] = None,
    categorical: Annotated[Text, _option("TRAIT,…", "Numbers that are codes.")] = None,
    bins: Annotated[Repeated, _option("TRAIT=NUMBER,…", "Where a trait's bins start.")] = None,
    merge_below: Annotated[int | None, _option("SIZE", "Merge smaller groups.")] = None,
    pseudonyms: Annotated[bool, _flag("--pseudonyms", "Replace annotators' ids.")] = False,
    mapping: Annotated[Text, _option("FILE", "Replay saved choices; options override.")] = None,
    save_mapping: Annotated[Path | None, _option("FILE", "Save these choices.")] = None,
    dry_run: Annotated[bool, _flag("--dry-run", "Preview, and store nothing.")] = False,
    new_version: Annotated[bool, _flag("--new-version", "Replace a dataset's data.")] = False,
    append: Annotated[bool, _flag("--append", "Add to a dataset, read as it was.")] = False,
    same_items: Annotated[
        bool | None, _flag("--same-items/--new-items", "What an id that it has already means.")
    ] = None,
    all_votes: Annotated[
        bool | None, _flag("--all-votes/--new-votes", "Whether anonymous votes include its own.")
    ] = None,
    json: Json = False,
) -> None:
    """Store annotation files as a dataset. Whatever you leave unsaid is guessed, or asked."""
    check_out(save_mapping, *files, annotators, items, ratings, mapping)
    _check_is_mapping(save_mapping)
    if append and new_version:
        raise DissensusError("--append adds to a dataset and --new-version replaces it. Give one.")
    datasets = Workspace().datasets
    datasets.check_free(name, new_version=new_version or dry_run or append)
    saved = Recipe.from_json(load(mapping).data) if mapping else Recipe()
    chosen: dict[str, Any] = {
        "layout": layout,
        "sheet": split_list(sheet),
        "encoding": encoding,
        "separator": separator,
        "header": header,
        "columns": split_list(columns),
        "item": split_list(item),
        "annotator": annotator,
        "label": split_list(label),
        "text": text,
        "context": context,
        "split": split,
        "missing": split_pairs(missing, split_list),
        "keep": split_pairs(keep),
        "round_order": split_list(round_order),
        "multi_select": multi_select,
        "rename": split_pairs(rename),
        "abstain": split_list(abstain),
        "order": split_list(order),
        "ordinal": ordinal or None,
        "label_bins": None if label_bins is None else read_cuts(label_bins),
        "positive": split_list(positive),
        "traits": split_list(traits),
        "categorical": split_list(categorical),
        "bins": split_pairs(bins, read_cuts),
        "merge_below": merge_below,
        "pseudonym_key": (saved.pseudonym_key or new_key()) if pseudonyms else None,
    }
    recipe = replace(saved, **{field: v for field, v in chosen.items() if v is not None})
    if ratings and recipe.pseudonym_key:
        raise DissensusError("--ratings holds real ids, so it can't go with --pseudonyms.")
    rated = read_ratings(ratings) if ratings else None

    def read(recipe: Recipe) -> Imported:
        found = import_files(*files, recipe=recipe, annotators=annotators, items=items)
        tasks = (task if rated is None else task.replace(ratings=rated) for task in found.tasks)
        return replace(found, tasks=tuple(tasks))

    try:
        upcoming = prepare_import(
            datasets,
            name,
            recipe,
            read,
            append=append,
            same_items=same_items,
            all_votes=all_votes,
        )
    except Question as question:
        raise DissensusError(_asked(question)) from question
    imported = upcoming.imported
    if save_mapping:
        with writing(save_mapping) as temporary:
            temporary.write_text(imported.recipe.to_json(), encoding="utf-8")
    if not dry_run:
        upcoming.save(datasets, new_version=new_version)
    if json:
        print_json(_document(imported) | upcoming.summary())
    else:
        _describe(imported, "Would import" if dry_run else "Imported", name)
        if append or upcoming.version > 1:
            say(upcoming.describe(saved=not dry_run))


def corpora() -> None:
    """List public corpora that `import` can fetch from the Hugging Face Hub."""
    for name, corpus in CORPORA.items():
        say(f"{name}: {corpus.about}\n  {corpus.address}")


def _check_is_mapping(path: Path | None) -> None:
    """A mapping may replace an earlier one or a `.json` file, but not a table."""
    if path and path.suffix != ".json" and path.is_file() and path.stat().st_size:
        try:
            Recipe.from_json(load(path).data)
        except DissensusError as error:
            raise DissensusError(
                f"{path} exists and isn't a mapping. Choose another name."
            ) from error


def _asked(question: Question) -> str:
    """A question with the option that answers it, and each candidate with some of its rows."""
    names_columns = question.field in (*ROLES, "columns")
    answers = "" if names_columns else f" {quoted(question.options, last='or')}"
    lines = [f"{question} Answer with --{question.field.replace('_', '-')}{answers}."]
    for candidate in question.candidates:
        lines += ["", _as_options(candidate.choices), f"  {candidate.summary}"]
        lines += [f"  For: {sentence}" for sentence in candidate.evidence]
        lines += [f"  Against: {sentence}" for sentence in candidate.objections]
        if len(candidate.rows):
            lines.append(indent(candidate.rows.map(shorten).to_string(index=False), "    "))
    return "\n".join(lines)


def _as_options(choices: Mapping[str, Any]) -> str:
    """Fields of a recipe, as they are typed on the command line."""

    def typed(value: str | Sequence[str]) -> str:
        parts = [value] if isinstance(value, str) else value
        return ",".join(f'"{part}"' if "," in part else part for part in parts)

    words = []
    for field, value in choices.items():
        pairs = isinstance(value, Mapping)
        for each in [f"{key}={typed(v)}" for key, v in value.items()] if pairs else [typed(value)]:
            words += [f"--{field}", each]
    return as_typed(*words)


def _roles(recipe: Recipe) -> dict[str, list[str]]:
    return {role: recipe.columns_for([role]) for role in ROLES}


def _document(imported: Imported) -> dict[str, Any]:
    dataset = imported.dataset
    return {
        "items": len(dataset.items),
        "annotators": None if dataset.anonymous else len(dataset.annotators),
        "annotations": len(dataset.annotations),
        "abstentions": len(dataset.abstentions),
        "labels": dataset.scale.labels,
        "scale": dataset.scale.kind,
        "traits": dataset.traits,
        "tasks": [task.task for task in imported.tasks],
        "warnings": imported.warnings,
        "layout": imported.recipe.layout,
        "columns": _roles(imported.recipe),
        "column_outcomes": imported.columns.to_dict("records"),
        "missing": imported.missing,
        "rows": imported.rows.to_dict("records"),
        "judges": likely_judges(dataset),
        "analyses": records(check_health(dataset).analyses),
    }


def _describe(imported: Imported, verb: str, name: str) -> None:
    dataset, recipe = imported.dataset, imported.recipe
    roles = _roles(recipe)
    say(f'{verb} "{name}": {dataset.describe()}.')
    say(f"Layout: {recipe.layout}")
    say("Columns: " + "; ".join(f"{role} = {listing(c)}" for role, c in roles.items() if c))
    say(f"Scale: {dataset.scale.describe()}")
    say(f"Traits: {listing(dataset.traits, most=20) or 'none'}")
    if len(imported.tasks) > 1:
        say(f"Tasks: {listing([task.task for task in imported.tasks], most=50)}")
    for column, codes in imported.missing.items():
        if codes:
            say(f"Read as missing in {column}: {', '.join(codes)}")
    print_table(imported.rows.set_index("outcome"))
    print_table(imported.columns.set_index("column").head(MOST_COLUMNS_SHOWN))
    if (more := len(imported.columns) - MOST_COLUMNS_SHOWN) > 0:
        say(f"And {count(more, 'more column')}, which --json lists.")
    print_table(check_health(dataset).analyses)
    if offer := offer_finding(likely_judges(dataset)):
        say(f"{offer} Run: dissensus audit {as_typed(name)}")
    for warning in imported.warnings:
        warn(warning)
