"""The datasets in a workspace. A name points to its newest version; versions never change."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from warnings import warn

import pandas as pd

from dissensus.data import DEMO, Dataset, DissensusError, Scale, Selection, View, files, unknown
from dissensus.data.dataset import AGGREGATES
from dissensus.data.errors import require_known
from dissensus.data.exclusions import SavedExclusion, without_annotators
from dissensus.data.rounds import RoundOrder
from dissensus.data.tasks import annotators_of
from dissensus.data.traits import natural_order
from dissensus.data.wording import quoted
from dissensus.importing.demo.simulation import demo_dataset
from dissensus.importing.recipe import Recipe
from dissensus.workspace import recipes
from dissensus.workspace.appending.ids import Losses, find_losses
from dissensus.workspace.appending.names import columns_of
from dissensus.workspace.home import Home, check_name, folder_name, free_name
from dissensus.workspace.permissions import authorise
from dissensus.workspace.status import Job

SIZES = ("items", "annotators", "annotations", "simulated")
MANIFEST = "dataset.json"
LIKE_AN_ID = r"\b(?!\d+\b)\w[\w.@-]+\w"  # not "a" or "80", which a sentence may just use
OPTIONAL_TABLES = ("ratings", "superseded")
APPEND_INSTEAD = "A new version replaces the data; to keep both, add the file to the dataset."


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """What is stored with a version about where it came from.

    Attributes:
        warnings: those of its import.
        recipe: the mapping that it was imported with, without any key to pseudonyms; or None.
        imports: a fingerprint of each import that it is made of.
        label_columns: for each task, the column that it was read from, where that is known.
        exclusions: the annotators who were excluded, up to this version, and why.
    """

    warnings: list[str] = field(default_factory=list)
    recipe: dict[str, Any] | None = None
    imports: list[str] = field(default_factory=list)
    label_columns: dict[str, str] = field(default_factory=dict)
    exclusions: list[SavedExclusion] = field(default_factory=list)


@dataclass(frozen=True)
class DatasetInfo(Provenance):
    """What is known of a stored dataset without reading its tables.

    Attributes:
        tasks: each one's `task` name, `scale`, `simulated`, `fingerprint`, and its counts of
            `items`, `annotators` and `annotations`.
    """

    name: str
    version: int
    created: str | None
    tasks: list[dict[str, Any]]

    @property
    def task_names(self) -> list[str]:
        """The names of its tasks."""
        return [task["task"] for task in self.tasks]

    @property
    def excluded(self) -> list[str]:
        """Everyone whom this version or an earlier one excluded."""
        return [name for each in self.exclusions for name in each.annotators]

    def task_number(self, task: str | None) -> int:
        """The position of a task; by default, the first."""
        if task is not None and task not in self.task_names:
            raise unknown("task", task, self.task_names, where=f'"{self.name}"')
        return 0 if task is None else self.task_names.index(task)


class Datasets:
    """Save, load, list and delete datasets. The built-in `demo` is always there."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._folder = home.path / "datasets"

    def names(self) -> list[str]:
        """The demo, then the stored datasets. A damaged one doesn't hide the others."""
        names = set()
        for manifest in self._folder.glob(f"*/*/{MANIFEST}"):
            with suppress(DissensusError), files.reading(manifest):
                names.add(files.read_json(manifest)["name"])
        return [DEMO, *sorted(names, key=natural_order)]

    def unreadable(self) -> list[Path]:
        """The folders of datasets that are too damaged for `table` to list."""
        listed = {self._folder / folder_name(name) for name in self.table().index}
        return sorted({version.parent for version in self._folder.glob("*/*/")} - listed)

    def versions(self, name: str) -> list[int]:
        """The stored versions of a dataset, the oldest first."""
        folders = (self._folder / folder_name(name)).glob("*")
        return sorted(int(folder.name) for folder in folders if folder.name.isdecimal())

    def table(self) -> pd.DataFrame:
        """Each dataset's `version`, number of `tasks`, and the size of its first task."""
        rows = {}
        for name in self.names():
            with suppress(DissensusError):
                info = self.info(name)
                first = {key: info.tasks[0][key] for key in SIZES}
                rows[name] = first | {"tasks": len(info.tasks), "version": info.version}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("dataset")

    def info(self, name: str, version: int | None = None) -> DatasetInfo:
        """The facts about a dataset's newest version, or an earlier one."""
        if name == DEMO:
            return DatasetInfo(DEMO, 1, None, [summary_of(demo_dataset())])
        return files.read_record(self._version_folder(name, version) / MANIFEST, DatasetInfo)

    def load(self, name: str, task: str | None = None, version: int | None = None) -> Dataset:
        """A whole dataset. `Workspace.open` gives the part that is in a view.

        Args:
            task, version: by default the first task of the newest version.
        """
        info = self.info(name, version)
        number = info.task_number(task)
        if name == DEMO:
            return demo_dataset()
        try:
            return read_task(self._version_folder(name, info.version), number)
        except DissensusError as error:
            raise DissensusError(
                f'Can\'t open the dataset "{name}". {error} Import it again as a new version.'
            ) from error

    def renamed_labels(self, view: View) -> dict[str, str]:
        """For the answers that a dataset's import renamed, the label that each became."""
        info = self.info(view.dataset, view.version)
        labels = info.tasks[info.task_number(view.task)]["scale"]["labels"]
        renamed = (info.recipe or {}).get("rename") or {}
        return {theirs: ours for theirs, ours in renamed.items() if ours in labels}

    def load_all(self, info: DatasetInfo) -> list[Dataset]:
        """Every task of a version."""
        return [self.load(info.name, task, info.version) for task in info.task_names]

    def describe_import(
        self, name: str, tasks: Sequence[Dataset], recipe: Recipe | None, warnings: Sequence[str]
    ) -> tuple[Provenance, Losses]:
        """What to store with these tasks in a dataset's place, and what they lack of it."""
        lost = Losses()
        if tasks and self.versions(name):
            with suppress(DissensusError):  # a damaged version is mended by replacing it
                info = self.info(name)
                lost = find_losses(self.load_all(info), tasks, info.version + 1)
        if lost.sentence:
            lost = replace(lost, sentence=f"{lost.sentence} {APPEND_INSTEAD}")
        provenance = Provenance(
            warnings=[lost.sentence, *warnings] if lost.sentence else list(warnings),
            recipe=recipes.to_stored(recipe) if recipe else None,
            imports=[fingerprint_of(tasks)],
            label_columns=columns_of(tasks, recipe or Recipe()),
        )
        return provenance, lost

    def check_free(self, name: str, *, new_version: bool = False) -> None:
        """Refuse a name that `save` would refuse."""
        check_name(name, "dataset")
        if name == DEMO:
            raise DissensusError(f'"{DEMO}" is the built-in dataset. Choose another name.')
        if self.versions(name) and not new_version:
            raise DissensusError(
                f'There is already a dataset called "{name}". '
                "Choose another name, add to it (--append), or replace it with a new version "
                "(--new-version)."
            )

    def save(
        self,
        name: str,
        *tasks: Dataset,
        new_version: bool = False,
        warnings: Sequence[str] = (),
        recipe: Recipe | None = None,
    ) -> DatasetInfo:
        """Store one task, or several over the same items and annotators, under a name.

        Args:
            new_version: whether the name may be taken already. A version that lacks items or
                annotators of the one before gives a warning, which is also kept with it.
            warnings: those of the import, to be shown with the dataset.
            recipe: that of the import. Runs then know its headings when they read new posts, and
                later files are appended with it. A key to pseudonyms is never stored.
        """
        provenance, lost = self.describe_import(name, tasks, recipe, warnings)
        if new_version and lost.sentence:
            warn(lost.sentence, stacklevel=2)
        return self.store(name, tasks, provenance, new_version=new_version)

    def store(
        self,
        name: str,
        tasks: Sequence[Dataset],
        provenance: Provenance,
        *,
        new_version: bool = True,
        after: int | None = None,
    ) -> DatasetInfo:
        """Write a version.

        Args:
            after: the version that it was made from, which must still be the newest.
        """
        if not tasks or len({task.task for task in tasks}) < len(tasks):
            raise DissensusError("Give at least one task to save, each with a name of its own.")
        authorise(self._home, "save dataset")
        if any(task.get("confidential") for info in self._infos(name) for task in info.tasks):
            raise DissensusError(
                f"\"{name}\" holds a room's confidential votes, which can't be added to or changed."
            )
        # A tie rule belongs to a view, and is not stored.
        tasks = tuple(task if task.ties == "drop" else task.replace(ties="drop") for task in tasks)
        known = asdict(provenance)
        about = {each.name: known[each.name] for each in fields(Provenance)}
        while True:
            version = max(self.versions(name), default=0) + 1
            self.check_free(name, new_version=new_version)
            if after not in (None, version - 1):
                raise DissensusError(f'"{name}" has just changed. Nothing was saved; try again.')
            self._home.create()
            created = datetime.now(UTC).isoformat(timespec="seconds")
            target = self._folder / folder_name(name) / str(version)
            try:
                with files.writing(target, self._home.scratch) as folder:
                    write_tasks(folder, tasks, name=name, version=version, created=created, **about)
            except FileExistsError:
                continue  # another process saved this version first
            return self.info(name, version)

    def exclude(
        self, name: str, annotators: Sequence[str], reason: str, *, version: int | None = None
    ) -> DatasetInfo:
        """Store a dataset without some annotators, in every task, as its next version.

        Earlier versions keep them, and files that are appended later don't bring them back. The
        demo never changes, so it is stored as "demo cleaned".

        Args:
            annotators: their ids.
            reason: why they go. The report and a release print it, so it should name nobody.
            version: the one that was looked at, which must be the newest.
        """
        authorise(self._home, "save dataset")
        info, gone = self.info(name), Selection(exclude=annotators).exclude
        if version not in (None, info.version):
            raise DissensusError(
                f'Only the newest version of "{name}" can be cleaned, and that is {info.version}.'
            )
        if not gone:
            raise DissensusError("Nobody is excluded, so there is no new version to save.")
        if not reason.strip():
            raise DissensusError("Give the reason for excluding them (--reason).")
        tasks = self.load_all(info)
        tasks[0].require_annotators()
        everyone = annotators_of(tasks).index
        require_known("annotator", gone, everyone)
        if named := [word for word in re.findall(LIKE_AN_ID, reason) if word in everyone]:
            raise DissensusError(
                f"The reason names {quoted(named)}, and a release prints it. Leave out the ids."
            )
        kept = without_annotators(tasks, gone)
        if emptied := {task.task for task in tasks} - {task.task for task in kept}:
            raise DissensusError(f"That would leave no labels under {quoted(sorted(emptied))}.")
        target = f"{DEMO} cleaned" if name == DEMO else name
        number = max(self.versions(target), default=0) + 1
        record = SavedExclusion.of(tasks, gone, number, reason)
        provenance = replace(info, exclusions=[*info.exclusions, record])
        return self.store(target, kept, provenance, after=None if name == DEMO else info.version)

    def find(self, fingerprint: str) -> DatasetInfo | None:
        """The dataset with a task of exactly this content, under whatever name and version."""
        infos = (info for name in self.names() for info in self._infos(name))
        return next(
            (i for i in infos if any(t["fingerprint"] == fingerprint for t in i.tasks)), None
        )

    def adopt(self, name: str, task: Dataset, recipe: Recipe | None = None) -> DatasetInfo:
        """Store a task that came with a run, unless it is here already as a newest version."""
        info = self.find(task.fingerprint)
        if info and info.version == max(self.versions(info.name), default=1):
            return info
        return self.save(free_name(name, self.names().__contains__), task, recipe=recipe)

    def delete(self, name: str) -> None:
        """Delete every version, and its clusterings. `Workspace.copies_of` lists what remains."""
        if name == DEMO:
            raise DissensusError("The demo is built in and can't be deleted.")
        authorise(self._home, "delete dataset")
        only_here = self.unique_fingerprints(name)
        files.remove_folder(self._version_folder(name).parent, self._home.scratch)
        for fingerprint in only_here:
            files.remove_folder(self._home.clusterings / fingerprint, self._home.scratch)
            for each in self._home.cluster_jobs.glob(f"{fingerprint}_*/"):
                Job(each).cancel()
                files.remove_folder(each, self._home.scratch)

    def fingerprints(self, name: str) -> set[str]:
        """The fingerprint of each task in each version of a dataset."""
        return {task["fingerprint"] for info in self._infos(name) for task in info.tasks}

    def unique_fingerprints(self, name: str) -> set[str]:
        """The `fingerprints` of a dataset that no other dataset has."""
        others = (self.fingerprints(other) for other in self.names() if other != name)
        return self.fingerprints(name).difference(*others)

    def _infos(self, name: str) -> list[DatasetInfo]:
        """The facts about each readable version, the newest first."""
        infos = []
        for version in self.versions(name)[::-1] or [1]:
            with suppress(DissensusError):
                infos.append(self.info(name, version))
        return infos

    def _version_folder(self, name: str, version: int | None = None) -> Path:
        versions = self.versions(name)
        if not versions:
            raise unknown("dataset", name, self.names())
        if version is not None and version not in versions:
            raise unknown("version", str(version), map(str, versions), where=f'"{name}"')
        return self._folder / folder_name(name) / str(version or versions[-1])


