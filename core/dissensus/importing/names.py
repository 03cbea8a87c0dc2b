"""What columns are commonly called."""

import re
from collections.abc import Iterable

# For each role, the likeliest first. Names are compared as `words` gives them.
COMMON_NAMES = {
    "annotator": (
        "annotator id", "annotator", "rater id", "rater", "worker id", "worker", "coder id",
        "coder", "labeler id", "labeler", "labeller id", "labeller", "judge id", "judge",
        "respondent id", "respondent", "participant id", "participant", "ann id", "prolific id",
        "prolific pid", "reviewer id", "reviewer", "contributor id", "user id", "user",
    ),
    "item": (
        "item id", "item", "instance id", "unit id", "comment id", "post id", "tweet id",
        "text id", "example id", "sample id", "doc id", "document id", "task id", "sentence id",
        "message id", "rev id", "question id", "id original", "id", "instance", "unit", "task",
    ),
    "label": (
        "label", "labels", "annotation", "annotations", "rating", "judgement", "judgment",
        "answer", "vote", "class", "decision", "verdict", "score", "value",
    ),
    "text": (
        "text", "reply", "response", "comment text", "tweet text", "post text", "comment",
        "tweet", "post", "sentence", "message", "content", "body", "utterance", "unit text",
        "item text", "document",
    ),
    "context": ("context", "parent text", "parent", "parent comment", "post", "prompt", "thread"),
    "split": ("split", "partition", "subset", "set"),
}  # fmt: skip


def words(name: str) -> str:
    """A name without its case and punctuation: `workerId` and `_worker_id` are `worker id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def squeezed(name: str) -> str:
    """A name as compared: `WORKERID` has no seam to split at, so spaces don't count."""
    return words(name).replace(" ", "")


def named(columns: Iterable[str], names: Iterable[str]) -> list[str]:
    """The columns that have one of these names, in the order of the names."""
    squeezed_columns = {column: squeezed(column) for column in columns}
    return [
        column
        for name in map(squeezed, names)
        for column, found in squeezed_columns.items()
        if found == name
    ]


def named_as(role: str, columns: Iterable[str]) -> list[str]:
    """The columns whose names suggest a role, the likeliest first."""
    return named(columns, COMMON_NAMES[role])
