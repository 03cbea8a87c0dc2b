"""A team's sign-in file: who may come in, and in which role. Also who has signed out."""

import hashlib
import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from dissensus.data import DissensusError, unknown
from dissensus.data.files import write_json
from dissensus.data.wording import listing
from dissensus.workspace.home import LONGEST_NAME, Home, Role

AUTH_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
SHORTEST_SECRET = 32
LISTS: dict[str, Role] = {  # the highest first
    "administrators": "administrator",
    "reviewers": "reviewer",
    "viewers": "viewer",
}
ROLE_WORDS = ("admin", "reviewer", "viewer", "role")
PREFIXES = ("id:", "group:")
ANY_TENANT = ("/common/", "/organizations/")  # in the address of Microsoft Entra's metadata

Claims = Mapping[str, Any]


class Member(NamedTuple):
    """Someone who is signed in. No two people have one `name`."""

    name: str
    role: Role


@dataclass(frozen=True)
class SignIn:
    """A TOML file: the provider under `[auth]`, as Streamlit takes it, and `[dissensus]`.

    Attributes:
        host: the name that people reach the server by.
        roles: by email address, `@domain`, `id:` with the provider's id, or `group:` with a name.
        trust_unverified: admit an address of which the provider doesn't say that it is verified.
    """

    auth: dict[str, Any]
    host: str
    roles: Mapping[str, Role]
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
        _refuse_misplaced_roles(content, path)
        roles = _roles(own, path)
        any_tenant = any(part in auth["server_metadata_url"] for part in ANY_TENANT)
        if any_tenant and any(entry.startswith("group:") for entry in roles):
            raise DissensusError(
                "With that server_metadata_url, any organisation could give its people your "
                "groups' names. Use the address that has your own tenant's id."
            )
        return cls(auth, address.hostname, roles, own.get("trust_unverified") is True)

    def admit(self, claims: Claims) -> Member:
        """Someone whom the provider has vouched for, if they may come in.

        An entry for the person decides, else the highest for their groups, else one for the domain.
        """
        email, ids = str(claims.get("email") or ""), _ids(claims)
        # Lower case is only safe on ASCII: the Kelvin sign would become a plain k.
        email = email.lower() if email.isascii() else email
        verified = any(claims.get(key) in (True, "true") for key in ("email_verified", "xms_edov"))
        trusted = (verified or self.trust_unverified) and not email.startswith(PREFIXES)
        address = email if trusted and "@" in email[1:] else ""
        own = [address, *(f"id:{each}" for each in ids)]
        domain = address[address.index("@") :] if address else ""
        for entries in (own, [f"group:{name}" for name in _groups(claims)], [domain]):
            if found := {self.roles[entry] for entry in entries if entry in self.roles}:
                role = next(role for role in LISTS.values() if role in found)
                return Member(address or _name_without_address(claims, ids), role)
        if address:
            raise DissensusError(f"{address} is not on this server's list. Ask whoever runs it.")
        cause = "Your sign-in gave no email address"
        if "@" in email:
            cause = f"The provider hasn't verified that {email} is yours"
        remedy = f' Ask whoever runs this server to list you as "id:{ids[0]}".' if ids else ""
        raise DissensusError(f"{cause}, so it can't be checked.{remedy}")


def sign_out(home: Home, claims: Claims) -> None:
    """End one sign-in for good: in every tab, and for any copy of its cookie."""
    write_json(_marker(home, claims), {}, home.scratch)


def has_signed_out(home: Home, claims: Claims) -> bool:
    """Whether this sign-in has been ended."""
    return _marker(home, claims).exists()


def _marker(home: Home, claims: Claims) -> Path:
    login = json.dumps([str(claims.get(key)) for key in ("iss", "sub", "iat", "nonce")])
    return home.path / "sign-outs" / hashlib.sha256(login.encode()).hexdigest()[:32]


def _refuse_misplaced_roles(table: dict[str, Any], path: Path, section: str = "") -> None:
    """A role that is misspelt or in the wrong section must not leave everyone an administrator."""
    for key, value in table.items():
        is_list = section == "dissensus" and isinstance(value, list)
        in_place = section == "dissensus" and key in ("allow", *LISTS)
        if not in_place and (is_list or key.lower().startswith(ROLE_WORDS)):
            if section == "dissensus":
                raise unknown("list", key, ["allow", *LISTS], where=f"[dissensus] of {path}")
            raise DissensusError(f'{path} has "{key}". List {listing(LISTS)} under [dissensus].')
        if isinstance(value, dict):
            _refuse_misplaced_roles(value, path, f"{section}.{key}".lstrip("."))


def _roles(own: dict[str, Any], path: Path) -> dict[str, Role]:
    """Those in `allow` are viewers; or, if no role is named, may do everything."""
    usual: Role = "viewer" if own.keys() & LISTS.keys() else "administrator"
    roles = {}
    for key, role in [("allow", usual), *reversed(LISTS.items())]:
        entries = own.get(key, [])
        for each in entries if isinstance(entries, list) else [entries]:
            entry = str(each).strip()
            roles[entry if entry.startswith(PREFIXES) else entry.lower()] = role
    if not (roles and all("@" in entry or entry.startswith(PREFIXES) for entry in roles)):
        raise DissensusError(
            f'{path} needs a list such as allow = ["name@example.org", "@example.org"] under '
            '[dissensus]. An entry can also be "id:…" or "group:…".'
        )
    return roles


def _ids(claims: Claims) -> list[str]:
    """What the provider knows someone by, and they can't change. `oid` is Microsoft Entra's."""
    return [str(claims[key]) for key in ("oid", "sub") if claims.get(key)]


def _groups(claims: Claims) -> list[str]:
    lists = (claims.get(key) or [] for key in ("groups", "roles"))
    return [str(name) for each in lists for name in ([each] if isinstance(each, str) else each)]


def _name_without_address(claims: Claims, ids: list[str]) -> str:
    """They may have chosen the first part themselves, so their id tells namesakes apart."""
    chosen = next(filter(None, map(claims.get, ["preferred_username", "email", "name"])), "Someone")
    shown = "".join(filter(str.isprintable, str(chosen))).strip()[: LONGEST_NAME - 12]
    return f"{shown} ({hashlib.sha256(''.join(ids).encode()).hexdigest()[:8]})".strip()


def _section(content: dict[str, Any], name: str) -> dict[str, Any]:
    return content[name] if isinstance(content.get(name), dict) else {}
