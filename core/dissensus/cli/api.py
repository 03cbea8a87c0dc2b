"""`dissensus api`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dissensus.cli.options import split_pairs
from dissensus.cli.output import say, warn
from dissensus.cli.serve import LOCAL, Host, check_free
from dissensus.data import DissensusError
from dissensus.data.wording import quoted
from dissensus.server.access import is_loopback
from dissensus.workspace.workspace import Workspace

KEY = "DISSENSUS_API_KEY"


def api(
    runs: Annotated[list[str], Argument(metavar="RUN…", help="The runs to serve.")],
    port: Annotated[int, Option(min=1, max=65535, help="The port to listen on.")] = 8600,
    host: Host = LOCAL,
    key_file: Annotated[
        Path | None, Option(help=f"A file with a key on each line; or set {KEY}.")
    ] = None,
    policy: Annotated[str | None, Option(help="For requests that name no policy.")] = None,
    queue: Annotated[str | None, Option(help="For requests that name no queue.")] = None,
    attribute: Annotated[
        list[str] | None, Option(metavar="NAME=RUN", help="Answer to this Perspective attribute.")
    ] = None,
) -> None:
    """Score posts over HTTP, in Dissensus's own format and in that of the Perspective API."""
    import uvicorn  # these are slow to import

    from dissensus.server.api import create_app
    from dissensus.server.api.service import Service

    keys = _keys(key_file)
    if not (keys or is_loopback(host)):
        raise DissensusError(
            f"On {host or 'every address'}, anyone on the network could use the models and fill "
            f"the queues. Set a key in {KEY}, or give a --key-file."
        )
    check_free(host, port)
    service = Service(
        Workspace(), runs, policy=policy, queue=queue, attributes=split_pairs(attribute)
    )
    service.warm_up()
    if simulated := [name for name, run in service.runs.items() if run.spec.simulated]:
        warn(f"{quoted(simulated)} learnt from simulated labels. Don't act on its scores.")
    address = f"[{host}]" if ":" in host else host
    say(f"Serving {quoted(service.runs)} at http://{address}:{port}/v1/score. Ctrl-C stops it.")
    # An access log would hold the keys that Perspective's clients put in the address.
    uvicorn.run(
        create_app(service, keys), host=host, port=port, access_log=False, log_level="error"
    )


def _keys(file: Path | None) -> list[str]:
    try:
        lines = file.read_text(encoding="utf-8-sig").splitlines() if file else []
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "it isn't UTF-8 text"
        raise DissensusError(f"Can't read the keys in {file}: {cause}.") from error
    keys = [line.strip() for line in lines if line.strip() and not line.startswith("#")]
    if file and not keys:
        raise DissensusError(f"{file} holds no key. Put one on each line.")
    return [*keys, *filter(None, [os.environ.get(KEY, "").strip()])]
