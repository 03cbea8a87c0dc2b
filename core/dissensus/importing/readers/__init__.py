"""First step: files to tables of text. The format is told from the content, not the name."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath

from dissensus.data import DissensusError
from dissensus.data.wording import quoted
from dissensus.importing.readers import binary
from dissensus.importing.readers.json_records import LOOKS_LIKE_JSON, read_json
from dissensus.importing.readers.table import Table
from dissensus.importing.readers.text import UnknownEncoding, decode, read_delimited
from dissensus.importing.recipe import Question, Recipe
from dissensus.importing.source import File, Source, load


def read_tables(files: Iterable[File], recipe: Recipe) -> list[Table]:
    """The tables in some files, read as the recipe says, in order of name."""
    sources: list[Source] = []
    for file in files:
        sources += binary.unpack(load(file), used=sum(len(source.data) for source in sources))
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

    The annotations' `encoding` is used only if this file isn't Unicode either.
    """
    source = load(file)
    try:
        tables = read_tables([source], Recipe())
        if not encoding or not any(table.code_page for table in tables):
            return tables
    except UnknownEncoding:
        if not encoding:
            raise
    except Question as question:
        raise DissensusError(
            f"{source.name} has the sheets {quoted(question.options)}. "
            "Save the one to read as a file of its own."
        ) from question
    return read_tables([source], Recipe(encoding=encoding))


def _read(source: Source, recipe: Recipe) -> list[Table]:
    if source.data.startswith(binary.PARQUET):
        return [binary.read_parquet(source)]
    if binary.is_workbook(source):
        return binary.read_workbook(source, recipe.sheet, recipe.header)
    text, encoding = decode(source, recipe.encoding)
    if LOOKS_LIKE_JSON.match(text):
        table = read_json(source.name, text, recipe.header)
    else:
        table = read_delimited(source.name, text, recipe.separator, recipe.header)
    code_page = None if encoding.startswith("UTF") else encoding
    return [replace(table, how=f"{encoding} text, {table.how}", code_page=code_page)]
