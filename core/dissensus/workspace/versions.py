"""What saving an import would store: a dataset, a version in its place, or one with more in it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from dissensus.data import DEMO, Dataset, DissensusError
from dissensus.data.wording import count, listing, quoted
from dissensus.importing.build.datasets import Imported
from dissensus.importing.readers.streams import is_unicode
from dissensus.importing.recipe import Recipe
from dissensus.importing.source import File, load
from dissensus.workspace import recipes
from dissensus.workspace.appending.tasks import annotators_of, append_tasks, items_of
from dissensus.workspace.datasets import DatasetInfo, Datasets


@dataclass(frozen=True)
class Plan:
    """The next version of a dataset, not yet stored.

    Attributes:
        imported: the import, with the tasks that the version holds and all of the warnings.
        version: the number that it gets; or the present one, if it would change nothing.
        notes: those of the warnings that are about the dataset rather than the files.
        lost: how many `items` and `annotators` of the version before it lacks.
        added: if it appends, how many `items`, `annotators` and `annotations` it gains.
        about: what is stored with it; None if there is nothing to store.
    """

    name: str
    imported: Imported
    version: int
    notes: list[str]
    about: dict[str, Any] | None
    lost: dict[str, int] = field(default_factory=lambda: {"items": 0, "annotators": 0})
    added: dict[str, int] | None = None

    def save(self, datasets: Datasets, *, new_version: bool = False) -> None:
        """Store it. Unless it appends, a name that is taken needs `new_version`."""
        if self.about is None:
            return
        after = self.version - 1 if self.added else None
        again = new_version or bool(after)
        datasets.store(self.name, self.imported.tasks, self.about, new_version=again, after=after)

    def summary(self) -> dict[str, Any]:
        """Its keys in the command's JSON."""
        return {"version": self.version, "added": self.added, "lost": self.lost}

    def describe(self) -> str:
        """Which version it is, and what it adds."""
        if self.about is None:
            return f'"{self.name}" stays at version {self.version}.'
        if not self.added:
            return f'That is version {self.version} of "{self.name}".'
        nouns = {"annotations": "label", "items": "new item", "annotators": "new annotator"}
        gains = [count(self.added[key], noun) for key, noun in nouns.items() if self.added[key] > 0]
        return f'Version {self.version} of "{self.name}" adds {listing(gains) or "no new label"}.'


def plan_import(
    datasets: Datasets,
    name: str,
    files: Sequence[File],
    given: Recipe,
    read: recipes.Read,
    *,
    append: bool = False,
    same_items: bool | None = None,
) -> Plan:
    """Read some files, to replace a dataset or to add to it.

    Args:
        given: the user's choices.
        read: imports those files with a recipe.
        same_items: as for `plan_append`.
    """
    if not append:
        if same_items is not None:
            raise DissensusError("--same-items and --new-items go with --append.")
        return plan_version(datasets, name, read(given), given)
    info = appendable(datasets, name)
    stored = recipes.from_stored(info.recipe)
    if stored and stored.encoding and all(is_unicode(load(file)) for file in files):
        stored = replace(stored, encoding=None)
    _, imported = recipes.fit_recipe(stored, datasets.load_all(info), given, read)
    return plan_append(datasets, info, imported, given, same_items)


def appendable(datasets: Datasets, name: str) -> DatasetInfo:
    """The newest version of a dataset that can be added to."""
    if name == DEMO:
        raise DissensusError("The demo is built in, and can't be added to.")
    return datasets.info(name)


def plan_version(datasets: Datasets, name: str, imported: Imported, given: Recipe) -> Plan:
    """The import alone, with a warning if it lacks something of the version before."""
    version = max(datasets.versions(name), default=0) + 1
    plan = Plan(name, imported, version, [], None)
    if version > 1:
        with suppress(DissensusError):  # a damaged version is mended by replacing it
            plan = _with_losses(plan, datasets.load_all(datasets.info(name)))
    warnings = [*plan.notes, *imported.warnings]
    about = {
        "warnings": warnings,
        "recipe": recipes.to_stored(_to_keep(imported.recipe, given)),
        "imports": [_fingerprint(imported)],
    }
    return replace(plan, imported=replace(imported, warnings=warnings), about=about)


