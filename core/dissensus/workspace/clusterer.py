"""A `ClusterJob`: `python -m dissensus.workspace.clusterer HOME FOLDER METHOD …`."""

import sys
from pathlib import Path

from dissensus.workspace.cluster_jobs import ClusterJob
from dissensus.workspace.home import Home


def main(path: str, folder: str, method: str, ticket: str) -> None:
    """Wait for the job's turn, then compute it."""
    job = ClusterJob(Path(folder), method)
    job.perform(job.compute, Home(Path(path)).jobs, ticket)


if __name__ == "__main__":
    main(*sys.argv[1:])
