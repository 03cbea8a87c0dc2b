"""`dissensus train`, `evaluate` and `predict`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Argument, Option

from dissensus.cli.options import DatasetName, Json, RunName, Task
from dissensus.cli.output import print_json, print_table, progress_bar, say, warn
from dissensus.clustering.representations import METHODS
from dissensus.errors import DissensusError
from dissensus.evaluation.metrics import HEADLINE, THRESHOLD_NOTE, Scores
from dissensus.importing.posts import read_posts
from dissensus.models.catalog import DEFAULT_MODEL, MODELS
from dissensus.models.settings import Settings
from dissensus.review.scoring import Aim, unknown_annotators
from dissensus.wording import count, quoted
from dissensus.workspace.exports import check_destination, spreadsheet_safe, write_table
from dissensus.workspace.workspace import Workspace


def train(
    dataset: DatasetName,
    name: Annotated[str, Option(help="What to call the run.")],
    model: Annotated[str, Option(help=f"One of: {', '.join(MODELS)}.")] = DEFAULT_MODEL,
    encoder: Annotated[str | None, Option(help="A Hugging Face name or a folder.")] = None,
    seed: Annotated[int, Option(help="For training; the held-out items stay the same.")] = 0,
    split_seed: Annotated[int, Option(help="Draws other held-out items.")] = 0,
    clustering: Annotated[str, Option(help="A method, or a saved clustering.")] = "lean",
    k: Annotated[int | None, Option("-k", min=1, help="How many of those clusters.")] = None,
    by: Annotated[str | None, Option(metavar="TRAIT", help="For a model of groups.")] = None,
    device: Annotated[str | None, Option(help="cpu, cuda or mps; by default the fastest.")] = None,
    task: Task = None,
    json: Json = False,
) -> None:
    """Train a model, wait for it, and score it on held-out items."""
    workspace = Workspace()
    voters = (
        clustering
        if clustering in METHODS
        else workspace.clusterings.get(workspace.datasets.load(dataset, task), clustering)
    )
    settings = Settings(
        model=model,
        encoder=encoder,
        seed=seed,
        clustering=voters,
        clusters=k,
        trait=by,
        device=device,
    )
    run = workspace.runs.start(name, dataset, settings, task=task, split_seed=split_seed)
    try:
        with progress_bar() as progress:
            run.wait(progress)
    except KeyboardInterrupt:
        run.cancel()
        raise
    _show(run.evaluate(), run.spec.held_out, run.spec.simulated, json)


def evaluate(
    name: RunName,
    on: Annotated[str | None, Option(metavar="DATASET", help="Score on this instead.")] = None,
    task: Task = None,
    json: Json = False,
) -> None:
    """Score a run on its held-out items, or on the texts of a dataset that it hasn't seen."""
    workspace = Workspace()
    run = workspace.runs.get(name)
    if on is None:
        _show(run.evaluate(), run.spec.held_out, run.spec.simulated, json)
        return
    dataset = workspace.datasets.load(on, task)
    with progress_bar() as progress:
        scores = run.evaluate(dataset, progress)
    how = f'those of "{on}" whose texts it was not trained on'
    _show(scores, how, run.spec.simulated or dataset.simulated, json)


def predict(
    name: RunName,
    file: Annotated[Path, Argument(help="A table with text, and maybe context and annotator.")],
    out: Annotated[Path, Option(help="A .csv, .tsv, .parquet or .jsonl file to write.")],
    sheet: Annotated[str | None, Option(help="Which sheet of a workbook.")] = None,
    aim: Annotated[Aim, Option(help="Decide for least error, or for best F1.")] = "error",
    safe: Annotated[bool, Option("--spreadsheet-safe", help="Disarm formulas in cells.")] = False,
    json: Json = False,
) -> None:
    """Add a prediction, a probability and an uncertainty to each row of a table of posts."""
    run = Workspace().runs.get(name)
    check_destination(out)
    posts = read_posts(file, sheet)
    if out.exists() and out.samefile(file):
        raise DissensusError(f"{out} is the file being read. Write to another.")
    if strangers := unknown_annotators(run.card(), posts):
        warn(f"The run doesn't know {quoted(strangers)}; their rows get the predicted majority.")
    if run.spec.simulated:
        warn("This run learnt from simulated labels. Don't act on its predictions.")
    with progress_bar() as progress:
        scored = run.predict(posts, aim=aim, progress=progress)
    if empty := int(scored["prediction"].isna().sum()):
        warn(f"No prediction for {count(empty, 'row')} without a text.")
    write_table(spreadsheet_safe(scored) if safe else scored, out)
    if json:
        print_json({"rows": len(scored)})
    else:
        say(f"Wrote {count(len(scored), 'row')} to {out}.")


def _show(scores: Scores, how: str, simulated: bool, json: bool) -> None:
    if json:
        print_json(asdict(scores) | {"simulated": simulated})
        return
    say(f"On {count(scores.items, 'held-out item')}: {how}.")
    if simulated:
        say("The labels are simulated.")
    say(THRESHOLD_NOTE)
    rows = [(key, getattr(scores, key), metric.meaning) for key, metric in HEADLINE.items()]
    print_table(pd.DataFrame(rows, columns=["score", "value", "meaning"]).set_index("score"))
