"""`dissensus serve`, the dashboard, and `prepare`, which gets its demo ready."""

import os
import runpy
import socket
import sys
from collections.abc import Iterator
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from dissensus.cli.options import Json
from dissensus.cli.output import progress_bar, reply, warn
from dissensus.clustering.clusters import SavedClustering, cluster_annotators
from dissensus.data import DEMO, DissensusError
from dissensus.data.wording import quoted
from dissensus.evaluation.splits import Splitting
from dissensus.models.embeddings import TextVectors
from dissensus.models.encoders import ENGLISH, MULTILINGUAL, identify
from dissensus.models.progress import Step
from dissensus.models.settings import Settings
from dissensus.server.access import Access, is_loopback
from dissensus.server.sign_in import SignIn
from dissensus.server.workshop import Workshop
from dissensus.workspace.home import checkout
from dissensus.workspace.permissions import UPLOAD_MEGABYTES
from dissensus.workspace.run import Run
from dissensus.workspace.workspace import Workspace

LOCAL, EVERY_ADDRESS = "127.0.0.1", ("0.0.0.0", "::")
Port = Annotated[int | None, Option(min=1, max=65535, help="By default, the first free from 8501.")]
Host = Annotated[str, Option(help="The address to listen on.")]
SignInFile = Annotated[Path | None, Option(help="A TOML file with the provider and who may enter.")]
Visitors = Annotated[bool, Option("--workshop", help="Share the demo; keep visitors apart.")]
CLUSTERING = "camps"
SEEDS = {"pooled": 1, "multi-task": 1, "cluster-ensemble": 1, "aware-hard": 3, "aware-soft": 3}


def by_default(
    context: Context,
    port: Port = None,
    host: Host = LOCAL,
    sign_in: SignInFile = None,
    workshop: Visitors = False,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print(f"dissensus {metadata.version('dissensus')}")
    elif context.invoked_subcommand is None:
        serve(port, host, sign_in, workshop)


def serve(
    port: Port = None, host: Host = LOCAL, sign_in: SignInFile = None, workshop: Visitors = False
) -> None:
    """Open the dashboard. On an address other than this machine's own, choose who may use it."""
    workspace = Workspace()  # one that can't be read is better reported here than in the browser
    access = Access(sign_in and sign_in.resolve())
    if not workshop:
        access.check_address(host)
    options = [f"--server.address={host}"]
    if port:
        options.append(f"--server.port={port}")
    names = ["*"] if host in EVERY_ADDRESS else [f"[{host}]" if ":" in host else host]
    names += [LOCAL, "localhost"] if is_loopback(host) else [socket.gethostname()]
    if access.sign_in:
        names.append(SignIn.read(access.sign_in).host)
    check_free(host, port or 0)
    if workshop:
        if not workspace.runs.on(workspace.datasets.load(DEMO)):
            warn("The demo has no models for visitors to share. Run `dissensus prepare` first.")
        access = replace(access, workshop=Workshop.open(workspace).folder)
        options.append(f"--server.maxUploadSize={UPLOAD_MEGABYTES}")
        os.environ["HF_HUB_OFFLINE"] = "1"  # nothing that a visitor does starts a download
    os.environ.update(access.environment())
    _run_streamlit([*options, *(f"--server.allowedHosts={name}" for name in names)])


def _run_streamlit(options: list[str]) -> None:
    """As `python -m streamlit` would, but here, where what the pages need is already imported."""
    app = (checkout() or Path(__file__).parents[1] / "_app") / "app.py"
    sys.argv = ["streamlit", "run", str(app), *options]
    runpy.run_module("streamlit", run_name="__main__")


def check_free(host: str, port: int) -> None:
    """Refuse an address that can't be listened on."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        where = f"{host}, port {port}" if port else host
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such address"
        raise DissensusError(f"Can't listen on {where}: {cause}.") from error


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
            fetch_encoder(name)
        runs = [run.wait(progress).name for run in prepare_demo(workspace)]
    done = f"Ready, with the runs {quoted(runs)}. The dashboard now needs no network."
    reply(json, {"encoders": encoders, "runs": runs}, done)


def fetch_encoder(name: str = ENGLISH) -> None:
    """Download an encoder unless it is here, and check that it works."""
    TextVectors(identify(name))(["ready"])


def prepare_demo(workspace: Workspace) -> Iterator[Run]:
    """Save the demo's clustering, and start each of its runs that isn't there yet."""
    demo, runs = workspace.datasets.load(DEMO), workspace.runs
    if not workspace.clusterings.all(demo):
        workspace.clusterings.save(demo, SavedClustering.of(CLUSTERING, cluster_annotators(demo)))
    for model, seeds in SEEDS.items():
        settings, splitting = Settings(model=model), Splitting(repeats=seeds)
        same = (
            r for r in runs.on(demo) if (r.spec.settings, r.spec.splitting) == (settings, splitting)
        )
        if (run := next(same, None)) is None:
            run = runs.start(runs.free_name(f"{DEMO} {model}"), DEMO, settings, splitting=splitting)
        yield runs.resume(run.name) if run.status().interrupted else run
