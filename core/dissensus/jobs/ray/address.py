"""What can be told of a Ray address before Ray is imported."""

import os
import socket
from contextlib import suppress
from importlib.util import find_spec
from ipaddress import ip_address
from urllib.parse import urlsplit

from dissensus.data import DissensusError

PATIENCE_SECONDS = 5


def check_address(address: str) -> str:
    """The IP that answers at `HOST:PORT`. Ray itself would keep trying a dead one for minutes."""
    if find_spec("ray") is None:
        raise DissensusError('Ray is not installed. Add it with: pip install "dissensus[ray]"')
    try:
        with socket.create_connection(_host_and_port(address), PATIENCE_SECONDS) as connection:
            return connection.getpeername()[0]
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise DissensusError(
            f"Can't reach Ray at {address}: {cause}. Give the address that `ray start` printed."
        ) from error


def prepare_for(address: str) -> None:
    """Check an address, and make the settings that Ray reads as it is imported."""
    if ip_address(check_address(address)).is_loopback:
        # Despite its name, on every system: or Ray swaps the address for its route to 8.8.8.8.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_NUM_REDIS_GET_RETRIES", "1")  # for a port that isn't Ray's


def _host_and_port(address: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and parts.netloc == address:
            return parts.hostname, parts.port
    raise DissensusError(
        f'"{address}" should be the HOST:PORT of a Ray head node, such as 10.0.0.5:6379.'
    )