def write_tasks(folder: Path, tasks: Sequence[Dataset], **about: Any) -> None:
    """Write tasks that share items and annotators, with anything else worth recording."""
    folder.mkdir(parents=True)
    items = [task.items.drop(columns=AGGREGATES, errors="ignore") for task in tasks]
    for name, tables in {"items": items, "annotators": [t.annotators for t in tasks]}.items():
        rows = pd.concat(tables).reset_index().drop_duplicates()
        if rows.iloc[:, 0].duplicated().any():
            raise DissensusError(f"Tasks that are saved together must agree about their {name}.")
        files.write_parquet(folder / f"{name}.parquet", rows)
    for number, task in enumerate(tasks):
        aggregated = task.items.filter(AGGREGATES).dropna(how="all").reset_index()
        files.write_parquet(folder / f"annotations-{number}.parquet", task.annotations)
        files.write_parquet(folder / f"abstentions-{number}.parquet", task.abstentions)
        files.write_parquet(folder / f"aggregated-{number}.parquet", aggregated)
        for name in OPTIONAL_TABLES:
            if (table := getattr(task, name)) is not None:
                files.write_parquet(folder / f"{name}-{number}.parquet", table)
    files.write_json(folder / MANIFEST, about | {"tasks": [summary_of(task) for task in tasks]})


