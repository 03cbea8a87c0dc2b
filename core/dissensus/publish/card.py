"""The dataset card: a bundle's README, whose header tells `datasets` where each table is."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset
from dissensus.data.traits import MISSING
from dissensus.findings.paper import sizes_table
from dissensus.findings.record import Finding
from dissensus.publish.markup import markdown, markdown_table

HOLDS = {
    "annotations": "A row for each label: item, annotator, label, the item's text, and its split",
    "aggregates": "A row for each item: its majority label (empty if tied), and each label's votes "
    "and share; on an ordinal scale also the median and the mean",
    "earlier": "As the annotations, for labels that were given again in a later round",
    "annotators": "A row for each annotator, with their traits",
}
COLUMNS = (
    "Ids and labels are text. In the aggregates, holds is the chance that the majority stays the "
    "same when the item's votes are drawn again at random, and it is firm from 90%. Spread is "
    "the mean distance of the votes from their median. A split called dev loads as validation."
)
FOR_THE_CURATOR = (
    "Only the curator knows the rest. Before publishing, say here where the items come from, what "
    "annotators were asked, how they were recruited and paid, whether they agreed to this release, "
    "and whether the texts hold personal or offensive content."
)


class Config(NamedTuple):
    """One table of a bundle: its name for `load_dataset`, its kind in `HOLDS`, and its files."""

    name: str
    kind: str
    task: str | None
    paths: Mapping[str, str]  # by split


def dataset_card(
    name: str,
    tasks: Sequence[Dataset],
    configs: Sequence[Config],
    people: pd.DataFrame,
    findings: Sequence[Finding],
    methods: str,
    licence: str | None,
    filters: str,
) -> str:
    """The card, in Markdown. It counts groups only in `people`, the table that is released."""
    tables = [(each.name, each.task or "all", HOLDS[each.kind]) for each in configs]
    parts = [
        f"---\n{_header(name, configs, licence)}\n---",
        f"# {markdown(name)}",
        markdown_table(sizes_table(tasks)),
        *([f"It is a part of a larger dataset: {markdown(filters)}."] if filters else []),
        "## Contents",
        *map(markdown, findings),
        markdown_table(pd.DataFrame(tables, columns=["Configuration", "Task", "Holds"])),
        COLUMNS,
        *_how_to_load(configs),
        "## Collection and agreement",
        methods.strip(),
        *(_annotators(people) if len(people.columns) else []),
        "## Source, consent and licence",
        f"The licence is {markdown(licence)}." if licence else "No licence has been chosen yet.",
        FOR_THE_CURATOR,
    ]
    return "\n\n".join(parts) + "\n"


def _header(name: str, configs: Sequence[Config], licence: str | None) -> str:
    from huggingface_hub import DatasetCardData

    listed = [
        {
            "config_name": config.name,
            "data_files": [{"split": split, "path": path} for split, path in config.paths.items()],
            **({"default": True} if config is configs[0] else {}),
        }
        for config in configs
    ]
    identifier = licence and "-".join(licence.lower().split())  # as the Hub writes "CC BY 4.0"
    return DatasetCardData(
        pretty_name=name,
        license=identifier,
        task_categories=["text-classification"],
        configs=listed,
    ).to_yaml()


def _how_to_load(configs: Sequence[Config]) -> list[str]:
    first = configs[0]
    code = f'from datasets import load_dataset\n\nlabels = load_dataset(".", "{first.name}")'
    parts = ["From inside this folder:", f"```python\n{code}\n```"]
    if first.kind == "annotations":
        command = f"dissensus import {' '.join(first.paths.values())} --name again"
        command += f" --mapping {first.name}/mapping.json"
        command += " --annotators annotators.parquet" if configs[-1].kind == "annotators" else ""
        parts += ["To read it back into Dissensus:", f"```sh\n{command}\n```"]
    return parts


def _annotators(people: pd.DataFrame) -> list[str]:
    rows = [
        (trait, group, f"{size:,}")
        for trait, groups in people.fillna(MISSING).items()
        for group, size in groups.value_counts().items()
    ]
    return [
        "## Annotators",
        f"Every combination of traits here is shared by at least {MIN_GROUP} annotators. Rarer "
        "ones are more often withheld, so a group's count may be lower than its true size, and a "
        "whole group may be missing: this table doesn't give the pool's make-up. Anyone who "
        "already holds a person's labels can still match them to a pseudonym.",
        markdown_table(pd.DataFrame(rows, columns=["Trait", "Group", "Annotators"])),
    ]
