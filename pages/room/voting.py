"""The presenter's screen while the room votes: the QR code, and the turnout as it grows."""

import html

import segno
import streamlit as st

from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import View
from dissensus.data.wording import count
from dissensus.server.access import VOTE, address_of
from dissensus.server.room.presenter import Presenter
from dissensus.server.room.voting import Room
from pages.widgets import deleting, entry, text, view

QR_PIXELS = 400
ONLY_HERE = (
    "This server listens to this computer alone, or the computer is on no network, so phones can't "
    'reach it. "Running a room" in the manual says how to open it to them.'
)


def show(presenter: Presenter, room: Room) -> None:
    """How the votes fall stays hidden, so that nobody follows the crowd."""
    left, right = st.columns([2, 3], gap="large")
    with left:
        _invite(room)
    with right:
        _turnout(room, room.stage)
        with st.container(horizontal=True):
            if st.button("Reveal", type="primary", icon=":material/visibility:"):
                with st.spinner("Counting the votes…"):
                    presenter.reveal()
                st.rerun()
            ending_buttons(presenter)
        text.note("Revealing ends the voting.")


def ending_buttons(presenter: Presenter) -> None:
    """Start again, and close. Each asks first."""
    votes = "The votes are deleted."
    if presenter.is_kept:
        votes = f'The dataset "{presenter.dataset}" stays.'
    if deleting.confirmed(
        "Start again", f"{votes} The same code then works anew.", "reset", "Reset"
    ):
        _leave_the_votes(presenter)
        presenter.reset()
        st.rerun()
    if deleting.confirmed(
        "Close the room", f"{votes} Its code stops working.", "close", "Close it"
    ):
        _leave_the_votes(presenter)
        presenter.close()
        st.rerun()


def _leave_the_votes(presenter: Presenter) -> None:
    """If they are in view, turn back to the data that the room's posts came from."""
    if view.wanted().dataset == presenter.dataset:
        view.turn_to(st.session_state.get("room:view", View()))


def _invite(room: Room) -> None:
    host, port = st.get_option("server.address"), st.get_option("server.port")
    addresses = entry.ACCESS.addresses(host, port)
    place = st.container()
    if not addresses:
        text.warn(ONLY_HERE)
    address = next(iter(addresses), address_of(host, port))
    if len(addresses) > 1:
        address = st.selectbox("If phones can't connect, try another network's address", addresses)
    link = f"{address}/{VOTE}/{room.code}"
    image = segno.make_qr(link).png_data_uri(scale=12, light="white")
    place.html(
        f'<img src="{image}" alt="A QR code for the address below" width="{QR_PIXELS}" '
        f'style="max-width: 100%"><p class="address">{html.escape(link)}</p>'
    )


@st.fragment(run_every=1)
def _turnout(room: Room, stage: str) -> None:
    if room.stage != stage or not entry.presenter():  # as when another tab has revealed it
        st.rerun()
    turnout = room.turnout()
    if not turnout.joined:
        text.finding("Scan the code to join. Nobody has yet.")
    else:
        joined = count(turnout.joined, "person has", "people have")
        text.finding(f"{joined} joined, and {turnout.finished:,} finished.")
    with st.container(gap="xxsmall"):
        for number, votes in enumerate(turnout.votes, start=1):
            st.progress(votes / max(turnout.joined, 1), f"Post {number}: {count(votes, 'vote')}")
    if min(turnout.votes) < MIN_GROUP:
        text.note(f"A post's split is shown only if it has {MIN_GROUP} votes or more.")
