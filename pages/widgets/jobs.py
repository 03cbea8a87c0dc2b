"""Jobs that are under way, or stopped before the end."""

from collections.abc import Sequence

import streamlit as st

from dissensus.data import DissensusError
from dissensus.data.wording import count
from dissensus.figures.models import loss_curves
from dissensus.models.progress import time_left
from dissensus.workspace.clusterings import ClusterJob
from dissensus.workspace.queue import Queue
from dissensus.workspace.queues import Queues
from dissensus.workspace.run import FITS, Run
from dissensus.workspace.runs import Runs
from pages.widgets import deleting, state, text
from pages.widgets.show import chart


def show(works: Sequence[Run | Queue], store: Runs | Queues) -> None:
    """Progress and a cancel button for each that is active; the cause for each that stopped."""
    statuses = {work: work.status() for work in works}
    if active := [work for work in works if statuses[work].active]:
        show_progress(active)
    for work in works:
        if statuses[work].interrupted:
            message, buttons = st.columns([5, 2], vertical_alignment="center")
            with message:
                text.warn(f"{work.name}: {statuses[work].message}")
            with buttons, st.container(horizontal=True):
                if st.button("Resume", key=f"Resume:{work.folder.name}"):
                    store.resume(work.name)
                    st.rerun()
                if isinstance(work, Queue) and isinstance(store, Queues) and work.is_ready:
                    if st.button("Drop this file", key=f"drop:{work.id}"):
                        store.drop_file(work.name)
                        st.rerun()
                elif deleting.confirmed("Delete", _what_goes(work), f"stopped:{work.id}"):
                    store.delete(work.name)
                    st.rerun()


def _what_goes(work: Run | Queue) -> str:
    if isinstance(work, Queue):
        return f'This deletes the queue "{work.name}", with its posts and any decisions on them.'
    done, fits = len(list((work.folder / FITS).glob("*/"))), work.spec.splitting.fits
    return (
        f'This deletes the run "{work.name}" and all its training so far: {done} of '
        f"{count(fits, 'fit')} finished. Resume keeps that work, and goes on."
    )


@st.fragment(run_every=1)
def show_progress(works: Sequence[Run | Queue | ClusterJob]) -> None:
    """A bar and a cancel button for each. The page is drawn again when one ends."""
    try:
        may_cancel = state.workspace().may("cancel")
    except DissensusError:
        st.rerun()
    statuses = [work.status() for work in works]
    if not all(status.active for status in statuses):
        st.rerun()
    with st.container(border=True):
        for work, status in zip(works, statuses, strict=True):
            bar, button = st.columns([7, 1], vertical_alignment="center")
            bar.progress(
                status.done / (status.total or 1),
                text.literal(f"{work.name}: {status.message}. {time_left(status.seconds_left)}"),
            )
            if may_cancel and button.button("Cancel", key=f"cancel:{work.folder.name}"):
                work.cancel()
                st.rerun()
            if status.curve:
                chart(loss_curves([status.curve], height=200), f"loss-{work.folder.name}")
        text.note("The work carries on if you leave this page or close the browser.")
