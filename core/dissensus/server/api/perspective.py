"""The format of Google's Perspective API, so that a forum can move by changing an address."""

from itertools import pairwise
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from dissensus.agreement.violations import harm
from dissensus.data import DissensusError, unknown
from dissensus.importing.values import tidy_cell
from dissensus.models.long_posts import SENTENCE_END
from dissensus.review.scoring import DIGITS
from dissensus.server.api.batching import Row
from dissensus.server.api.messages import MOST_POSTS, Refusal, Text
from dissensus.server.api.service import Service, pool_of

PATH = "v1alpha1/comments:analyze"


class Message(BaseModel):
    """As in Google's JSON, a field may be written `doNotStore` or `do_not_store`."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class TextEntry(Message):
    """A comment, or what it replies to."""

    text: Text = ""
    type: Literal["PLAIN_TEXT", "TEXT_TYPE_UNSPECIFIED"] | None = None


class ArticleAndParentComment(Message):
    """What a comment is under."""

    article: TextEntry | None = None
    parent_comment: TextEntry | None = None


class Context(Message):
    """A model reads the parent comment, else the article, else the last of the entries."""

    entries: list[TextEntry] | None = None
    article_and_parent_comment: ArticleAndParentComment | None = None

    @property
    def text(self) -> str | None:
        """The text that a model reads as the context."""
        above = self.article_and_parent_comment or ArticleAndParentComment()
        entries = [above.parent_comment, above.article, *reversed(self.entries or [])]
        return next((entry.text for entry in entries if entry and entry.text), None)


class AttributeParameters(Message):
    """A score under the threshold is left out of the reply."""

    score_type: Literal["PROBABILITY", "SCORE_TYPE_UNSPECIFIED"] | None = None
    score_threshold: float | None = None


class AnalyzeRequest(Message):
    """A comment, and the attributes to score it for."""

    comment: TextEntry
    requested_attributes: dict[str, AttributeParameters | None]
    context: Context | None = None
    languages: list[Text] | Text | None = None
    do_not_store: bool | None = None
    client_token: Text | None = None
    community_id: Text | None = None
    session_id: Text | None = None
    span_annotations: bool | None = None
    drop_unsupported_attributes: bool | None = None


async def analyze(service: Service, asked: AnalyzeRequest, queue: str | None) -> dict[str, Any]:
    """The reply. An attribute's score is the share of annotators expected to flag the comment."""
    text = asked.comment.text
    queue, store = queue or service.usual_queue, not asked.do_not_store
    if not tidy_cell(text):
        raise DissensusError("Comment must be non-empty.")
    runs = _runs_for(service, asked)
    post: Row = {"text": text}
    if asked.context and asked.context.text:
        post["context"] = asked.context.text
    spans = _sentences(text) if asked.span_annotations else [(0, len(text))]
    parts = [post | {"text": text[begin:end]} for begin, end in spans] if len(spans) > 1 else []
    inbox = await service.target(None, None, queue, store=store) if queue else None

    scores, wholes = {}, {}
    for attribute, run in runs.items():
        own = inbox if inbox and inbox.run == run else None
        flagged = service.flagged(own or await service.target(run, None, None, store=False))
        scored = await service.batcher.score(run, [post, *parts])
        wholes[run] = scored[:1]
        chances = harm(pool_of(scored).shares, service.models[run].scale, flagged)
        whole, *each = chances.astype(float).round(DIGITS).tolist()
        least = (asked.requested_attributes[attribute] or AttributeParameters()).score_threshold
        if whole >= (least or 0):
            by_span = zip(spans, each or [whole], strict=True)
            scores[attribute] = {
                "spanScores": [_span(text, *span, value) for span, value in by_span],
                "summaryScore": _score(whole),
            }
    if inbox and inbox.queue and store:
        scored = wholes.get(inbox.run) or await service.batcher.score(inbox.run, [post])
        about = {"id": asked.client_token, "community": asked.community_id}
        given = post | {name: value for name, value in about.items() if value}
        await service.store(inbox.queue, [given], scored)
    languages = [asked.languages] if isinstance(asked.languages, str) else asked.languages
    reply = {"attributeScores": scores, "languages": languages or ["und"]}
    return reply | ({"clientToken": asked.client_token} if asked.client_token else {})


def discovery_document(root: str) -> dict[str, Any]:
    """The one method, served from this address."""
    names = "AnalyzeCommentRequest", "AnalyzeCommentResponse"
    method = {
        "id": "commentanalyzer.comments.analyze",
        "description": "Scores a comment for each of the requested attributes.",
        "path": PATH,
        "httpMethod": "POST",
        "parameters": {"queue": {"type": "string", "location": "query"}},
        "request": {"$ref": names[0]},
        "response": {"$ref": names[1]},
    }
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "id": "commentanalyzer:v1alpha1",
        "name": "commentanalyzer",
        "version": "v1alpha1",
        "protocol": "rest",
        "rootUrl": root,
        "baseUrl": root,
        "servicePath": "",
        "parameters": {name: {"type": "string", "location": "query"} for name in ("key", "alt")},
        "schemas": {name: {"id": name, "type": "object", "properties": {}} for name in names},
        "resources": {"comments": {"methods": {"analyze": method}}},
    }


def _runs_for(service: Service, asked: AnalyzeRequest) -> dict[str, str]:
    if not asked.requested_attributes:
        raise DissensusError("Request at least one attribute in requestedAttributes.")
    if not service.attributes:
        raise DissensusError(
            "This server has several runs. Start it with --attribute TOXICITY=RUN to pick one."
        )
    for name in asked.requested_attributes:
        if name not in service.attributes and not asked.drop_unsupported_attributes:
            raise unknown("attribute", name, service.attributes)
    return {
        name: run for name, run in service.attributes.items() if name in asked.requested_attributes
    }


def _sentences(text: str) -> list[tuple[int, int]]:
    ends = [0, *(found.end() for found in SENTENCE_END.finditer(text)), len(text)]
    spans = [(begin, end) for begin, end in pairwise(ends) if tidy_cell(text[begin:end])]
    if len(spans) >= MOST_POSTS:
        raise Refusal(413, f"spanAnnotations takes a comment of under {MOST_POSTS} sentences.")
    return spans


def _span(text: str, begin: int, end: int, value: float) -> dict[str, Any]:
    """Perspective counts positions in UTF-16, as JavaScript does."""
    first, last = (len(text[:place].encode("utf-16-le")) // 2 for place in (begin, end))
    return {"begin": first, "end": last, "score": _score(value)}


def _score(value: float) -> dict[str, Any]:
    return {"value": value, "type": "PROBABILITY"}
