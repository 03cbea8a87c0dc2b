"""What saving an import would store: a dataset, a version in its place, or one with more in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from dissensus.data import DEMO, Dataset, DissensusError
from dissensus.data.exclusions import without_annotators
from dissensus.data.tasks import annotators_of, items_of
from dissensus.data.wording import count, listing, quoted
from dissensus.importing.build.datasets import Imported
from dissensus.importing.recipe import Question, Recipe, overlaid
from dissensus.workspace import recipes
from dissensus.workspace.appending.ids import Losses
from dissensus.workspace.appending.names import match_tasks
from dissensus.workspace.appending.sheets import as_task
from dissensus.workspace.appending.tasks import append_tasks
from dissensus.workspace.datasets import DatasetInfo, Datasets, Provenance, fingerprint_of


@dataclass(frozen=True)
class NextVersion:
    """The next version of a dataset, not yet stored.

    Attributes:
        imported: the import, with the tasks that the version holds and all of the warnings.
        version: the number that it gets; or the present one, if it would change nothing.
        notes: those of the warnings that are about the dataset rather than the files.
        lost: what it lacks of the version before.
        added: if it appends, how many `items`, `annotators` and `annotations` it gains.
        provenance: what is stored with it; None if there is nothing to store.
    """

    name: str
    imported: Imported
    version: int
    notes: list[str]
    provenance: Provenance | None
    lost: Losses = field(default_factory=Losses)
    added: dict[str, int] | None = None

    def save(self, datasets: Datasets, *, new_version: bool = False) -> None:
        """Store it. Unless it appends, a name that is taken needs `new_version`."""
        if self.provenance is None:
            return
        after = self.version - 1 if self.added else None
        again = new_version or bool(after)
        datasets.store(
            self.name, self.imported.tasks, self.provenance, new_version=again, after=after
        )

    def summary(self) -> dict[str, Any]:
        """Its keys in the command's JSON."""
        lost = {"items": self.lost.items, "annotators": self.lost.annotators}
        return {"version": self.version, "added": self.added, "lost": lost}

    def describe(self, *, saved: bool = True) -> str:
        """Which version it is, and what it adds."""
        if self.provenance is None:
            return f'"{self.name}" stays at version {self.version}.'
        if not self.added:
            return f'That {"is" if saved else "would be"} version {self.version} of "{self.name}".'
        nouns = {"annotations": "label", "items": "new item", "annotators": "new annotator"}
        gains = [count(self.added[key], noun) for key, noun in nouns.items() if self.added[key] > 0]
        verb, what = "adds" if saved else "would add", listing(gains) or "no new label"
        return f'Version {self.version} of "{self.name}" {verb} {what}.'


def prepare_import(
    datasets: Datasets,
    name: str,
    given: Recipe,
    read: recipes.Read,
    *,
    append: bool = False,
    same_items: bool | None = None,
    all_votes: bool | None = None,
) -> NextVersion:
    """Read some files, to replace a dataset or to add to it.

    Args:
        given: the user's choices.
        read: imports the files with a recipe.
        same_items, all_votes: as for `prepare_append`.
    """
    if not append:
        if same_items is not None:
            raise DissensusError("--same-items and --new-items go with --append.")
        if all_votes is not None:
            raise DissensusError("--all-votes and --new-votes go with --append.")
        return prepare_replacement(datasets, name, read(given), given)
    info = appendable(datasets, name)
    outcome = recipes.fit_recipe(info.recipe, datasets.load_all(info), given, read).outcome
    if isinstance(outcome, Question):
        raise outcome
    if isinstance(outcome, DissensusError):
        raise DissensusError(
            f'{outcome} The files are read with the columns and scale of "{name}", unless you '
            "choose others."
        ) from outcome
    return prepare_append(datasets, info, outcome, given, same_items, all_votes)


def appendable(datasets: Datasets, name: str) -> DatasetInfo:
    """The newest version of a dataset that can be added to."""
    if name == DEMO:
        raise DissensusError("The demo is built in, and can't be added to.")
    info = datasets.info(name)
    if any(task["simulated"] for task in info.tasks):
        raise DissensusError(
            f'"{name}" holds simulated labels, which real ones can\'t join. Save the file under '
            "another name."
        )
    return info


