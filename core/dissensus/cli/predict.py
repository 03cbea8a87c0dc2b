"""`dissensus predict`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Argument, Option

from dissensus.cli.options import Json, Out, Ray, RunName, Safe
from dissensus.cli.output import print_json, progress_bar, say, warn
from dissensus.errors import DissensusError
from dissensus.importing.posts import stream_posts
from dissensus.models.progress import Progress
from dissensus.review.scoring import NO_TEXT, Aim, unknown_annotators
from dissensus.wording import count, quoted
from dissensus.workspace.exports import check_destination, write_pieces
from dissensus.workspace.workspace import Workspace

NAMED = 3


def predict(
    name: RunName,
    file: Annotated[Path, Argument(help="A table with text, and maybe context and annotator.")],
    out: Out,
    sheet: Annotated[str | None, Option(help="Which sheet of a workbook.")] = None,
    aim: Annotated[Aim, Option(help="Decide for least error, or for best F1.")] = "error",
    policy: Annotated[str | None, Option(help="Also apply this saved policy.")] = None,
    ray: Ray = None,
    safe: Safe = False,
    json: Json = False,
) -> None:
    """Add a prediction, a probability and an uncertainty to each row of a table of posts."""
    workspace = Workspace()
    run = workspace.runs.get(name)
    rule = None if policy is None else workspace.policies.get(run, policy)
    check_destination(out)
    if out.exists() and file.exists() and out.samefile(file):
        raise DissensusError(f"{out} is the file being read. Write to another.")
    card, rows, empty = run.card(), 0, 0
    strangers: set[str] = set()

    def read() -> Iterator[pd.DataFrame]:
        for posts in stream_posts(file, sheet):
            if len(strangers) < NAMED + 1:
                strangers.update(unknown_annotators(card, posts))
            yield posts

    def scored(progress: Progress) -> Iterator[pd.DataFrame]:
        nonlocal rows, empty
        for piece in run.predict_pieces(read(), aim=aim, policy=rule, ray=ray, progress=progress):
            rows, empty = rows + len(piece), empty + int(piece["prediction"].isna().sum())
            yield piece
        if empty == rows:
            raise DissensusError(NO_TEXT)

    with progress_bar() as progress:
        write_pieces(scored(progress), out, safe=safe)
    if strangers:
        names = quoted(sorted(strangers)[:NAMED]) + " among others" * (len(strangers) > NAMED)
        warn(f"The run doesn't know {names}; their rows get the predicted majority.")
    if run.spec.simulated:
        warn("This run learnt from simulated labels. Don't act on its predictions.")
    if empty:
        warn(f"No prediction for {count(empty, 'row')} without a text.")
    if json:
        print_json({"rows": rows})
    else:
        say(f"Wrote {count(rows, 'row')} to {out}.")
