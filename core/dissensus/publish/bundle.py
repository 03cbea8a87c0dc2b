"""A whole dataset as a folder to publish, which Hugging Face's `datasets.load_dataset` opens.

Every task has the same pseudonyms and the same splits. Traits are in one table only, and the card
counts groups from that table, so no file can be set against another to find a small group.
"""

import io
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd

from dissensus.agreement.kappa import Agreement, measure_agreement
from dissensus.agreement.release import release_evidence
from dissensus.data import KEYS, PAIR, Dataset, DissensusError
from dissensus.data.dataset import AGGREGATES, ITEM_ROLES
from dissensus.data.errors import require_known
from dissensus.data.exclusions import SavedExclusion
from dissensus.data.files import check_output, readable_name, writing
from dissensus.data.result import Result
from dissensus.data.tasks import annotators_of, items_of
from dissensus.findings import exports, paper
from dissensus.findings.record import Finding
from dissensus.importing.recipe import NO_COLUMN, Recipe
from dissensus.publish import markup
from dissensus.publish.card import Config, dataset_card
from dissensus.publish.label_tables import aggregate_table
from dissensus.publish.release import chosen_traits, new_pseudonyms, shared_profiles

PEOPLE = "annotators"
FEWEST_TO_SPLIT = 50  # items
NEW_SPLITS = ["train"] * 8 + ["validation", "test"]
SPLIT_NAMES = {"training": "train", "all": "all_items"}  # `datasets` keeps "all" for itself
SPLIT_NAMES |= dict.fromkeys(["dev", "development", "val", "valid"], "validation")


