"""`dissensus serve`: the dashboard."""

import os
import socket
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from dissensus.cli.output import warn
from dissensus.errors import DissensusError
from dissensus.workspace.home import checkout
from dissensus.workspace.workspace import Workspace

LOOPBACK = ("127.0.0.1", "localhost", "::1")
EVERY_ADDRESS = ("0.0.0.0", "::")

Port = Annotated[int | None, Option(min=1, max=65535, help="By default, the first free from 8501.")]
Host = Annotated[str, Option(help="The address to listen on.")]


def by_default(
    context: Context,
    port: Port = None,
    host: Host = LOOPBACK[0],
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print(f"dissensus {metadata.version('dissensus')}")
    elif context.invoked_subcommand is None:
        serve(port, host)


def serve(port: Port = None, host: Host = LOOPBACK[0]) -> None:
    """Open the dashboard."""
    Workspace()  # a workspace that can't be read is better reported here than in the browser
    _check_free(host, port or 0)
    app = (checkout() or Path(__file__).parents[1] / "_app") / "app.py"
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(app), f"--server.address={host}"]
    if port:
        command.append(f"--server.port={port}")
    if host not in LOOPBACK:
        warn(f"Anyone who can reach {host} can read and delete everything in the workspace.")
        names = ["*"] if host in EVERY_ADDRESS else [host, socket.gethostname(), "localhost"]
        command += [f"--server.allowedHosts={name}" for name in names]
    if sys.platform == "win32":  # has no exec that keeps the console
        sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)


def _check_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        where = f"{host}, port {port}" if port else host
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such address"
        raise DissensusError(f"Can't listen on {where}: {cause}.") from error
