"""`Workspace`: where datasets and runs are kept."""

from collections.abc import Callable
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from dissensus.data import DEMO, Dataset, DissensusError, View
from dissensus.data.wording import count, listing, quoted
from dissensus.models.embeddings import TextVectors
from dissensus.models.encoders import default_encoder, identify
from dissensus.workspace.clusterings import Clusterings
from dissensus.workspace.datasets import Datasets
from dissensus.workspace.home import Home, Role, as_owner, default_path
from dissensus.workspace.permissions import Action, authorise
from dissensus.workspace.policies import Policies
from dissensus.workspace.queue import Queue, QueueSpec
from dissensus.workspace.queues import Queues
from dissensus.workspace.run import Run
from dissensus.workspace.run_spec import Spec
from dissensus.workspace.runs import Runs


class Copies(NamedTuple):
    """What keeps a dataset's posts after it is deleted.

    Attributes:
        runs: each holds its held-out posts, with their labels and their annotators' traits.
        queues: each holds the posts to review, and the decisions on them.
    """

    runs: list[Run]
    queues: list[Queue]

    def describe(self) -> str:
        """Where the copies are; empty if there are none."""
        places = [
            f"{count(len(kept), noun)} ({quoted(each.name for each in kept)}), with {holding}"
            for kept, noun, holding in (
                (self.runs, "run", "held-out posts, their labels and annotators' traits"),
                (self.queues, "review queue", "posts and decisions"),
            )
            if kept
        ]
        return f"Copies remain in {'; and in '.join(places)}." if places else ""


class Workspace:
    """A folder of datasets, runs and review queues, shared by the dashboard, CLI and scripts.

    Args:
        path: by default `$DISSENSUS_HOME`, else `cache/` in a checkout, else the user's data
            directory.
        role: for a server with sign-in, gives the role of whoever is acting.

    Attributes:
        datasets, clusterings, runs, policies, queues: each lists, stores and deletes its kind.

    Example:
        >>> Workspace().datasets.load("demo").simulated
        True
    """

    def __init__(
        self, path: str | PathLike[str] | None = None, *, role: Callable[[], Role] = as_owner
    ) -> None:
        home = self._home = Home(default_path() if path is None else Path(path), role)
        self.path = home.path
        self.datasets = Datasets(home)
        self.clusterings = Clusterings(home)
        self.runs = Runs(home, self.datasets)
        self.queues = Queues(home, self.datasets, self.runs)
        self.policies = Policies(home)

    def open(self, view: View, *, clusterings: bool = True) -> Dataset:
        """The part of a dataset that is in view, under the view's tie rule, for any analysis.

        Args:
            clusterings: whether its saved clusterings are among its traits.
        """
        stored = self.datasets.load(view.dataset, view.task, view.version)
        return view.apply(self.clusterings.as_traits(stored) if clusterings else stored)

    def may(self, action: Action) -> bool:
        """Whether whoever uses this workspace may do such a thing at all."""
        try:
            authorise(self._home, action)
        except DissensusError:
            return False
        return True

    def copies_of(self, dataset: str) -> Copies:
        """The runs and queues that hold posts of the dataset with this name, deleted or not.

        They were made on it, or on the same data under a name that has since been deleted.
        """
        only_here = self.datasets.unique_fingerprints(dataset)

        def is_copy(spec: Spec | QueueSpec) -> bool:
            return spec.dataset == dataset or spec.fingerprint in only_here

        runs = [run for run in self.runs.all() if is_copy(run.spec)]
        return Copies(runs, [queue for queue in self.queues.all() if is_copy(queue.spec)])

    def describe_deletion(self, dataset: str) -> str:
        """What `datasets.delete` would remove, for asking first. Damaged data can be described."""
        versions = len(self.datasets.versions(dataset))
        parts = ["its labels, posts and annotators' traits"]
        with suppress(DissensusError):
            tasks = self.datasets.info(dataset).tasks
            labels = sum(task["annotations"] or task["items"] for task in tasks)
            items = max(task["items"] for task in tasks)
            parts = [f"its {count(labels, 'label')} on {count(items, 'item')}"]
        if versions > 1:
            parts.append(count(versions - 1, "earlier version"))
        folders = (self._home.clusterings / f for f in self.datasets.unique_fingerprints(dataset))
        if clusterings := sum(len(list(folder.glob("*/"))) for folder in folders):
            parts.append(count(clusterings, "saved clustering"))
        return f'This deletes "{dataset}" with {listing(parts)}. It can\'t be undone.'

    def delete_copies(self, dataset: str, *, runs: bool = True, queues: bool = True) -> None:
        """Delete what `copies_of` lists: the `runs`, and the `queues` with their decisions."""
        if dataset == DEMO:
            raise DissensusError("The demo is built in. Delete its runs and queues one by one.")
        copies = self.copies_of(dataset)
        for queue in copies.queues if queues else []:
            self.queues.delete(queue.name)
        for run in copies.runs if runs else []:
            self.runs.delete(run.name)

    def text_vectors(self, dataset: Dataset) -> TextVectors:
        """The default encoder for a dataset's language."""
        encoder = identify(default_encoder(dataset.items["text"]))
        return TextVectors(encoder, self._home.embeddings)

    def __repr__(self) -> str:
        return f"Workspace({str(self.path)!r})"
