"""Who may use a dashboard: this machine alone, people who sign in, or a workshop's visitors."""

import ipaddress
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dissensus.data import DissensusError

SIGN_IN, WORKSHOP = "DISSENSUS_SIGN_IN", "DISSENSUS_WORKSHOP"
OPEN_TO_ALL = (
    "anyone on the network could read and delete the workspace. Run `dissensus serve` with "
    "--sign-in FILE for a team, or with --workshop for visitors."
)


@dataclass(frozen=True)
class Access:
    """How a server was started: with a sign-in file, with a workshop's folder, or with neither."""

    sign_in: Path | None = None
    workshop: Path | None = None

    @classmethod
    def of_this_server(cls) -> "Access":
        """As `dissensus serve` passed it on."""
        return cls(
            *(Path(p) if (p := os.environ.get(name)) else None for name in (SIGN_IN, WORKSHOP))
        )

    def environment(self) -> dict[str, str]:
        """The variables that pass it on."""
        return {SIGN_IN: str(self.sign_in or ""), WORKSHOP: str(self.workshop or "")}

    def check_address(self, host: str | None) -> None:
        """Refuse to open a whole workspace to the network."""
        if not (self.sign_in or self.workshop or is_loopback(host)):
            raise DissensusError(f"On {host or 'every address'}, {OPEN_TO_ALL}")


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
