"""`dissensus predict`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Argument, Option

from dissensus.cli.options import (
    Encoding,
    Json,
    Out,
    Ray,
    ReplyTo,
    RunName,
    Safe,
    Sheet,
    Text,
    check_out,
)
from dissensus.cli.output import progress_bar, reply, warn
from dissensus.data import DissensusError
from dissensus.data.wording import count, quoted
from dissensus.findings.models import new_posts_note
from dissensus.findings.review import unfamiliar_finding
from dissensus.importing.posts import Headings, stream_posts
from dissensus.models.progress import Progress
from dissensus.publish.table_files import check_destination, write_pieces
from dissensus.review.scoring import NO_TEXT, Aim, column_warnings, posts_of, unknown_annotators
from dissensus.workspace.workspace import Workspace

NAMED = 3


def predict(
    name: RunName,
    file: Annotated[Path, Argument(help="A table with text, and maybe context and annotator.")],
    out: Out,
    text: Text = None,
    context: ReplyTo = None,
    annotator: Annotated[
        str | None, Option(metavar="COLUMN", help="Whose label to predict; '' for the majority.")
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    aim: Annotated[Aim, Option(help="Decide for least error, or for best F1.")] = "error",
    policy: Annotated[str | None, Option(help="Also apply this saved policy.")] = None,
    ray: Ray = None,
    safe: Safe = False,
    json: Json = False,
) -> None:
    """Add a prediction, with its probability, uncertainty and doubt, to each row of posts."""
    check_out(out, file)
    workspace = Workspace()
    run = workspace.runs.get(name)
    rule = None if policy is None else workspace.policies.get(run, policy)
    check_destination(out)
    chosen = {"text": text, "context": context, "annotator": annotator, "encoding": encoding}
    headings, card = Headings(run.spec.headings, chosen), run.card()
    header, has_context, rows, empty, unfamiliar = pd.DataFrame(), False, 0, 0, 0
    cut = run.cut_posts()
    unseen: set[str] = set()

    def read() -> Iterator[pd.DataFrame]:
        nonlocal header, has_context
        for piece in stream_posts(file, sheet, headings, warn):
            header, posts = piece.head(0), posts_of(piece, headings)
            has_context = has_context or bool(posts["context"].notna().any())
            cut.add(posts)
            if len(unseen) < NAMED + 1:
                unseen.update(unknown_annotators(card.voters, posts))
            yield piece

    def scored(progress: Progress) -> Iterator[pd.DataFrame]:
        nonlocal rows, empty, unfamiliar
        for piece in run.predict_pieces(
            read(), chosen=chosen, aim=aim, policy=rule, ray=ray, progress=progress
        ):
            rows, empty = rows + len(piece), empty + int(piece["prediction"].isna().sum())
            unfamiliar += int(piece["unfamiliar"].sum())
            yield piece
        if empty == rows:
            raise DissensusError(NO_TEXT)

    with progress_bar() as progress:
        write_pieces(scored(progress), out, safe=safe)
    for warning in (*column_warnings(card, header, headings, has_context), *cut.warnings()):
        warn(warning)
    if unfamiliar:
        warn(unfamiliar_finding(unfamiliar))
    if unseen and run.spec.judge:
        warn("An outside judge knows no annotator, so every row gets its own label.")
    elif unseen and not card.voters.voter_of:
        warn("The run learnt from anonymous votes, so every row gets the predicted majority.")
    elif unseen:
        names = quoted(sorted(unseen)[:NAMED]) + (" among others" if len(unseen) > NAMED else "")
        warn(f"The run doesn't know {names}; their rows get the predicted majority.")
    if run.spec.simulated:
        warn("This run learnt from simulated labels. Don't act on its predictions.")
    if empty:
        warn(f"No prediction for {count(empty, 'row')} without a text.")
    done = f"Wrote {count(rows, 'row')} to {out}."
    reply(
        json,
        {"rows": rows},
        done,
        columns_read(headings.find(header.columns)),
        new_posts_note(run.spec.splitting),
    )


def columns_read(columns: dict[str, str]) -> str:
    """Which column of a file had which role."""
    return "Columns: " + "; ".join(f"{role} = {name}" for role, name in columns.items() if name)
