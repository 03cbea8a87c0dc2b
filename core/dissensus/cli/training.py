"""`dissensus train` and `resume`."""

import signal
from typing import Annotated, Any

from typer import Option

from dissensus.cli import options
from dissensus.cli.evaluation import show_results
from dissensus.cli.output import progress_bar, reply, warn
from dissensus.cli.terminal import note
from dissensus.clustering.representations import METHODS as CLUSTERINGS
from dissensus.data import DissensusError
from dissensus.evaluation.splits import SPLITTINGS, Splitting
from dissensus.jobs.training import assist
from dissensus.models import process_group
from dissensus.models.catalog import DEFAULT_MODEL, MODELS
from dissensus.models.settings import PRESETS, Settings
from dissensus.workspace.run import Run
from dissensus.workspace.workspace import Workspace


def train(
    dataset: options.DatasetName,
    name: Annotated[str, Option(help="What to call the run.")],
    model: Annotated[str, Option(help=f"One of: {', '.join(MODELS)}.")] = DEFAULT_MODEL,
    encoder: Annotated[str | None, Option(help="A Hugging Face name or a folder.")] = None,
    fine_tune: Annotated[
        bool | None, Option("--fine-tune/--frozen", help="Train the encoder too.")
    ] = None,
    preset: Annotated[str | None, Option(help=f"A paper's settings: {', '.join(PRESETS)}.")] = None,
    epochs: Annotated[int | None, Option(help="At most; 4 when fine-tuning.")] = None,
    patience: Annotated[
        int | None, Option(help="Epochs without a gain before it stops; 2.")
    ] = None,
    learning_rate: Annotated[float | None, Option(help="For fine-tuning; 3e-5.")] = None,
    batch_size: Annotated[int | None, Option(help="Posts a step on each device; 16.")] = None,
    pair: Annotated[bool | None, Option("--pair/--apart", help="How to read the context.")] = None,
    class_weights: Annotated[bool, Option("--class-weights", help="Favour rare labels.")] = False,
    focal_loss: Annotated[bool, Option("--focal-loss", help="Favour hard labels.")] = False,
    seed: Annotated[int, Option(help="For training; the held-out items stay the same.")] = 0,
    split: Annotated[str | None, Option(help=f"How to test: {', '.join(SPLITTINGS)}.")] = None,
    folds: Annotated[int | None, Option(help="Test by stratified k-fold, with this k.")] = None,
    repeats: Annotated[int, Option(help="Train and test again with the next seeds.")] = 1,
    split_seed: Annotated[int, Option(help="Draws other held-out items.")] = 0,
    clustering: Annotated[str, Option(help="A method, or a saved clustering.")] = "lean",
    k: Annotated[int | None, Option("-k", min=1, help="How many of those clusters.")] = None,
    by: Annotated[str | None, Option(metavar="TRAIT", help="For a model of groups.")] = None,
    device: Annotated[str | None, Option(help="cpu, cuda or mps; by default the fastest.")] = None,
    estimate: Annotated[
        bool, Option("--estimate", help="Only say how long it would take.")
    ] = False,
    ray: options.Ray = None,
    where: options.Where = None,
    exclude: options.Exclude = None,
    most_active: options.MostActive = None,
    ties: options.TieRule = "drop",
    task: options.Task = None,
    version: options.Version = None,
    link: options.Link = None,
    json: options.Json = False,
) -> None:
    """Train a model, wait for it, and score it on held-out items."""
    workspace = Workspace()
    view = options.view_of(dataset, task, version, where, exclude, ties, most_active, link)
    given: dict[str, Any] = {
        "model": model,
        "encoder": encoder,
        "fine_tune": fine_tune,
        "epochs": epochs,
        "patience": patience,
        "learning_rate": learning_rate,
        "batch_size": batch_size,
        "pair": pair,
        "class_weights": class_weights,
        "focal_loss": focal_loss,
        "seed": seed,
        "clustering": clustering,
        "clusters": k,
        "trait": by,
        "device": device,
    }
    if clustering not in CLUSTERINGS:
        data = workspace.datasets.load(dataset, view.task, view.version)
        given["clustering"] = workspace.clusterings.get(data, clustering)
    given = {key: value for key, value in given.items() if value is not None}
    settings = Settings.preset(preset, **given) if preset else Settings(**given)
    if not settings.fine_tune and {"learning_rate", "batch_size"} & set(given):
        raise DissensusError("--learning-rate and --batch-size need --fine-tune.")
    if (by and not MODELS[model].needs_trait) or (k and not model.startswith("cluster")):
        raise DissensusError("--by is for group-ensemble, and -k for the models of clusters.")
    on_one_device = process_group.size() == 1 and ray is None
    if estimate and not on_one_device:
        raise DissensusError(
            "An estimate is for one device. Ask without --ray or `accelerate launch`."
        )
    method = split or ("own" if folds is None else "k-fold")
    splitting = Splitting(method, folds=folds, repeats=repeats, seed=split_seed)
    if _only_assists(workspace, name, settings):
        return
    if estimate or (settings.fine_tune and on_one_device):
        [cost] = workspace.runs.estimate(view, settings, splitting=splitting)
        if estimate:
            reply(json, vars(cost), f"It would take {cost.describe()}.")
            return
        note(f"It will take {cost.describe()}.")
    run = workspace.runs.start(name, view, settings, splitting=splitting, ray=ray, warn=warn)
    _follow(run, json)


def resume(name: options.RunName, ray: options.Ray = None, json: options.Json = False) -> None:
    """Go on with a run that was interrupted, from its last whole epoch."""
    workspace = Workspace()
    if not _only_assists(workspace, name, workspace.runs.get(name).spec.settings):
        _follow(workspace.runs.resume(name, ray=ray), json)


def _only_assists(workspace: Workspace, name: str, settings: Settings) -> bool:
    """Under `accelerate launch`, every process but the first does its share and says nothing."""
    if not process_group.is_leader() and settings.fine_tune:
        assist(workspace, name, settings.device)
    return not process_group.is_leader()


def _follow(run: Run, json: bool) -> None:
    # The launcher ends this process when another fails, and the job would then hang.
    if process_group.size() > 1:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with progress_bar() as progress:
            run.wait(progress)
    except KeyboardInterrupt:
        run.cancel()
        note("Stopped. The same command, or `dissensus resume`, goes on.")
        raise
    show_results(run, json=json)
