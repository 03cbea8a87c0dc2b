"""`Workspace`: where datasets and runs are kept."""

from os import PathLike
from pathlib import Path

from dissensus.dataset import Dataset
from dissensus.models.encoder_choice import default_encoder, identify
from dissensus.models.vectors import TextVectors
from dissensus.workspace.clusterings import Clusterings
from dissensus.workspace.datasets import Datasets
from dissensus.workspace.home import Home, default_path
from dissensus.workspace.policies import Policies
from dissensus.workspace.queues import Queues
from dissensus.workspace.runs import Runs


class Workspace:
    """A folder of datasets, runs and review queues, shared by the dashboard, CLI and scripts.

    Args:
        path: by default `$DISSENSUS_HOME`, else `cache/` in a checkout, else the user's data
            directory.
    """

    def __init__(self, path: str | PathLike[str] | None = None) -> None:
        home = self._home = Home(default_path() if path is None else Path(path))
        self.path = home.path
        self.datasets = Datasets(home)
        self.clusterings = Clusterings(home)
        self.runs = Runs(home, self.datasets)
        self.queues = Queues(home, self.datasets, self.runs)
        self.policies = Policies(home)

    def text_vectors(self, dataset: Dataset) -> TextVectors:
        """The default encoder for a dataset's language."""
        encoder = identify(default_encoder(dataset.items["text"]))
        return TextVectors(encoder, self._home.embeddings)

    def __repr__(self) -> str:
        return f"Workspace({str(self.path)!r})"
