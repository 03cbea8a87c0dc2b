"""The dashboard's door: signing in, and telling a workshop's visitors and presenter apart.

It is imported before the server answers, so what only a workshop needs is imported on use.
"""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import streamlit as st
from starlette.routing import Route

from dissensus.data import DissensusError
from dissensus.server.access import Access
from dissensus.server.middleware import FAILED, PRESENTER, TOKEN, VISITOR
from dissensus.server.sign_in import Member, SignIn, has_signed_out, sign_out
from dissensus.workspace.home import Home, Role, default_path
from pages.widgets import text

if TYPE_CHECKING:
    from dissensus.server.room.presenter import Presenter

ACCESS = Access.of_this_server()
FAILURES = {
    "refused": (
        "The sign-in was cancelled, or your provider refused it. If you didn't cancel it, ask "
        "whoever manages your account to give you access to this application."
    ),
    "unconfirmed": (
        "The sign-in couldn't be confirmed. Try again in this tab. If that fails too, whoever runs "
        "this server will find the cause in its log; often it is the client secret."
    ),
    "unreachable": (
        "This server couldn't reach the sign-in provider. Try again, or tell whoever runs it."
    ),
}


def provider() -> dict[str, Any] | None:
    """Streamlit's secrets. It can't read a file with a byte-order mark for itself."""
    return {"auth": SignIn.read(ACCESS.sign_in).auth} if ACCESS.sign_in else None


def member() -> Member | None:
    """Who is signed in, on a server that asks. The list is read anew, so edits apply at once."""
    if not ACCESS.sign_in:
        return None
    if not _is_signed_in():
        raise DissensusError("Sign in to use this server.")
    return SignIn.read(ACCESS.sign_in).admit(st.user)


def role() -> Role:
    """That of whoever is acting now."""
    return who.role if (who := member()) else "administrator"


def admitted() -> bool:
    """Whether a page may be drawn. If not, the way in is drawn instead."""
    if not ACCESS.sign_in:
        return True
    if not _is_signed_in():
        if failure := FAILURES.get(st.query_params.get(FAILED, "")):
            text.warn(failure)
        text.inform("Sign in to use this server.")
        st.button("Sign in", type="primary", on_click=st.login)
        return False
    who = None
    with text.errors_as_messages():
        who = member()
    with (st.sidebar if who else st).container(horizontal=True, vertical_alignment="center"):
        if who:
            text.note(f"{who.name}, {who.role}")
        st.button("Sign out", type="tertiary" if who else "primary", on_click=_sign_out)
    return who is not None


def presenter() -> "Presenter | None":
    """The room's controls, if this browser has followed the presenter's link."""
    if not ACCESS.workshop:
        return None
    found = _the_presenter(ACCESS.workshop)
    holds_key = found.holds_key(st.context.cookies.get(PRESENTER, ""))
    return found if holds_key and role() == "administrator" else None


def routes() -> list[Route]:
    """The pages beside Streamlit's: in a workshop, those of the room."""
    if not ACCESS.workshop:
        return []
    from dissensus.server.room.phone import routes_for

    return routes_for(_the_presenter(ACCESS.workshop))


def visitor_token() -> str:
    """The secret in this browser's cookie; without one, a secret that lasts until a reload."""
    if TOKEN.fullmatch(token := st.context.cookies.get(VISITOR, "")):
        return token
    return st.session_state.setdefault(VISITOR, secrets.token_hex(16))


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """Guard the address even if Streamlit was started directly, and clear a workshop away."""
    ACCESS.check_address(st.get_option("server.address"))
    if not ACCESS.workshop:
        yield
        return
    from dissensus.server.workshop import Workshop

    with Workshop(ACCESS.workshop).tended():
        yield


@cache
def _the_presenter(workshop: Path) -> "Presenter":
    from dissensus.server.room.presenter import Presenter

    return Presenter(workshop, ACCESS.presenter_key)


def _is_signed_in() -> bool:
    return bool(st.user.get("is_logged_in")) and not has_signed_out(Home(default_path()), st.user)


def _sign_out() -> None:
    with text.errors_as_messages():
        sign_out(Home(default_path()), st.user)
    st.logout()
