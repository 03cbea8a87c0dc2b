"""Who may use a dashboard: this machine alone, people who sign in, or a workshop's visitors."""

import ipaddress
import os
import re
import socket
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from dissensus.data import DissensusError

SIGN_IN, WORKSHOP, URL = "DISSENSUS_SIGN_IN", "DISSENSUS_WORKSHOP", "DISSENSUS_URL"
PRESENTER_KEY = "DISSENSUS_PRESENTER_KEY"
VOTE, PRESENT = "vote", "present"  # the paths of a room and of the presenter's link
EVERY_ADDRESS = ("0.0.0.0", "::")
OPEN_TO_ALL = (
    "anyone on the network could read and delete the workspace. Run `dissensus serve` with "
    "--sign-in FILE for a team, or with --workshop for visitors."
)


@dataclass(frozen=True)
class Access:
    """How a server was started: with a sign-in file, with a workshop's folder, or with neither.

    Attributes:
        url: the address that a proxy gives it.
        presenter_key: in a workshop, the secret that opens the room and the whole workspace.
    """

    sign_in: Path | None = None
    workshop: Path | None = None
    url: str = ""
    presenter_key: str = ""

    @classmethod
    def of_this_server(cls) -> "Access":
        """As `dissensus serve` passed it on."""
        sign_in, workshop, url, key = (
            os.environ.get(name, "") for name in (SIGN_IN, WORKSHOP, URL, PRESENTER_KEY)
        )
        return cls(
            Path(sign_in) if sign_in else None, Path(workshop) if workshop else None, url, key
        )

    def environment(self) -> dict[str, str]:
        """The variables that pass it on."""
        paths = {SIGN_IN: str(self.sign_in or ""), WORKSHOP: str(self.workshop or "")}
        return paths | {URL: self.url, PRESENTER_KEY: self.presenter_key}

    def check_address(self, host: str | None) -> None:
        """Refuse to open a whole workspace to the network."""
        if self.sign_in or self.workshop:
            return
        if self.url or not is_loopback(host):
            raise DissensusError(f"On {self.url or host or 'every address'}, {OPEN_TO_ALL}")

    def addresses(self, host: str, port: int) -> list[str]:
        """Where other machines can reach the server, the likeliest first; none if it is closed."""
        if self.url:
            return [self.url]
        hosts = _network_addresses() if host in EVERY_ADDRESS else [host]
        return [address_of(each, port) for each in hosts if not is_loopback(each)]


def checked_url(url: str) -> str:
    """A proxy's address without a last slash. It may have a path, which the proxy must strip."""
    if url and not re.fullmatch(r"https?://[\w.-]+(:\d+)?(/[\w./~-]*)?", url, re.ASCII):
        raise DissensusError(f'"{url}" is no address such as https://demo.example.org.')
    return url.rstrip("/")


def address_of(host: str, port: int) -> str:
    """The URL of a server that listens there."""
    host = "localhost" if host in EVERY_ADDRESS else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _network_addresses() -> list[str]:
    """This machine's on each network that is up, found without asking anything outside it."""
    up = {name for name, interface in psutil.net_if_stats().items() if interface.isup}
    found = [
        ipaddress.IPv4Address(each.address)
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in up and each.family == socket.AF_INET
    ]
    # Wi-Fi and hotspots are mostly 192.168 or 10; containers and virtual machines take 172.
    ranks = {192: 0, 10: 1, 172: 3, 169: 4}
    return [str(each) for each in sorted(found, key=lambda each: ranks.get(each.packed[0], 2))]


def is_loopback(host: str | None) -> bool:
    """Whether only this machine can reach an address."""
    try:
        address = ipaddress.ip_address(host or "")
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def is_local(scope: Mapping[str, Any]) -> bool:
    """Whether an ASGI request came from this machine. A Unix socket has no port."""
    ends = filter(None, [scope.get("server"), scope.get("client")])
    return all(port is None or is_loopback(host) for host, port in ends)