@dataclass(frozen=True)
class Bundle(Result):
    """A release, not yet written.

    Attributes:
        files: each file's content, by its path in the folder.
        annotators: each pseudonym's traits, as they are released.
        rows: how many labels it holds, over all tasks.
        methods: a paragraph for a paper, as plain text.
        findings: what it holds, and what it leaves out.
    """

    files: dict[str, bytes]
    annotators: pd.DataFrame
    rows: int
    methods: str
    findings: list[Finding]

    def zipped(self) -> bytes:
        """The folder as a zip archive."""
        with ZipFile(buffer := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
            for name, content in self.files.items():
                archive.writestr(name, content)
        return buffer.getvalue()

    def write(self, path: str | Path) -> Path:
        """Write it as a new folder, or as one file if the path ends in `.zip`."""
        check_bundle_path(path := Path(path))
        with writing(path) as temporary:
            if _is_zip(path):
                temporary.write_bytes(self.zipped())
            else:
                for name, content in self.files.items():
                    (temporary / name).parent.mkdir(parents=True, exist_ok=True)
                    (temporary / name).write_bytes(content)
        return path


def check_bundle_path(path: Path) -> None:
    """Refuse, before any work is done, a path that `Bundle.write` would refuse."""
    if not _is_zip(path) and path.exists():
        raise DissensusError(f"{path} is there already. Name a new folder for the bundle.")
    check_output(path)


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def bundle_tasks(
    tasks: Sequence[Dataset],
    name: str,
    *,
    traits: Sequence[str] | None = None,
    columns: Sequence[str] = (),
    licence: str | None = None,
    exclusions: Sequence[SavedExclusion] = (),
    filters: str = "",
) -> Bundle:
    """The bundle of some tasks that share their items and annotators. See `make_bundle`.

    Args:
        exclusions, filters: what was left out on the way, for the card to say.
    """
    for task in tasks:
        task.refuse_confidential()
    if not (tasks := [task for task in tasks if len(task.annotations)]):
        raise DissensusError("A release needs annotators' own labels, and this dataset has none.")
    agreements = {task.task: measure_agreement(task) for task in tasks if task.has_overlap}
    items, left_out, new_splits = _items(tasks, columns)
    people, pseudonyms = _people(tasks, agreements, traits)
    files, configs = {}, []
    for task, folder in zip(tasks, _folder_names(task.task for task in tasks), strict=True):
        tables = {"aggregates": _aggregates(task, items)}
        if not task.anonymous:
            tables = _label_tables(task, items, pseudonyms) | tables
            files[f"{folder}/mapping.json"] = _mapping(task, items).to_json().encode()
        for kind, table in tables.items():
            parts = dict(list(table.groupby(table["split"].map(_split_name))))
            paths = {split: f"{folder}/{kind}/{split}.parquet" for split in parts}
            files |= {paths[split]: part.to_parquet(index=False) for split, part in parts.items()}
            title = folder if kind == "annotations" else f"{folder}-{kind}"
            configs.append(Config(title, kind, task.task, paths))
    released = people.loc[:, people.nunique(dropna=False) > 1]
    if len(released.columns):
        files[f"{PEOPLE}.parquet"] = released.reset_index().to_parquet(index=False)
        configs.append(Config(PEOPLE, PEOPLE, None, {"train": f"{PEOPLE}.parquet"}))
    methods = paper.methods_paragraph(tasks, agreements, exclusions)
    findings = exports.bundle_findings(tasks, items["split"], new_splits, people, left_out)
    texts = _paper(methods, agreements)
    texts["README.md"] = dataset_card(
        name, tasks, configs, released, findings, texts["methods.md"], licence, filters
    )
    files |= {path: text.encode() for path, text in texts.items()}
    rows = sum(len(task.annotations) for task in tasks)
    return Bundle(dict(sorted(files.items())), released, rows, methods, findings)


def other_columns(dataset: Dataset) -> list[str]:
    """The items' columns that a bundle has only if it is asked to."""
    return [name for name in dataset.items if name not in (*ITEM_ROLES, *AGGREGATES)]


def _items(
    tasks: Sequence[Dataset], columns: Sequence[str]
) -> tuple[pd.DataFrame, list[str], bool]:
    """Every task's items with a `split`; the columns left out; and whether the splits are new."""
    items, others = items_of(tasks), other_columns(tasks[0])
    require_known("column", columns, others, where="the items")
    items = items.filter([*ITEM_ROLES, *dict.fromkeys(columns)])
    new = "split" not in items or items["split"].isna().all()
    split = _new_splits(items) if new else items["split"].astype("str").fillna("train")
    return items.assign(split=split), [name for name in others if name not in columns], new


def _new_splits(items: pd.DataFrame) -> pd.Series:
    """By a hash of the text, so that equal texts stay together, in later releases too."""
    if len(items) < FEWEST_TO_SPLIT:
        return pd.Series("train", items.index)
    ids = items.index.to_series()
    keys = items["text"].fillna(ids) if "text" in items else ids
    tenths = [zlib.crc32(key.encode()) % len(NEW_SPLITS) for key in keys]
    return pd.Series(np.array(NEW_SPLITS)[tenths], items.index)


def _people(
    tasks: Sequence[Dataset], agreements: dict[str, Agreement], traits: Sequence[str] | None
) -> tuple[pd.DataFrame, pd.Series]:
    """Each pseudonym's traits, and each annotator's pseudonym."""
    first = tasks[0]
    if traits:
        first.require_annotators()
    people = annotators_of(tasks)
    wanted = chosen_traits(first, traits)
    if traits is None and wanted and first.task in agreements:
        differing = release_evidence(first, agreements[first.task]).differing
        wanted = list(dict.fromkeys([*differing, *wanted]))
    took_part = pd.DataFrame([people.index.isin(task.annotators.index) for task in tasks]).T
    pseudonyms = new_pseudonyms(people.index)
    profiles = shared_profiles(people[wanted], took_part.set_axis(people.index))
    return profiles.rename(index=pseudonyms).sort_index(), pseudonyms


def _label_tables(
    task: Dataset, items: pd.DataFrame, pseudonyms: pd.Series
) -> dict[str, pd.DataFrame]:
    """The `annotations`, and any `earlier` ones that a later round superseded."""

    def released(rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows[[*KEYS, task.rounds.column] if task.rounds else KEYS]
        rows = rows.assign(annotator=rows["annotator"].map(pseudonyms))
        rows = rows.sort_values(PAIR)  # the stored order would undo the pseudonyms
        return rows.join(items, on="item")

    tables = {"annotations": task.annotations, "earlier": task.superseded}
    return {kind: released(rows) for kind, rows in tables.items() if rows is not None}


def _aggregates(task: Dataset, items: pd.DataFrame) -> pd.DataFrame:
    return aggregate_table(task).join(items, rsuffix=" (file)").reset_index()


def _mapping(task: Dataset, items: pd.DataFrame) -> Recipe:
    """The recipe that imports a task's annotations again, on the same scale."""
    return Recipe(
        layout="long",
        item="item",
        annotator="annotator",
        label="label",
        text="text" if "text" in items else NO_COLUMN,
        context="context" if "context" in items else NO_COLUMN,
        split="split",
        missing=dict.fromkeys(KEYS, ()),
        multi_select="",
        order=() if task.scale.kind == "nominal" else task.scale.labels,
    )


def _paper(methods: str, agreements: dict[str, Agreement]) -> dict[str, str]:
    markdown, latex = [markup.markdown(methods)], [markup.latex(methods)]
    if agreements:
        table, caption = paper.paper_table(agreements), paper.table_caption(agreements)
        markdown += [markup.markdown_table(table), markup.markdown(caption)]
        latex += [r"% Needs \usepackage{booktabs}", markup.latex_table(table, caption, "tab:iaa")]
    return {"methods.md": "\n\n".join(markdown) + "\n", "methods.tex": "\n\n".join(latex) + "\n"}


def _slug(name: str) -> str:
    return readable_name(name).replace("-", "_")  # a split's name can't hold a hyphen


def _split_name(split: str) -> str:
    name = _slug(split) or f"split_{zlib.crc32(split.encode()):x}"
    return SPLIT_NAMES.get(name, name)


def _folder_names(tasks: Iterable[str]) -> list[str]:
    """Plain names that any system takes. Those that would be empty or alike get a number."""
    slugs = [_slug(task) for task in tasks]
    return [
        slug if slug not in ("", PEOPLE) and slugs.count(slug) == 1 else f"task-{number}"
        for number, slug in enumerate(slugs, start=1)
    ]
