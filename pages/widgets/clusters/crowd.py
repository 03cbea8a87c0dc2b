"""On a crowd, the paper's methods and every check are background jobs that wait to be asked."""

import streamlit as st

from dissensus.clustering.representations import METHODS
from dissensus.dataset import Dataset
from dissensus.wording import listing
from dissensus.workspace.cluster_jobs import ClusterJob
from pages.widgets import jobs, text
from pages.widgets.clusters import analysis


def offer(dataset: Dataset, methods: list[str]) -> None:
    """The progress of the jobs that are under way, and a button for those that are missing."""
    cluster_jobs = analysis.cluster_jobs(dataset)
    active: list[ClusterJob] = []
    missing: list[ClusterJob] = []
    for job in (
        cluster_jobs.get(each) for each in methods if not analysis.can_check(dataset, each)
    ):
        status = job.status()
        (active if status.active else missing).append(job)
        if job.done and not status.active:
            text.warn(f"{job.name}: what was stored in {job.folder} is damaged.")
        elif status.state == "failed" and job.folder.exists():
            text.warn(f"{job.name}: {status.message}")
    if active:
        jobs.show_progress(active)
    if not missing:
        return
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        start = st.button("Run in the background", type="primary", icon=":material/play_arrow:")
        work = (f"{s.name}{'' if METHODS[s.method].from_paper else '’s checks'}" for s in missing)
        text.note(f"On {len(dataset.annotators):,} annotators, {listing(work)} can take minutes.")
    if start:
        with text.errors_as_messages():
            for job in missing:
                cluster_jobs.start(job.method)
            st.rerun()
