"""A queue's policy, guidelines and checks."""

import streamlit as st

from dissensus.data import DissensusError
from dissensus.review.checks import LONGEST_GUIDELINES, QueueSettings
from dissensus.workspace.queue import Queue
from pages.widgets import state, text
from pages.widgets.show import choose_share

SAMPLE_HELP = "People review these whatever the policy did, which shows how often it is wrong."
SECOND_HELP = (
    "Contested posts, decisions against the policy and some others go to a second reviewer, who "
    "doesn't see the first label. A third settles a disagreement. Turn it off if you work alone."
)


def choose_policy(names: list[str], usual: str | None, key: str) -> str | None:
    """A select box of saved policies."""
    options = [*names, ""]
    chosen = st.selectbox(
        "Through the policy",
        options,
        options.index(usual if usual in names else ""),
        lambda name: name or "None: people review every post",
        key=f"{key}:policy:{usual}",
        width=320,
    )
    return chosen or None


def choose(policy: str | None, usual: QueueSettings, key: str) -> QueueSettings:
    """All the other settings."""
    is_on = usual.second_opinions is not None
    others = (usual if is_on else QueueSettings()).second_opinions or 0
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sample = choose_share(
            "Random sample",
            usual.sample,
            help=SAMPLE_HELP,
            disabled=not policy,
            key=f"{key}:sample",
        )
        twice = st.toggle("Second opinions", is_on, f"{key}:twice", SECOND_HELP)
        others = choose_share(
            "Of uncontested posts", others, disabled=not twice, key=f"{key}:others"
        )
    with st.container(horizontal=True):
        guidelines = st.text_area(
            "Guidelines", usual.guidelines, max_chars=LONGEST_GUIDELINES, key=f"{key}:guidelines"
        )
        reasons = st.text_area(
            "Reasons, one a line", "\n".join(usual.reasons), key=f"{key}:reasons"
        )
    return QueueSettings(
        policy,
        guidelines=guidelines.strip(),
        reasons=tuple(reasons.splitlines()),
        sample=sample,
        second_opinions=others if twice else None,
    )


def show(queue: Queue) -> None:
    """The settings in force, to change."""
    workspace, now = state.workspace(), queue.settings
    key = f"settings:{queue.id}:{len(queue.arrivals.periods())}"
    names = [now.policy] if now.policy else []
    try:
        names += workspace.policies.all(workspace.queues.run_of(queue))
    except DissensusError as error:
        text.note(f"{error} So the queue can take no other policy.")
    wanted = choose(choose_policy(list(dict.fromkeys(names)), now.policy, key), now, key)
    text.note(
        "A new policy or sample applies to posts that arrive from now on. The report lists it."
    )
    if st.button("Save the settings", type="primary"):
        workspace.queues.configure(queue.name, wanted)
        st.session_state["review:configured"] = True
        st.rerun()
    if st.session_state.pop("review:configured", False):
        st.success("Saved the settings.")
