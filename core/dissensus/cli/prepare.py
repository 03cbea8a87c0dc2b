"""`dissensus prepare`."""

from typing import Annotated

from typer import Option

from dissensus.cli.options import Json
from dissensus.cli.output import print_json, progress_bar, say
from dissensus.models.encoder_choice import ENGLISH, MULTILINGUAL
from dissensus.models.progress import Step
from dissensus.wording import quoted
from dissensus.workspace.preparation import fetch_encoder, prepare_demo
from dissensus.workspace.workspace import Workspace


def prepare(
    multilingual: Annotated[
        bool, Option("--multilingual", help="Also fetch the encoder for other languages (470 MB).")
    ] = False,
    json: Json = False,
) -> None:
    """Fetch the encoder and train the demo's models, so that the dashboard works offline."""
    workspace, encoders = Workspace(), [ENGLISH, MULTILINGUAL][: 1 + multilingual]
    with progress_bar() as progress:
        for name in encoders:
            progress(Step(f"Fetching {name}"))
            fetch_encoder(name)
        runs = [run.wait(progress).name for run in prepare_demo(workspace)]
    if json:
        print_json({"encoders": encoders, "runs": runs})
    else:
        say(f"Ready, with the runs {quoted(runs)}. The dashboard now needs no network.")
