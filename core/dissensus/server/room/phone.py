"""The room on a phone: plain pages beside Streamlit, light enough for a hundred at once.

Every link is relative, so that they work under whatever address a proxy gives them.
"""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar

from jinja2 import Environment, Template
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from dissensus.data import DissensusError
from dissensus.findings import room as findings
from dissensus.server.access import PRESENT, VOTE
from dissensus.server.middleware import PRESENTER, TOKEN, VISITOR
from dissensus.server.room.presenter import Presenter
from dissensus.server.room.voting import Room, Voter

MOST_BUTTONS = 12  # more labels go in a list
HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}
NO_ROOM = "No room is open at this address. Scan the code on the presenter's screen again."
NO_COOKIE = "This page needs a cookie, so that a reload doesn't vote twice. Allow it, and reload."

Option = TypeVar("Option")


def routes_for(presenter: Presenter) -> list[Route]:
    """The phones' pages, and the presenter's link."""

    def show(request: Request) -> Response:
        if not (room := presenter.room_at(request.path_params["code"])):
            return _message(NO_ROOM, 404)
        # The stage is read first. If it changes meanwhile, the page is behind it and so reloads.
        stage, voter = room.stage, room.voter(request.cookies.get(VISITOR, ""))
        return _page(
            room=room, stage=stage, **_screen(room, voter, request.query_params.get("post"))
        )

    async def receive(request: Request) -> Response:
        if not (room := presenter.room_at(request.path_params["code"])):
            return _message(NO_ROOM, 404)
        if not TOKEN.fullmatch(token := request.cookies.get(VISITOR, "")):
            return _message(NO_COOKIE, 400)
        form = await request.form(max_files=0, max_fields=8)
        try:
            await run_in_threadpool(_record, room, token, form)
        except DissensusError as error:
            return _message(str(error), 400)
        return RedirectResponse(room.code, 303)  # so that a reload sends nothing again

    async def tell_stage(request: Request) -> Response:
        room = presenter.room_at(request.path_params["code"])
        return PlainTextResponse(room.stage if room else "closed", headers=HEADERS)

    async def present(request: Request) -> Response:
        if not presenter.holds_key(key := request.path_params["key"]):
            return _message("This isn't the presenter's link. It changes with each start.", 403)
        # The key moves to a cookie, since the address bar will be on a projector.
        response = RedirectResponse("../room", 303, HEADERS)
        response.set_cookie(PRESENTER, key, httponly=True, secure=request.url.scheme == "https")
        return response

    return [
        Route(f"/{VOTE}/{{code}}", show),
        Route(f"/{VOTE}/{{code}}", receive, methods=["POST"]),
        Route(f"/{VOTE}/{{code}}/stage", tell_stage),
        Route(f"/{PRESENT}/{{key}}", present),
    ]


def _record(room: Room, token: str, form: FormData) -> None:
    """A form gives each choice by its position, since a browser may alter a text that it sends."""
    if "post" not in form:
        asked = enumerate(room.prompts.traits.items())
        given = [(trait, answers, form.get(f"trait-{n}")) for n, (trait, answers) in asked]
        room.join(token, {trait: _option(answers, n) for trait, answers, n in given if n})
        return
    labels = room.poll.dataset.scale.labels
    label = None if "skip" in form else _option(labels, form.get("label"))
    room.answer(token, _option(room.poll.posts, form["post"]), label)


def _option(options: Sequence[Option], position: object) -> Option:
    for number, option in enumerate(options):
        if str(number) == position:
            return option
    raise DissensusError("That isn't one of the choices. Go back, and choose again.")


def _screen(room: Room, voter: Voter | None, wanted: str | None) -> dict[str, Any]:
    """Which screen someone is at, and what goes on it. They may want an earlier post again."""
    poll = room.poll
    if room.revealed:
        results, personal = room.results, None
        if voter and voter.votes:
            personal = findings.personal_findings(poll, voter.votes, results, voter.name)
        whole = findings.room_finding(results) if results else findings.TOO_FEW
        return {"screen": "results", "personal": personal, "whole": whole}
    if voter is None:
        return {"screen": "join", "simulated": poll.dataset.wholly_simulated and findings.SIMULATED}
    open_posts = (n for n, p in enumerate(poll.posts) if str(n) == wanted or p not in voter.answers)
    if (number := next(open_posts, None)) is None:
        return {"screen": "wait", "voted": len(voter.votes), "number": len(poll.posts)}
    earlier = voter.answers.get(poll.posts[number])
    as_list = len(poll.dataset.scale) > MOST_BUTTONS
    return {"screen": "vote", "number": number, "earlier": earlier, "as_list": as_list}


def _message(text: str, status: int) -> Response:
    return _page(status, screen="message", text=text)


def _page(status: int = 200, **content: Any) -> Response:
    return HTMLResponse(_template().render(content), status, HEADERS)


@cache
def _template() -> Template:
    source = files(__package__).joinpath("phone.html").read_text(encoding="utf-8")
    return Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(source)