def fingerprint_of(tasks: Sequence[Dataset]) -> str:
    """The same for any tasks with the same content."""
    return "".join(task.fingerprint for task in tasks)


def summary_of(task: Dataset) -> dict[str, Any]:
    """What the manifest says of a task."""
    return {
        "task": task.task,
        "scale": asdict(task.scale),
        "simulated": task.simulated,
        "anonymous": task.anonymous,
        "confidential": task.confidential,
        "ties": task.ties,
        "rounds": task.rounds and asdict(task.rounds),
        "fingerprint": task.fingerprint,
        "items": len(task.items),
        "annotators": 0 if task.anonymous else len(task.annotators),
        "annotations": len(task.annotations),
    }


def read_task(folder: Path, number: int = 0) -> Dataset:
    """One of the tasks in a folder."""
    with files.reading(folder / MANIFEST):
        summary = files.read_json(folder / MANIFEST)["tasks"][number]
        aggregated = files.read_parquet(folder / f"aggregated-{number}.parquet")
        rounds = summary.get("rounds")
        paths = {name: folder / f"{name}-{number}.parquet" for name in OPTIONAL_TABLES}
        task = Dataset(
            files.read_parquet(folder / f"annotations-{number}.parquet"),
            Scale(**summary["scale"]),
            items=files.read_parquet(folder / "items.parquet").merge(aggregated, "left", on="item"),
            abstentions=files.read_parquet(folder / f"abstentions-{number}.parquet"),
            annotators=files.read_parquet(folder / "annotators.parquet"),
            task=summary["task"],
            simulated=summary["simulated"],
            anonymous=summary.get("anonymous", False),
            confidential=summary.get("confidential", False),
            ties=summary.get("ties", "drop"),
            rounds=files.as_record(RoundOrder, rounds) if rounds else None,
            **{name: files.read_parquet(path) for name, path in paths.items() if path.exists()},
        )
        task.fingerprint = summary["fingerprint"]  # runs know it by this, in every later release
    return task
