"""`dissensus report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from dissensus.cli.options import DatasetName, Json, Task, Version
from dissensus.cli.output import print_json, progress_bar, say, warn
from dissensus.errors import DissensusError
from dissensus.workspace.files import writing
from dissensus.workspace.workspace import Workspace


def report(
    dataset: DatasetName,
    out: Annotated[Path, Option(metavar="FILE.html", help="The file to write.")],
    task: Task = None,
    version: Version = None,
    json: Json = False,
) -> None:
    """Write one HTML file on a dataset, its clusterings and its runs, to share or print."""
    from dissensus.workspace.report import report_html  # Plotly, which other commands do without

    if out.suffix.lower() not in (".html", ".htm"):
        raise DissensusError(f"The report is a web page, so end {out} in .html.")
    if not out.parent.is_dir():
        raise DissensusError(f"Can't write {out}: there is no folder {out.parent}.")
    if out.is_dir():
        raise DissensusError(f"Can't write {out}: it is a folder.")
    with writing(out) as temporary, progress_bar() as progress:
        temporary.touch()  # so that a read-only folder is refused before the work
        page = report_html(Workspace(), dataset, task, version, progress=progress, warn=warn)
        size = temporary.write_bytes(page.encode())
    if json:
        print_json({"out": str(out), "bytes": size})
    else:
        say(f"Wrote the report to {out} ({size / 1e6:.1f} MB).")
