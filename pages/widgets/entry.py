"""The dashboard's door: signing in, and telling a workshop's visitors apart."""

import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response

from dissensus.data import DissensusError
from dissensus.server.access import Access, SignIn
from dissensus.server.workshop import Workshop
from pages.widgets import text

ACCESS = Access.of_this_server()
COOKIE, TOKEN = "dissensus-visitor", re.compile(r"[0-9a-f]{32}")


def member() -> str | None:
    """Who is signed in, on a server that asks. The list is read anew, so edits apply at once."""
    if not ACCESS.sign_in:
        return None
    if not st.user.get("is_logged_in"):
        raise DissensusError("Sign in to use this server.")
    return SignIn.read(ACCESS.sign_in).admit(st.user)


def admitted() -> bool:
    """Whether a page may be drawn. If not, the way in is drawn instead."""
    if not ACCESS.sign_in:
        return True
    if not st.user.get("is_logged_in"):
        text.inform("Sign in to use this server.")
        st.button("Sign in", type="primary", on_click=st.login)
        return False
    email = None
    with text.errors_as_messages():
        email = member()
    with (st.sidebar if email else st).container(horizontal=True, vertical_alignment="center"):
        text.note(str(st.user.get("email") or ""))
        st.button("Sign out", type="tertiary" if email else "primary", on_click=st.logout)
    return email is not None


def visitor_token() -> str:
    """The secret in this browser's cookie; without one, a secret that lasts until a reload."""
    if TOKEN.fullmatch(token := st.context.cookies.get(COOKIE, "")):
        return token
    return st.session_state.setdefault(COOKIE, secrets.token_hex(16))


class VisitorCookie(BaseHTTPMiddleware):
    """Gives each browser at a workshop a secret, along with the first page that it opens."""

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = await call_next(request)
        is_page = "text/html" in request.headers.get("accept", "")
        if is_page and not TOKEN.fullmatch(request.cookies.get(COOKIE, "")):
            secure = request.url.scheme == "https"
            response.set_cookie(COOKIE, secrets.token_hex(16), httponly=True, secure=secure)
            response.headers["Cache-Control"] = "no-store"
        return response


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """Guard the address even if Streamlit was started directly, and clear a workshop away."""
    ACCESS.check_address(st.get_option("server.address"))
    if not ACCESS.workshop:
        yield
        return
    with Workshop(ACCESS.workshop).tended():
        yield
