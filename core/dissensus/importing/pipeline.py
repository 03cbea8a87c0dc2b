"""A whole import in one call."""

from dissensus.importing.assemble import Imported, assemble
from dissensus.importing.draft import draft_import
from dissensus.importing.readers import read_table
from dissensus.importing.recipe import Recipe
from dissensus.importing.source import File


def import_files(
    *files: File, recipe: Recipe | None = None, annotators: File | None = None
) -> Imported:
    """Read annotation files as one dataset. Nothing is stored.

    Args:
        files: long tables, a row an annotation.
        recipe: the columns and the scale; whatever it leaves open is guessed.
        annotators: a file with a row of traits for each annotator.
    """
    recipe = recipe or Recipe()
    tables = [read_table(file, encoding=recipe.encoding) for file in files]
    profiles = read_table(annotators, encoding=recipe.encoding) if annotators else None
    return assemble(draft_import(tables, recipe, profiles))
