"""The child process of a survey: `python -m dissensus.workspace.surveyor HOME FOLDER METHOD …`."""

import sys
from pathlib import Path

from dissensus.workspace.home import Home
from dissensus.workspace.surveys import Survey


def main(path: str, folder: str, method: str, ticket: str) -> None:
    """Wait for the survey's turn, then compute it."""
    survey = Survey(Path(folder), method)
    survey.job.perform(survey.compute, Home(Path(path)).jobs, ticket)


if __name__ == "__main__":
    main(*sys.argv[1:])
