"""`dissensus predict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dissensus.cli.options import Json, Out, RunName, Safe
from dissensus.cli.output import print_json, progress_bar, say, warn
from dissensus.errors import DissensusError
from dissensus.importing.posts import read_posts
from dissensus.review.scoring import Aim, unknown_annotators
from dissensus.wording import count, quoted
from dissensus.workspace.exports import check_destination, write_table
from dissensus.workspace.workspace import Workspace


def predict(
    name: RunName,
    file: Annotated[Path, Argument(help="A table with text, and maybe context and annotator.")],
    out: Out,
    sheet: Annotated[str | None, Option(help="Which sheet of a workbook.")] = None,
    aim: Annotated[Aim, Option(help="Decide for least error, or for best F1.")] = "error",
    policy: Annotated[str | None, Option(help="Also apply this saved policy.")] = None,
    safe: Safe = False,
    json: Json = False,
) -> None:
    """Add a prediction, a probability and an uncertainty to each row of a table of posts."""
    workspace = Workspace()
    run = workspace.runs.get(name)
    rule = None if policy is None else workspace.policies.get(run, policy)
    check_destination(out)
    posts = read_posts(file, sheet)
    if out.exists() and out.samefile(file):
        raise DissensusError(f"{out} is the file being read. Write to another.")
    if strangers := unknown_annotators(run.card(), posts):
        warn(f"The run doesn't know {quoted(strangers)}; their rows get the predicted majority.")
    if run.spec.simulated:
        warn("This run learnt from simulated labels. Don't act on its predictions.")
    with progress_bar() as progress:
        scored = run.predict(posts, aim=aim, policy=rule, progress=progress)
    if empty := int(scored["prediction"].isna().sum()):
        warn(f"No prediction for {count(empty, 'row')} without a text.")
    write_table(scored, out, safe=safe)
    if json:
        print_json({"rows": len(scored)})
    else:
        say(f"Wrote {count(len(scored), 'row')} to {out}.")
