"""What every request to the API passes first: the key, and the limits on size and number."""

import asyncio
import hashlib
import logging
import traceback
from collections.abc import Collection

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dissensus.server.access import is_local, is_loopback
from dissensus.server.api.messages import LARGEST_BODY, MOST_REQUESTS, Refusal, error_reply

BODY_SECONDS = 10


class Guard:
    """ASGI middleware. It logs no key and no post, whatever goes wrong."""

    def __init__(self, app: ASGIApp, keys: Collection[str], open_paths: Collection[str]) -> None:
        self._app, self._open_paths = app, open_paths
        self._digests = {_digest(key) for key in keys}
        self._waiting = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in self._open_paths:
            await self._app(scope, receive, send)
            return
        self._waiting += 1
        try:
            request = Request(scope, receive)
            self._admit(request)
            body = await _body_of(request)

            async def replay() -> Message:
                return {"type": "http.request", "body": body}

            MutableHeaders(scope=scope)["content-type"] = "application/json"  # whatever curl says
            await self._app(scope, replay, send)
        except Refusal as refusal:
            await error_reply(refusal.code, str(refusal))(scope, receive, send)
        except ClientDisconnect:
            pass
        except Exception as error:  # its own message might quote a post
            where = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger(__name__).error("%s%s", where, type(error).__name__)
            await error_reply(500, "The server failed on this request.")(scope, receive, send)
        finally:
            self._waiting -= 1

    def _admit(self, request: Request) -> None:
        if self._digests:
            scheme, _, key = request.headers.get("authorization", "").partition(" ")
            given = [key.strip()] if scheme.lower() == "bearer" else []
            given += [
                request.query_params.get("key", ""),
                request.headers.get("x-goog-api-key", ""),
            ]
            if self._digests.isdisjoint(map(_digest, given)):
                raise Refusal(401, "The key is missing or wrong.")
        elif "origin" in request.headers or not (
            is_local(request.scope) and is_loopback(request.url.hostname)
        ):
            raise Refusal(
                403, "Without keys, this server answers only programs on its own machine."
            )
        if self._waiting > MOST_REQUESTS:
            raise Refusal(429, f"{MOST_REQUESTS} requests are waiting already. Try again shortly.")


async def _body_of(request: Request) -> bytes:
    too_large = Refusal(413, f"A request can have up to {LARGEST_BODY:,} bytes.")
    if int(request.headers.get("content-length", 0)) > LARGEST_BODY:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > LARGEST_BODY:
                    raise too_large
    except TimeoutError as error:
        raise Refusal(408, f"The body didn't arrive within {BODY_SECONDS} seconds.") from error
    return bytes(body)


def _digest(key: str) -> bytes:
    """Keys are compared as digests, so that the time it takes tells nothing about them."""
    return hashlib.sha256(key.encode(errors="replace")).digest()
