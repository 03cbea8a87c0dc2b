"""What each request to the dashboard passes before it reaches Streamlit."""

import re
import secrets
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from dissensus.server.access import OPEN_TO_ALL, Access, is_local

VISITOR, TOKEN = "dissensus-visitor", re.compile(r"[0-9a-f]{32}")
PRESENTER = "dissensus-presenter"
LINK, FAILED = "dissensus-link", "sign-in-failed"
SIGNED_IN = re.compile(r'_streamlit_user=[^";]')  # the cookie being set, and not cleared
LINK_SECONDS, LONGEST_LINK = 900, 2000


def middleware_for(access: Access) -> list[Middleware]:
    """For a dashboard that was started in this way."""
    chosen: list[type[BaseHTTPMiddleware]] = [ReturnAfterSignIn] if access.sign_in else []
    chosen += [VisitorCookie] if access.workshop else []
    return [Middleware(each) for each in chosen] or [Middleware(ThisMachineOnly)]


class ThisMachineOnly:
    """Refuses the network, whatever address the server was told to listen on."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        respond: ASGIApp = self._app
        if scope["type"] != "lifespan" and not is_local(scope):
            refusal = PlainTextResponse(f"Refused, since otherwise {OPEN_TO_ALL}", 403)
            respond = refusal if scope["type"] == "http" else WebSocketClose(1008)
        await respond(scope, receive, send)


class VisitorCookie(BaseHTTPMiddleware):
    """Gives each browser at a workshop a secret, along with the first page that it opens."""

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = await call_next(request)
        is_page = "text/html" in request.headers.get("accept", "")
        if is_page and not TOKEN.fullmatch(request.cookies.get(VISITOR, "")):
            secure = request.url.scheme == "https"
            response.set_cookie(VISITOR, secrets.token_hex(16), httponly=True, secure=secure)
            response.headers["Cache-Control"] = "no-store"
        return response


class ReturnAfterSignIn(BaseHTTPMiddleware):
    """Streamlit ends every sign-in on the first page, and says nothing if it failed."""

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response, path, query = await call_next(request), request.url.path, request.query_params
        if path.endswith("/auth/login"):
            link = _on_this_server(request.headers.get("referer", ""))
            if response.status_code >= 400:
                return RedirectResponse(_on_this_server(link, "unreachable"), 302)
            response.set_cookie(LINK, quote(link, safe=""), LINK_SECONDS, httponly=True)
        elif path.endswith("/oauth2callback") and ("code" in query or "error" in query):
            worked = any(map(SIGNED_IN.match, response.headers.getlist("set-cookie")))
            cause = "refused" if "error" in query else "unconfirmed"
            link = unquote(request.cookies.get(LINK, "")) or response.headers.get("location", "")
            response.headers["location"] = _on_this_server(link, "" if worked else cause)
            response.delete_cookie(LINK)
        return response


def _on_this_server(address: str, failure: str = "") -> str:
    """An address's path and query, which can lead nowhere else."""
    parts = urlsplit(address if len(address) <= LONGEST_LINK else address.partition("?")[0])
    query = [pair for pair in parse_qsl(parts.query, keep_blank_values=True) if pair[0] != FAILED]
    query += [(FAILED, failure)] if failure else []
    return f"/{quote(unquote(parts.path).lstrip('/'))}?{urlencode(query)}".rstrip("?")
