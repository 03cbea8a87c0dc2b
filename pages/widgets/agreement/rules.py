"""How annotators are compared with the majority."""

import streamlit as st

from dissensus.agreement.kappa import Rules
from dissensus.agreement.majority import Ties
from dissensus.agreement.significance import MIN_GROUP
from dissensus.dataset import Dataset

TIES: dict[Ties, str] = {"drop": "Leave out", "positive": "Count as positive"}


def choose(dataset: Dataset) -> tuple[Rules, int]:
    """The rules for a kappa, and the smallest group to test."""
    binary = dataset.scale.kind == "binary"
    ties = st.segmented_control(
        "Tied items",
        list(TIES),
        default="drop",
        required=True,
        format_func=TIES.__getitem__,
        disabled=not binary,
        help="A tie has no majority. On a binary scale it can count as positive: half or more.",
        key="rules:ties",
        persist_state="session",
    )
    own_vote = st.segmented_control(
        "Own vote",
        ["Counts", "Left out"],
        default="Counts",
        required=True,
        help="The released label includes each annotator's own vote, which flatters everyone. "
        "Leave it out to compare them with the others only.",
        key="rules:own-vote",
        persist_state="session",
    )
    with st.popover("Minimums"):
        min_items = st.number_input(
            "Fewest items for a kappa",
            1,
            value=Rules.min_items,
            key="rules:items",
            persist_state="session",
        )
        min_group = st.number_input(
            "Smallest group to test", 2, value=MIN_GROUP, key="rules:group", persist_state="session"
        )
    return Rules(ties if binary else "drop", own_vote == "Counts", min_items), min_group
