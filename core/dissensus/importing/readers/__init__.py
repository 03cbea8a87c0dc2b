"""Files to tables. A file's format is told from its content, whatever it is called."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath

from dissensus.data.errors import DissensusError
from dissensus.data.wording import quoted
from dissensus.importing.readers.binary import (
    PARQUET,
    is_workbook,
    read_parquet,
    read_workbook,
    unpack,
)
from dissensus.importing.readers.json_records import LOOKS_LIKE_JSON, read_json
from dissensus.importing.readers.table import Table
from dissensus.importing.readers.text import decode, read_delimited
from dissensus.importing.recipe import Question, Recipe
from dissensus.importing.source import File, Source, load


def read_tables(files: Iterable[File], recipe: Recipe) -> list[Table]:
    """The tables in some files, by the recipe's `encoding` and `sheet`, in order of name."""
    sources: list[Source] = []
    for file in files:
        sources += unpack(load(file), used=sum(len(source.data) for source in sources))
    times = Counter(source.name for source in sources)
    sources = [
        replace(source, name=f"{PurePath(source.folder).name}/{source.name}".lstrip("/"))
        if times[source.name] > 1
        else source
        for source in sources
    ]
    tables = [table for source in sources for table in _read(source, recipe)]
    return sorted(tables, key=lambda table: table.name)


def read_side_file(file: File, encoding: str | None = None) -> list[Table]:
    """The tables in a file that comes beside the annotations, so that no sheet can be chosen.

    The annotations' `encoding` is taken only if this file is in an old code page too.
    """
    source = load(file)
    try:
        tables = read_tables([source], Recipe())
    except Question as question:
        raise DissensusError(
            f"{source.name} has the sheets {quoted(question.options)}. "
            "Save the one to read as a file of its own."
        ) from question
    if encoding and any(table.in_code_page for table in tables):
        return read_tables([source], Recipe(encoding=encoding))
    return tables


def _read(source: Source, recipe: Recipe) -> list[Table]:
    if source.data.startswith(PARQUET):
        return [read_parquet(source)]
    if is_workbook(source):
        return read_workbook(source, recipe.sheet)
    text, encoding = decode(source, recipe.encoding)
    if LOOKS_LIKE_JSON.match(text):
        return [read_json(source.name, text)]
    return [read_delimited(source.name, text, encoding)]
