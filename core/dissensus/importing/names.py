"""What columns are commonly called, and finding one by its name."""

import re
from collections.abc import Iterable, Sequence

from dissensus.data import unknown
from dissensus.data.dataset import CONDITION_NAMES

# Columns that an import adds.
SOURCE = "source file"
FILE_SPLIT = "split of the file"
ROW = "row"

# For each role, the likeliest first. Names are compared as `words` gives them.
COMMON_NAMES = {
    "annotator": (
        "annotator id", "annotator", "rater id", "rater", "worker id", "worker", "coder id",
        "coder", "labeler id", "labeler", "labeller id", "labeller", "judge id", "judge",
        "respondent id", "respondent", "participant id", "participant", "ann id", "prolific id",
        "prolific pid", "annotators", "annotator ids", "annotator name", "raters", "rater ids",
        "workers", "worker ids", "completed by", "subject id", "reviewer id", "reviewer",
        "contributor id", "annotated by", "coded by", "rated by", "labeled by", "labelled by",
        "evaluator id", "evaluator", "assessor id", "assessor", "user id", "user",
    ),
    "item": (
        "item id", "item", "instance id", "unit id", "comment id", "post id", "tweet id", "text id",
        "example id", "sample id", "doc id", "document id", "task id", "sentence id", "message id",
        "rev id", "question id", "id original", "id", "key", "instance", "unit", "task",
        "stimulus id", "stimulus", "image id", "image",
    ),
    "label": (
        "label", "labels", "annotation", "annotations", "rating", "judgement", "judgment", "answer",
        "ratings", "judgements", "judgments", "answers", "votes", "vote", "class", "decision",
        "verdict", "score", "value",
    ),
    "text": (
        "text", "reply", "response", "comment text", "tweet text", "post text", "comment", "tweet",
        "post", "sentence", "message", "content", "body", "utterance", "unit text", "item text",
        "document", "hypothesis",
    ),
    "context": (
        "context", "parent text", "parent", "parent comment", "post", "prompt", "thread", "premise",
    ),
    "split": (
        "split", "partition", "subset", "set",
    ),
    "condition": CONDITION_NAMES,
    "trait": (
        "age", "age group", "gender", "sex", "race", "ethnicity", "nationality", "education",
        "religion", "native language", "occupation", "income",
    ),
}  # fmt: skip
# As often about a post, its author or its popularity as about its annotation.
VAGUE_NAMES = ("user id", "user", "score", "value", "class", "response")
ANNOTATOR_WORD = re.compile(
    r"\b(annotator|rater|worker|turker|coder|labell?er|judge|respondent|participant|assessor"
    r"|evaluator|reviewer|grader|contributor)s?(id)?\b"
)
TIMING_WORD = re.compile(r"\b(time|seconds?|secs?|ms|minutes|duration|elapsed|latency|rt)\b")
STATUS_NAMES = ("status", "state", "progress", "done", "completed", "finished", "annotated")


def words(name: str) -> str:
    """A name without its case and punctuation: `workerId` and `_worker_id` are `worker id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def name_key(name: str) -> str:
    """A name for comparison, without spaces, so that `WORKERID` matches `worker id`."""
    return words(name).replace(" ", "")


def bare(name: str) -> str:
    """A name without the section that an export puts before it: `Input.text` is `text`."""
    return re.sub(r"(?i)^(input|output|answer|data|text|meta|other_info)[.:]", "", name)


def named(columns: Iterable[str], names: Iterable[str]) -> list[str]:
    """The columns that have one of these names, in the order of the names."""
    found = {column: name_key(bare(column)) for column in columns}
    return [column for name in map(name_key, names) for column in found if found[column] == name]


def find_column(columns: Iterable[str], name: str, where: str) -> str:
    """The column that a user means by a name, whatever its case or section."""
    columns, wanted = list(columns), " ".join(name.split()).casefold()
    found = (
        [column for column in columns if column == name]
        or [column for column in columns if column.casefold() == wanted]
        or [column for column in columns if bare(column).casefold() == wanted]
        or [column for column in columns if column == " ".join(name.replace("()", "").split())]
    )
    if len(found) != 1:
        raise unknown("column", name, columns, where=where)
    return found[0]


def find_columns(columns: Iterable[str], names: Sequence[str], where: str) -> tuple[str, ...]:
    """The columns that a user means by a list, or by one name that has commas in it."""
    columns = list(columns)
    if whole := [c for c in columns if [part.strip() for part in c.split(",")] == list(names)]:
        return (whole[0],)
    return tuple(dict.fromkeys(find_column(columns, name, where) for name in names))


def named_as(role: str, columns: Iterable[str]) -> list[str]:
    """The columns whose names suggest a role, the likeliest first."""
    return named(columns, COMMON_NAMES[role])


def is_vague(column: str) -> bool:
    """Whether a column's name suggests a role too weakly to outweigh its values."""
    return bool(named([column], VAGUE_NAMES))


def mentions_annotators(column: str) -> bool:
    """Whether a heading has a word for annotators in it, as `raterCodeMasked` has."""
    return bool(ANNOTATOR_WORD.search(words(column)))
