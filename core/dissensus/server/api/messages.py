"""What the API takes and gives, with its limits and its errors."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from starlette.responses import JSONResponse

from dissensus.data import DissensusError

LARGEST_BODY = 1_000_000  # bytes
MOST_POSTS = 500  # in a request
MOST_REQUESTS, MOST_POSTS_WAITING = 64, 2_000
# Google's client fails on a challenge without a realm.
HEADERS = {401: {"WWW-Authenticate": 'Bearer realm="Dissensus"'}, 429: {"Retry-After": "1"}}
STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    405: "UNIMPLEMENTED",
    408: "DEADLINE_EXCEEDED",
    413: "OUT_OF_RANGE",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}


def _whole_characters(text: str) -> str:
    """A client that cuts text by its length in UTF-16 can leave half an emoji."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


Text = Annotated[str, AfterValidator(_whole_characters)]
Cell = Text | bool | int | Annotated[float, Field(allow_inf_nan=False)] | None


class Post(BaseModel):
    """A post. Any other field, such as `views`, comes back with it and is a column in a queue."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Cell]

    text: Text
    context: Text | None = None
    id: Text | int | None = None
    annotator: Text | None = None


class ScoreRequest(BaseModel):
    """Posts to score. They are stored only if a queue is named and `doNotStore` isn't set."""

    model_config = ConfigDict(extra="forbid", validate_by_name=True)

    posts: list[Post]
    run: Text | None = None
    policy: Text | None = None
    queue: Text | None = None
    do_not_store: bool = Field(False, alias="doNotStore")


class ScoredPost(Post):
    """A policy adds `harm` and `action`. A queue adds the `post`'s number, and if it is `held`."""

    prediction: str | None
    probability: float | None
    uncertainty: float | None
    doubt: float | None
    unfamiliar: bool | None


class ScoreReply(BaseModel):
    """The posts in the order that they were sent."""

    posts: list[ScoredPost]


class Problem(BaseModel):
    """The HTTP status as a `code`, and Google's name for it."""

    code: int
    message: str
    status: str


class Failure(BaseModel):
    """Every error."""

    error: Problem


class Refusal(DissensusError):
    """An error with another HTTP status than 400."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def error_reply(code: int, message: str) -> JSONResponse:
    """A `Failure`."""
    problem = {"code": code, "message": _whole_characters(message)}
    problem["status"] = STATUSES.get(code, "INTERNAL")
    return JSONResponse({"error": problem}, code, HEADERS.get(code))