def plan_append(
    datasets: Datasets,
    info: DatasetInfo,
    imported: Imported,
    given: Recipe,
    same_items: bool | None = None,
) -> Plan:
    """A version with the import added.

    Args:
        given: the user's choices. Those about the answers' meaning are kept for the next file.
        same_items: whether an id that both have is one item; by default the texts decide.
    """
    old, stored = datasets.load_all(info), recipes.from_stored(info.recipe)
    kept = recipes.overlaid(stored or _to_keep(imported.recipe, given), given, recipes.MEANING)
    notes, tasks = recipes.changed_columns(stored, imported.recipe), old
    if same_items is not None or _fingerprint(imported) not in info.imports:
        recipe = recipes.overlaid(imported.recipe, kept, recipes.MEANING)
        tasks = append_tasks(
            old, imported.tasks, recipe, notes, same_items=same_items, other_tasks=bool(given.label)
        )
    changed = [task.fingerprint for task in tasks] != [task.fingerprint for task in old]
    if not changed:
        notes.append(f'"{info.name}" already holds all of these labels, so nothing is added.')
    notes = list(dict.fromkeys(notes))
    warnings = [*notes, *imported.warnings]
    about = {
        "warnings": [*info.warnings, *(f"Version {info.version + 1}: {w}" for w in warnings)],
        "recipe": recipes.to_stored(replace(kept, pseudonym_key=imported.recipe.pseudonym_key)),
        "imports": [*info.imports, _fingerprint(imported)],
    }
    return Plan(
        info.name,
        replace(imported, tasks=tuple(tasks), warnings=warnings),
        info.version + 1 if changed else info.version,
        notes,
        about if changed else None,
        added={key: size - _sizes(old)[key] for key, size in _sizes(tasks).items()},
    )


def _to_keep(used: Recipe, given: Recipe) -> Recipe:
    """Traits that were only guessed are left open, so that a later file can bring more."""
    return replace(used, traits=None) if given.traits is None else used


def _fingerprint(imported: Imported) -> str:
    return "".join(task.fingerprint for task in imported.tasks)


def _sizes(tasks: Sequence[Dataset]) -> dict[str, int]:
    return {
        "items": len(items_of(tasks)),
        "annotators": len(annotators_of(tasks)),
        "annotations": sum(len(task.annotations) for task in tasks),
    }


def _with_losses(plan: Plan, old: Sequence[Dataset]) -> Plan:
    """An item is lost if its id is gone or has another text, unless its text is still there."""
    new = plan.imported.tasks
    was, now = (items_of(tasks).reindex(columns=["text"])["text"] for tasks in (old, new))
    under_same_id = now.reindex(was.index)
    same = was.index.isin(now.index) & (was.isna() | under_same_id.isna())
    kept: pd.Series = same | was.isin(now.dropna())
    people = annotators_of(old).index
    lost = {
        "items": int((~kept).sum()),
        "annotators": len(people.difference(annotators_of(new).index)),
    }
    parts = [
        f"{lost[noun + 's']:,} of the {count(total, noun)}"
        for noun, total in (("item", len(was)), ("annotator", len(people)))
        if lost[noun + "s"]
    ]
    if tasks := [task.task for task in old if task.task not in {each.task for each in new}]:
        parts.append(f"the labels for {quoted(tasks)}")
    if not parts:
        return plan
    note = (
        f"Version {plan.version} lacks {listing(parts)} that version {plan.version - 1} has. "
        "A new version replaces the data; to keep both, append the file instead."
    )
    return replace(plan, lost=lost, notes=[note])
