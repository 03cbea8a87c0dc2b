"""`dissensus prepare`, which gets the demo ready for a workshop or for working offline."""

from typing import Annotated

from typer import Option

from dissensus.cli.options import Json
from dissensus.cli.output import progress_bar, reply
from dissensus.data.wording import quoted
from dissensus.jobs.process import two_jobs_at_once
from dissensus.models.embeddings import TextVectors
from dissensus.models.encoders import ENGLISH, MULTILINGUAL, identify
from dissensus.models.progress import Step
from dissensus.workspace import demo
from dissensus.workspace.workspace import Workspace


def prepare(
    multilingual: Annotated[
        bool, Option("--multilingual", help="Also fetch the encoder for other languages (470 MB).")
    ] = False,
    json: Json = False,
) -> None:
    """Fetch the encoder and train the demo's models, so that the dashboard works offline."""
    workspace, encoders = Workspace(), [ENGLISH, MULTILINGUAL] if multilingual else [ENGLISH]
    with progress_bar() as progress:
        for name in encoders:
            progress(Step(f"Fetching {name}"))
            TextVectors(identify(name))(["ready"])  # which checks that it works
        progress(Step("Encoding the demo's posts"))
        demo.encode_posts(workspace)
        with two_jobs_at_once():
            started = [demo.start_run(workspace, model) for model in demo.SEEDS]
        demo.save_clustering(workspace)
        runs = [run.wait(progress).name for run in started]
    done = f"Ready, with the runs {quoted(runs)}. The dashboard now needs no network."
    reply(json, {"encoders": encoders, "runs": runs}, done)
