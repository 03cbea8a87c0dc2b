"""A whole import in one call."""

from dissensus.importing.build.datasets import Imported, build_import
from dissensus.importing.checks.attempts import choose_draft
from dissensus.importing.readers import read_side_file, read_tables
from dissensus.importing.recipe import Recipe, overlaid
from dissensus.importing.source import File, preset_for


def import_files(
    *files: File,
    recipe: Recipe | None = None,
    annotators: File | None = None,
    items: File | None = None,
) -> Imported:
    """Read annotation files as one dataset, with a task for each label column. Nothing is stored.

    Args:
        files: paths or `hf://datasets/…` addresses, in any supported format and layout.
        recipe: the layout, columns and scale; whatever it leaves open is guessed.
        annotators: a file with a row of traits for each annotator.
        items: a file with a row for each item, holding its text.

    Returns:
        The datasets, the recipe with its guesses filled in, and any warnings.

    Raises:
        Question: the files are ambiguous. Set the recipe's field that it names.

    Example:
        >>> demo.annotations.to_csv("labels.csv", index=False)
        >>> imported = import_files("labels.csv")
        >>> imported.recipe.layout, imported.dataset.scale.labels
        ('long', ('fine', 'offensive'))
    """
    recipe = overlaid(preset_for(*files), recipe or Recipe())
    sides = (read_side_file(file, recipe.encoding) if file else [] for file in (annotators, items))
    return build_import(choose_draft(read_tables(files, recipe), recipe, *sides))
