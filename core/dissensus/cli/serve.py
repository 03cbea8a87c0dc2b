"""`dissensus serve`, the dashboard, and `prepare`, which gets its demo ready."""

import os
import re
import runpy
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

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
from dissensus.server.access import (
    EVERY_ADDRESS,
    PRESENT,
    PRESENTER_KEY,
    Access,
    address_of,
    checked_url,
    is_loopback,
)
from dissensus.server.sign_in import SignIn
from dissensus.server.workshop import Workshop
from dissensus.workspace.home import checkout
from dissensus.workspace.permissions import UPLOAD_MEGABYTES
from dissensus.workspace.run import Run
from dissensus.workspace.workspace import Workspace

LOCAL, USUAL_PORTS = "127.0.0.1", range(8501, 8601)
Port = Annotated[int | None, Option(min=1, max=65535, help="By default, the first free from 8501.")]
Host = Annotated[str, Option(help="The address to listen on.")]
SignInFile = Annotated[Path | None, Option(help="A TOML file with the provider and who may enter.")]
Visitors = Annotated[bool, Option("--workshop", help="Share the demo, and let a room vote.")]
Url = Annotated[str, Option(help="The address that a proxy gives it, as https://demo.example.org.")]
CLUSTERING = "camps"
SEEDS = {"pooled": 1, "multi-task": 1, "cluster-ensemble": 1, "aware-hard": 3, "aware-soft": 3}


def by_default(
    context: Context,
    port: Port = None,
    host: Host = LOCAL,
    sign_in: SignInFile = None,
    workshop: Visitors = False,
    url: Url = "",
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print(f"dissensus {metadata.version('dissensus')}")
    elif context.invoked_subcommand is None:
        serve(port, host, sign_in, workshop, url)


def serve(
    port: Port = None,
    host: Host = LOCAL,
    sign_in: SignInFile = None,
    workshop: Visitors = False,
    url: Url = "",
) -> None:
    """Open the dashboard: for yourself, for a team, or for a workshop."""
    workspace = Workspace()  # one that can't be read is better reported here than in the browser
    access = Access(sign_in and sign_in.resolve(), url=checked_url(url))
    if not workshop:
        access.check_address(host)
    names = ["*"] if host in EVERY_ADDRESS else [f"[{host}]" if ":" in host else host]
    names += [LOCAL, "localhost"] if is_loopback(host) else [socket.gethostname()]
    if access.sign_in:
        names.append(SignIn.read(access.sign_in).host)
    port = port or _first_free_port(host)
    check_free(host, port)
    options = [f"--server.address={host}", f"--server.port={port}"]
    if access.url:
        # A proxy may pass on its own name as the host, or else only as the page's origin.
        names.append(str(urlsplit(access.url).hostname))
        options.append(f"--server.corsAllowedOrigins={access.url}")
    if workshop:
        access = _open_workshop(workspace, access, host, port)
        options += [f"--server.maxUploadSize={UPLOAD_MEGABYTES}", "--logger.hideWelcomeMessage=1"]
    os.environ.update(access.environment())
    _run_streamlit([*options, *(f"--server.allowedHosts={name}" for name in names)])


def _open_workshop(workspace: Workspace, access: Access, host: str, port: int) -> Access:
    """Share the demo, and say where the presenter and the visitors go."""
    key = os.environ.get(PRESENTER_KEY) or secrets.token_hex(16)
    if not re.fullmatch(r"[A-Za-z0-9_-]{20,200}", key):
        raise DissensusError(f"{PRESENTER_KEY} needs 20 to 200 random letters and digits.")
    if not workspace.runs.on(workspace.datasets.load(DEMO)):
        warn("The demo has no models for visitors to share. Run `dissensus prepare` first.")
    access = replace(access, workshop=Workshop.open(workspace).folder, presenter_key=key)
    os.environ["HF_HUB_OFFLINE"] = "1"  # nothing that a visitor does starts a download
    here = address_of("localhost" if host in EVERY_ADDRESS else host, port)
    others = access.addresses(host, port)
    print(f"Visitors: {' or '.join(others) or f'{here}, on this computer only'}")
    print(f"Presenter: {access.url or here}/{PRESENT}/{key}")
    print("Keep the presenter's link to yourself: it opens your whole workspace.", flush=True)
    return access


def _first_free_port(host: str) -> int:
    for port in USUAL_PORTS:
        with suppress(DissensusError):
            check_free(host, port)
            return port
    return USUAL_PORTS[0]  # and `check_free` says why not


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
