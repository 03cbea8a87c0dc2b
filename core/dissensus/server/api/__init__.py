"""Scoring posts over HTTP: the routes of `dissensus api`."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from importlib import metadata
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException

from dissensus.data import DissensusError
from dissensus.server.api import perspective
from dissensus.server.api.guard import Guard
from dissensus.server.api.messages import Failure, Refusal, ScoreReply, ScoreRequest, error_reply
from dissensus.server.api.service import Service

DISCOVERY = "/$discovery/rest"
NEED_NO_KEY = ("/health", "/openapi.json", DISCOVERY)
ERRORS: dict[int | str, dict[str, Any]] = {"4XX": {"model": Failure}}


def create_app(service: Service, keys: Collection[str] = ()) -> FastAPI:
    """The ASGI application. Without keys it answers this machine alone."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with service.batcher.running():
            yield

    app = FastAPI(
        title="Dissensus",
        version=metadata.version("dissensus"),
        description="Send a key, if the server has any, as `Authorization: Bearer KEY` or `?key=`.",
        lifespan=lifespan,
        docs_url=None,  # these two pages would fetch their scripts from elsewhere
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # which could hold posts
        exception_handlers=dict.fromkeys(
            [DissensusError, RequestValidationError, HTTPException], _as_error
        ),
    )
    app.add_middleware(Guard, keys=keys, open_paths=NEED_NO_KEY)

    @app.post("/v1/score", response_model=ScoreReply, responses=ERRORS)
    async def score(asked: ScoreRequest) -> Response:
        """Each post with what `dissensus predict` adds to it, in order."""
        return JSONResponse({"posts": await service.score(asked)})

    @app.post(f"/{perspective.PATH}", responses=ERRORS)
    async def analyze(asked: perspective.AnalyzeRequest, queue: str | None = None) -> Response:
        """One comment, in the format of Google's Perspective API."""
        return JSONResponse(await perspective.analyze(service, asked, queue))

    @app.get(DISCOVERY)
    async def discovery(request: Request) -> dict[str, Any]:
        """What `google-api-python-client` builds its client from."""
        return perspective.discovery_document(str(request.base_url))

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the models are loaded."""
        return {"status": "ok"}

    return app


async def _as_error(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]  # its `input` is left out, since that may be a post
        if first["type"] == "json_invalid":
            return error_reply(400, "The body isn't valid JSON.")
        where = ".".join(map(str, first["loc"][1:])) or "The body"
        return error_reply(400, f"{where}: {first['msg']}.")
    if isinstance(error, HTTPException):
        return error_reply(error.status_code, f"{error.detail}. /openapi.json lists the routes.")
    return error_reply(error.code if isinstance(error, Refusal) else 400, str(error))
