"""How to turn files into a dataset."""

import json
import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pandas as pd

from dissensus.data import DissensusError, unknown

FORMAT = 1
NO_COLUMN = ""
EVERY_VALUE = "*"
ALL_BUT = "!"
ROLES = ("item", "annotator", "label", "text", "context", "split")
LISTS = (
    "sheet", "columns", "item", "label", "traits", "categorical", "order", "positive", "abstain",
    "round_order",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The choices behind an import, also called its mapping. Whatever is None is guessed.

    Where a list is wanted, one string will do.

    Attributes:
        encoding: of text files, such as "cp1251".
        separator: between the cells of a text file, such as ";".
        header: whether a table's first row holds its headings.
        sheet: the sheets to read from a workbook.
        layout: how the table is arranged, such as "long" or "wide".
        columns: in a wide layout, the columns that hold labels, or counts of votes.
        item: the columns that together identify an item.
        annotator: the column that says who labelled it.
        label: the label columns, each a task.
        text, context, split: columns that describe the item; "" says that there is none.
        missing: for a column, the values that mean "no answer", in place of those detected.
        keep: for a column such as round, the value whose rows are used; "*" for all, and "!1"
            for all but 1.
        round_order: where all rounds are kept, their names from the earliest. The last one votes.
        multi_select: what separates several choices in a cell; "" says that there are none.
        rename: new names for labels. Labels given the same name merge.
        abstain: labels that are counted but don't vote.
        label_bins: for numeric labels, where each bin after the first starts.
        order: the labels from low to high, which makes the scale ordinal.
        ordinal: accept the proposed order instead of giving one.
        positive: the positive label; on a scale of more than two, this binarises.
        traits: the columns that describe the annotator.
        categorical: traits whose numbers are codes rather than amounts.
        bins: for a numeric trait, where each bin after the first starts.
        merge_below: groups with fewer annotators than this merge into one.
        pseudonym_key: a secret that turns annotators' ids into pseudonyms.

    Example:
        >>> Recipe(annotator="coder", label="stars", ordinal=True).label
        ('stars',)
    """

    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    sheet: Sequence[str] | None = None
    layout: str | None = None
    columns: Sequence[str] | None = None
    item: Sequence[str] | None = None
    annotator: str | None = None
    label: Sequence[str] | None = None
    text: str | None = None
    context: str | None = None
    split: str | None = None
    missing: Mapping[str, Sequence[str]] = field(default_factory=dict)
    keep: Mapping[str, str] = field(default_factory=dict)
    round_order: Sequence[str] = ()
    multi_select: str | None = None
    rename: Mapping[str, str] = field(default_factory=dict)
    abstain: Sequence[str] = ()
    label_bins: Sequence[float] = ()
    order: Sequence[str] | None = None
    ordinal: bool = False
    positive: Sequence[str] | None = None
    traits: Sequence[str] | None = None
    categorical: Sequence[str] = ()
    bins: Mapping[str, Sequence[float]] = field(default_factory=dict)
    merge_below: int = 0
    pseudonym_key: str | None = None

    def __post_init__(self) -> None:
        for name in LISTS:
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, _texts(value))
        for column, value in self.keep.items():
            if not isinstance(value, str | int):
                raise DissensusError(f'Keep one value of "{column}", or "*" for all, not {value}.')
        object.__setattr__(self, "keep", {name: str(value) for name, value in self.keep.items()})

    def columns_for(self, roles: Iterable[str] = ROLES) -> list[str]:
        """The columns that have these roles."""
        chosen = filter(None, (getattr(self, role) for role in roles))
        return [name for each in chosen for name in ([each] if isinstance(each, str) else each)]

    def to_json(self) -> str:
        """The fields that are set, as a mapping file to replay on another export.

        Example:
            >>> print(Recipe(layout="wide").to_json(), end="")
            {
              "format": 1,
              "layout": "wide"
            }
        """
        default = asdict(Recipe())
        chosen = {name: value for name, value in asdict(self).items() if value != default[name]}
        return json.dumps({"format": FORMAT} | chosen, indent=2, ensure_ascii=False) + "\n"

    @classmethod
    def from_json(cls, content: str | bytes) -> "Recipe":
        """Read a recipe back.

        Args:
            content: a mapping file's content, as `to_json` wrote it.

        Example:
            >>> Recipe.from_json('{"format": 1, "layout": "wide"}').layout
            'wide'
        """
        from pydantic import TypeAdapter, ValidationError

        try:
            fields = dict(json.loads(content))
            if fields.pop("format") > FORMAT:
                raise DissensusError("The mapping is from a newer Dissensus. Upgrade to use it.")
            if unknown_fields := fields.keys() - asdict(cls()).keys():
                raise unknown("setting", min(unknown_fields), asdict(cls()), where="a mapping")
            return TypeAdapter(cls).validate_python(asdict(cls(**fields)))
        except ValidationError as error:
            first = error.errors()[0]
            raise DissensusError(f'In the mapping, "{first["loc"][0]}": {first["msg"]}.') from error
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise DissensusError("That file is not a mapping saved by Dissensus.") from error


@dataclass(frozen=True)
class Candidate:
    """One answer to a `Question`: a way to read the files.

    Attributes:
        choices: the fields of the `Recipe` that choose it.
        summary: what it takes the files to hold.
        evidence, objections: sentences for and against it.
        rows: a few of the files' rows, as it reads them.
    """

    choices: Mapping[str, Any]
    summary: str
    evidence: Sequence[str] = ()
    objections: Sequence[str] = ()
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)


class Question(DissensusError):
    """Raised when files could be read in several ways, and the user must choose.

    Attributes:
        field: the field of the `Recipe` to set.
        options: the answers to choose from.
        candidates: the likeliest readings, if any. Each has a `summary`, its `evidence` and
            `objections`, some `rows`, and the `choices` to make in the recipe.

    Example:
        >>> pd.DataFrame({"Al": [0, 1], "Jo": [1, 1]}).to_csv("grid.csv", index=False)
        >>> try:
        ...     import_files("grid.csv")
        ... except Question as question:
        ...     print(question.field, [candidate.choices for candidate in question.candidates])
        layout [{'layout': 'wide'}, {'layout': 'survey'}]
    """

    def __init__(
        self,
        message: str,
        field: str,
        options: Sequence[str] = (),
        candidates: Sequence[Candidate] = (),
    ) -> None:
        super().__init__(message)
        self.field = field
        self.options = list(options)
        self.candidates = list(candidates)


def _texts(values: Any) -> tuple[str, ...]:
    """One value or several, which in a DataFrame may be numbers."""
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return tuple(map(str, values if several else [values]))


def overlaid(base: Recipe, given: Recipe, only: Collection[str] | None = None) -> Recipe:
    """A recipe with what is set in the given one. Renamings and the like add up."""
    changes: dict[str, Any] = {}
    for name in only or asdict(base):
        old, new = getattr(base, name), getattr(given, name)
        if name in ("missing", "keep", "rename", "bins"):
            changes[name] = {**old, **new}
        elif name in ("abstain", "categorical"):
            changes[name] = tuple(dict.fromkeys([*old, *new]))
        elif new != getattr(Recipe(), name):
            changes[name] = new
    return replace(base, **changes)


def new_key() -> str:
    """A secret for pseudonyms. Without it, nobody can tell which id became which."""
    return secrets.token_hex(16)
