"""Who may use a dashboard: this machine alone, people who sign in, or a workshop's visitors."""

import ipaddress
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dissensus.data import DissensusError
from dissensus.data.wording import listing

SIGN_IN, WORKSHOP = "DISSENSUS_SIGN_IN", "DISSENSUS_WORKSHOP"
AUTH_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
SHORTEST_SECRET = 32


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
            raise DissensusError(
                f"On {host or 'every address'}, anyone on the network could read and delete the "
                "workspace. Run `dissensus serve` with --sign-in FILE for a team, or with "
                "--workshop for visitors."
            )


def is_loopback(host: str | None) -> bool:
    """Whether only this machine can reach an address."""
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class SignIn:
    """A TOML file: the provider under `[auth]`, as Streamlit reads it, and `[dissensus]`.

    Attributes:
        host: the name that people reach the server by.
        allow: email addresses, and whole domains written as `@example.org`.
        trust_unverified: admit an address of which the provider doesn't say that it is verified.
    """

    host: str
    allow: frozenset[str]
    trust_unverified: bool = False

    @classmethod
    def read(cls, path: Path) -> "SignIn":
        """Check the file, naming whatever it lacks."""
        try:
            content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise DissensusError(f"Can't read the sign-in file {path}: {cause}.") from error
        auth, own = (_section(content, name) for name in ("auth", "dissensus"))
        if missing := [key for key in AUTH_KEYS if not (auth.get(key) and type(auth[key]) is str)]:
            raise DissensusError(f"{path} lacks {listing(missing)} under [auth].")
        if len(auth["cookie_secret"]) < SHORTEST_SECRET:
            raise DissensusError(f"The cookie_secret needs {SHORTEST_SECRET} random characters.")
        address = urlsplit(auth["redirect_uri"])
        if not address.hostname or not address.path.endswith("/oauth2callback"):
            raise DissensusError("The redirect_uri is this server's address with /oauth2callback.")
        allow = own.get("allow")
        if not (allow and isinstance(allow, list) and all("@" in str(each) for each in allow)):
            raise DissensusError(
                f'{path} needs a list such as allow = ["name@example.org", "@example.org"] under '
                "[dissensus]."
            )
        allowed = frozenset(str(each).strip().lower() for each in allow)
        return cls(address.hostname, allowed, own.get("trust_unverified") is True)

    def admit(self, claims: Mapping[str, Any]) -> str:
        """The address of someone whom the provider has vouched for, if they may come in."""
        email = str(claims.get("email") or "")
        if "@" not in email:
            raise DissensusError("Your sign-in gave no email address, so it can't be checked.")
        if claims.get("email_verified") not in (True, "true") and not self.trust_unverified:
            raise DissensusError(f"The provider hasn't verified that {email} is yours.")
        # Lower case is only safe on ASCII: the Kelvin sign would become a plain k.
        email = email.lower() if email.isascii() else email
        if not {email, email[email.index("@") :]} & self.allow:
            raise DissensusError(f"{email} is not on this server's list. Ask whoever runs it.")
        return email


def _section(content: dict[str, Any], name: str) -> dict[str, Any]:
    return content[name] if isinstance(content.get(name), dict) else {}
