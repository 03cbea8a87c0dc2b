"""How to turn files into a dataset."""

from dataclasses import dataclass

from dissensus.errors import DissensusError

NO_COLUMN = ""


@dataclass(frozen=True)
class Recipe:
    """The choices behind an import. Whatever is None is guessed.

    Attributes:
        item, annotator, label: the columns that say who gave which label to what.
        text, context, split: columns that describe the item; "" says that there is none.
        traits: the columns that describe the annotator.
        order: the labels from low to high, which makes the scale ordinal.
        positive: the positive label; on a scale of more than two, this binarises.
        encoding: of text files.
    """

    item: str | None = None
    annotator: str | None = None
    label: str | None = None
    text: str | None = None
    context: str | None = None
    split: str | None = None
    traits: tuple[str, ...] | None = None
    order: tuple[str, ...] | None = None
    positive: tuple[str, ...] | None = None
    encoding: str | None = None


class Question(DissensusError):
    """The files could be read in several ways; setting `field` in the recipe settles it."""

    def __init__(self, message: str, field: str) -> None:
        super().__init__(message)
        self.field = field
