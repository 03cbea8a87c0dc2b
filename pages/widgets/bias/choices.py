"""What the Bias page looks for: the built-in words or the user's, and which labels are positive."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import streamlit as st

from dissensus.bias import lexicon
from dissensus.dataset import Dataset
from dissensus.errors import DissensusError
from dissensus.importing.source import Source
from pages.widgets import text

Content = TypeVar("Content")


@dataclass(frozen=True)
class Choices:
    """`positive` is None on a binary scale."""

    terms: tuple[str, ...]
    dictionaries: lexicon.Dictionaries
    positive: tuple[str, ...] | None


def choose(dataset: Dataset) -> Choices:
    """The uploads, folded away; and on a wider scale, the positive labels."""
    positive, labels = None, dataset.scale.labels
    if not dataset.scale.positive:
        upper = dataset.scale.upper_half
        help = "Label rates and a model's errors need a yes or a no."
        positive = tuple(st.multiselect("Count as positive", labels, upper, help=help, width=480))
    with st.expander("Use your own terms or dictionaries"):
        left, right = st.columns(2)
        with left:
            terms = upload("Terms", "One a line.", lexicon.read_terms)
        with right:
            help = "A table of word, dimension (warmth or competence) and direction (high or low)."
            dictionaries = upload("Dictionaries", help, lexicon.read_dictionaries)
    if not (terms and dictionaries):
        text.note(lexicon.PROVENANCE)
    return Choices(terms or lexicon.TERMS, dictionaries or lexicon.DICTIONARIES, positive or None)


def upload(label: str, help: str, read: Callable[[Source], Content]) -> Content | None:
    """An uploaded file's content. One that can't be read ends the page, rather than be ignored."""
    file = st.file_uploader(label, help=help, key=f"bias:{label}")
    try:
        return None if file is None else read(Source(file.name, file.getvalue()))
    except DissensusError as error:
        st.error(text.literal(error), icon=":material/error:")
        st.stop()
