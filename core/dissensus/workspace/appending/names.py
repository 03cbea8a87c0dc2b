"""Which of a later import's tasks are the dataset's, whatever the importer called them.

A multi-select column is a task for each option. The importer calls one `spam` if that column is
the only label column, and `topics: spam` otherwise, so a name alone doesn't say what a task is.
"""

from collections.abc import Mapping, Sequence

from dissensus.data import Dataset, DissensusError
from dissensus.data.wording import quoted
from dissensus.importing.names import bare, named, named_as
from dissensus.importing.recipe import Recipe

Columns = Mapping[str, str]  # by task, its label column; the two differ only for an option
NO, YES = "no", "yes"


def columns_of(tasks: Sequence[Dataset], recipe: Recipe) -> dict[str, str]:
    """The label column of each task that was imported with this recipe, where that is certain."""
    labels = recipe.label or ()
    headings, columns = [*labels, *map(bare, labels)], {}
    is_one_multi_select = len(labels) == 1 and not any(task.task in headings for task in tasks)
    for task in tasks:
        prefixes = [name for name in headings if task.task.startswith(f"{name}: ")]
        if task.task in headings:
            columns[task.task] = task.task
        elif task.scale.labels == (NO, YES) and (is_one_multi_select or prefixes):
            columns[task.task] = bare(labels[0]) if is_one_multi_select else max(prefixes, key=len)
    return columns


def match_tasks(
    old: Sequence[Dataset],
    new: Sequence[Dataset],
    stored: Columns,
    recipe: Recipe,
    notes: list[str],
    *,
    other_tasks: bool,
) -> tuple[list[Dataset], dict[str, str]]:
    """The new tasks under the dataset's names for them, and the label columns of both together.

    Args:
        stored: the label columns of the old tasks.
        recipe: how the new ones were read.
        other_tasks: whether to accept a file that has none of the dataset's tasks.
    """
    ours, read = [task.task for task in old], columns_of(new, recipe)
    names = _stored_names(ours, [task.task for task in new], stored, read)
    new = [t if names[t.task] == t.task else t.replace(task=names[t.task]) for t in new]
    columns = {names[t]: names[t] if t == column else column for t, column in read.items()}
    theirs = list(names.values())
    if twice := {name for name in theirs if theirs.count(name) > 1}:
        raise DissensusError(
            f"{quoted(sorted(twice))} is both a column of the file and an option of a "
            "multi-select. Give the column another heading."
        )
    if not other_tasks and set(ours).isdisjoint(theirs):
        raise DissensusError(
            f"The file has labels for {quoted(theirs)}, and the dataset for {quoted(ours)}. If "
            "they are the same, use the same heading. If not, name the label column to add a task."
        )
    new += _unticked(old, new, stored, columns, notes)
    if lacking := [name for name in ours if name not in {task.task for task in new}]:
        notes.append(f"The file has no labels for {quoted(lacking, last='or')}.")
    if gained := [name for name in theirs if name not in ours]:
        notes.append(f"New among the tasks: {quoted(gained)}, with only this file's labels.")
    return new, {**columns, **stored}


def _stored_names(
    ours: list[str], theirs: list[str], stored: Columns, read: Columns
) -> dict[str, str]:
    """For each of the file's tasks, the name that it has or gets in the dataset."""
    names = {name: name for name in theirs}
    whole = [name for name in theirs if read.get(name, name) == name]
    for name in ours:
        if name not in theirs and (same := named(whole, [name])):
            names[same[0]] = name
    if len(ours) == len(theirs) == len(whole) == 1 and named_as("label", ours + theirs):
        return {theirs[0]: ours[0]}  # "label" or "rating" doesn't say which question it is
    unrecorded = [name for name in ours if name not in stored]
    for name in [name for name in theirs if name not in whole]:
        column = read[name]
        option, siblings = name.removeprefix(f"{column}: "), _options(stored, column)
        full = f"{column}: {option}"
        known = [*siblings, *unrecorded]
        same = [each for each in (full, option) if each in known] or [
            each for each in named(known, [full, option]) if each not in theirs
        ]
        unprefixed = any(not each.startswith(f"{stored[each]}: ") for each in siblings)
        is_free = option not in [*ours, *whole]
        if same:
            names[name] = same[0]
        else:
            names[name] = option if unprefixed and is_free else full
    return names


def _options(columns: Columns, column: str) -> list[str]:
    """The tasks that are options of this multi-select column."""
    return [task for task, own in columns.items() if task != own and named([own], [bare(column)])]


def _unticked(
    old: Sequence[Dataset], new: Sequence[Dataset], stored: Columns, read: Columns, notes: list[str]
) -> list[Dataset]:
    """An option that nobody chose this time is a "no" from all who answered its column.

    Not so if the column has a new option, which may be the same one under another name.
    """
    tasks, unticked = {task.task: task for task in new}, []
    for column in dict.fromkeys(read.values()):
        ours, theirs = _options(stored, column), _options(read, column)
        absent = [task.task for task in old if task.task in ours and task.task not in tasks]
        if not (absent and theirs) or set(theirs) - set(ours):
            continue
        sibling = tasks[theirs[0]]
        if answers := len(sibling.annotations):
            noes = sibling.annotations.assign(label=NO)
            unticked += [sibling.replace(task=name, annotations=noes) for name in absent]
            notes.append(
                f'Nobody chose {quoted(absent, last="or")} under "{column}", so each of the '
                f'file\'s answers there ({answers:,}) counts as "{NO}".'
            )
    return unticked
