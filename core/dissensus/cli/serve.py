"""`dissensus serve`, the dashboard.

It imports little, so that the browser can start loading while the first page imports the rest.
"""

import os
import re
import runpy
import secrets
import socket
import sys
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from typer import Context, Option

from dissensus.cli.terminal import note
from dissensus.data import DEMO, DissensusError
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
from dissensus.workspace.home import Home, checkout, default_path

LOCAL, USUAL_PORTS = "127.0.0.1", range(8501, 8601)
Port = Annotated[int | None, Option(min=1, max=65535, help="By default, the first free from 8501.")]
Host = Annotated[str, Option(help="The address to listen on.")]
SignInFile = Annotated[Path | None, Option(help="A TOML file with the provider and who may enter.")]
Visitors = Annotated[bool, Option("--workshop", help="Share the demo, and let a room vote.")]
Url = Annotated[str, Option(help="The address that a proxy gives it, as https://demo.example.org.")]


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
    Home(default_path())  # one that can't be read is better reported here than in the browser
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
        from dissensus.workspace.permissions import UPLOAD_MEGABYTES

        access = _open_workshop(access, host, port)
        options += [f"--server.maxUploadSize={UPLOAD_MEGABYTES}", "--logger.hideWelcomeMessage=1"]
    os.environ.update(access.environment())
    _run_streamlit([*options, *(f"--server.allowedHosts={name}" for name in names)])


def _open_workshop(access: Access, host: str, port: int) -> Access:
    """Share the demo, and say where the presenter and the visitors go."""
    from dissensus.server.workshop import Workshop
    from dissensus.workspace.workspace import Workspace

    workspace = Workspace()
    key = os.environ.get(PRESENTER_KEY) or secrets.token_hex(16)
    if not re.fullmatch(r"[A-Za-z0-9_-]{20,200}", key):
        raise DissensusError(f"{PRESENTER_KEY} needs 20 to 200 random letters and digits.")
    if not workspace.runs.on(workspace.datasets.load(DEMO)):
        note("Warning: The demo has no models for visitors to share. Run `dissensus prepare`.")
    access = replace(access, workshop=Workshop.open(workspace).folder, presenter_key=key)
    os.environ["HF_HUB_OFFLINE"] = "1"  # nothing that a visitor does starts a download
    here = address_of(host, port)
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
    """As `python -m streamlit` would, but in this process."""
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
        cause = str(error.strerror or error).partition(" (while")[0]
        raise DissensusError(f"Can't listen on {where}: {cause}.") from error