def prepare_replacement(
    datasets: Datasets, name: str, imported: Imported, given: Recipe
) -> NextVersion:
    """The import alone, with a warning if it lacks something of the version before."""
    version = max(datasets.versions(name), default=0) + 1
    recipe = _to_keep(imported.recipe, given)
    provenance, lost = datasets.describe_import(name, imported.tasks, recipe, imported.warnings)
    notes = [lost.sentence] if lost.sentence else []
    imported = replace(imported, warnings=provenance.warnings)
    return NextVersion(name, imported, version, notes, provenance, lost)


def prepare_append(
    datasets: Datasets,
    info: DatasetInfo,
    imported: Imported,
    given: Recipe,
    same_items: bool | None = None,
    all_votes: bool | None = None,
) -> NextVersion:
    """A version with the import added.

    Args:
        given: the user's choices. Those about the answers' meaning are kept for the next file.
        same_items: whether an id that both have is one item; by default the texts decide.
        all_votes: whether anonymous votes include the dataset's; by default their counts decide.
    """
    old, stored = datasets.load_all(info), recipes.from_stored(info.recipe)
    kept = overlaid(stored or _to_keep(imported.recipe, given), given, recipes.MEANING)
    notes = recipes.changed_columns(stored, imported.recipe)
    tasks, columns = old, info.label_columns
    if sheet := as_task(imported.dataset, old):
        imported, notes, same_items = replace(imported, tasks=(sheet,)), [], True
        all_votes = False if sheet.anonymous else all_votes
    fingerprint = fingerprint_of(imported.tasks)
    if all_votes is not None and not old[0].anonymous:
        raise DissensusError("--all-votes and --new-votes are for anonymous votes.")
    insists = not sheet and (same_items is not None or all_votes is not None)
    if fingerprint not in info.imports or insists:
        recipe = overlaid(imported.recipe, kept, recipes.MEANING)
        new, columns = match_tasks(
            old, imported.tasks, columns, recipe, notes, other_tasks=bool(given.label)
        )
        if new := _without_excluded(new, info, notes):
            tasks = append_tasks(
                old, new, recipe, notes, same_items=same_items, all_votes=all_votes
            )
    changed = fingerprint_of(tasks) != fingerprint_of(old)
    if not changed:
        notes.append(f'"{info.name}" already holds all of these labels, so nothing is added.')
    notes = list(dict.fromkeys(notes))
    warnings = [*notes, *imported.warnings]
    provenance = Provenance(
        warnings=[*info.warnings, *(f"Version {info.version + 1}: {w}" for w in warnings)],
        recipe=recipes.to_stored(replace(kept, pseudonym_key=imported.recipe.pseudonym_key)),
        imports=[*info.imports, fingerprint],
        label_columns=columns,
        exclusions=info.exclusions,
    )
    return NextVersion(
        info.name,
        replace(imported, tasks=tuple(tasks), warnings=warnings),
        info.version + 1 if changed else info.version,
        notes,
        provenance if changed else None,
        added={key: size - _sizes(old)[key] for key, size in _sizes(tasks).items()},
    )


def _without_excluded(new: Sequence[Dataset], info: DatasetInfo, notes: list[str]) -> list[Dataset]:
    """An export of everything so far would bring back whoever has been excluded."""
    if (again := annotators_of(new).index.intersection(info.excluded)).empty:
        return list(new)
    notes.append(
        f"The file has labels by {count(len(again), 'annotator')} ({quoted(again, most=3)}) whom "
        "an earlier version excluded. They stay excluded."
    )
    return without_annotators(new, again)


def _to_keep(used: Recipe, given: Recipe) -> Recipe:
    """Traits that were only guessed are left open, so that a later file can bring more."""
    return replace(used, traits=None) if given.traits is None else used


def _sizes(tasks: Sequence[Dataset]) -> dict[str, int]:
    return {
        "items": len(items_of(tasks)),
        "annotators": len(annotators_of(tasks)),
        "annotations": sum(len(task.annotations) for task in tasks),
    }
