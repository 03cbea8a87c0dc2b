"""A workshop: the demo for everyone, and a private, temporary workspace for each visitor."""

import hashlib
import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from warnings import warn

from dissensus.agreement.items import texts_of
from dissensus.data import DEMO, Dataset, DissensusError
from dissensus.data.files import read_json, remove_file, remove_folder, write_json
from dissensus.models.embeddings import EmbeddingCache
from dissensus.workspace.home import STAGE, Home, free_name
from dissensus.workspace.permissions import jobs_in
from dissensus.workspace.status import Process
from dissensus.workspace.workspace import Workspace

IDLE_HOURS, MOST_VISITORS = 3, 500


class Workshop:
    """A folder with a stage, which all visitors read, and a workspace for each of them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._stage = Home(folder / STAGE)
        self._votes = folder / "votes.json"  # names the dataset that is to go with the workshop

    @classmethod
    def open(cls, workspace: Workspace) -> "Workshop":
        """Put copies of the demo's runs and clusterings on a stage. Nothing else is within reach.

        It lasts as long as this process. What a killed one left behind is removed now.
        """
        home, me = Home(workspace.path), Process.of()
        for folder in (home.path / "workshops").glob("*_*/"):
            pid, started = folder.name.split("_")
            if not Process(int(pid), float(started)).find():
                cls(folder).close()
        workshop = cls(home.path / "workshops" / f"{me.pid}_{me.started}")
        demo = workspace.datasets.load(DEMO)
        runs = [run.folder for run in workspace.runs.on(demo) if run.status().state == "done"]
        workshop._stage.create()
        try:
            for source in (*runs, home.clusterings / demo.fingerprint):
                if source.is_dir():
                    shutil.copytree(source, workshop._stage.path / source.relative_to(home.path))
        except OSError as error:
            workshop.close()
            raise DissensusError(f"Can't copy the demo to {workshop.folder}: {error}") from error
        texts = texts_of(demo).stack().dropna().unique()
        for file in home.embeddings.glob("*.sqlite"):
            EmbeddingCache(file).copy(texts, EmbeddingCache(workshop._stage.embeddings / file.name))
        return workshop

    def workspace_of(self, token: str) -> Workspace:
        """The workspace of whoever holds this secret. Asking for it keeps it alive."""
        folder = self.folder / hashlib.sha256(token.encode()).hexdigest()[:32]
        if not folder.is_dir():
            if len(self._visitors()) >= MOST_VISITORS:
                raise DissensusError("This workshop is full. Try again later.")
            Home(folder).create()
        with suppress(FileNotFoundError):  # swept just now
            os.utime(folder)
        return Workspace(folder)

    def store_votes(self, name: str, votes: Dataset) -> str:
        """Store a room's votes in the presenter's workspace for now, under a name like this one."""
        datasets = self._presenters_workspace().datasets
        name = free_name(name, datasets.names().__contains__)
        write_json(self._votes, {"name": name, "fingerprint": votes.fingerprint})
        return datasets.save(name, votes).name

    def has_votes(self) -> bool:
        """Whether there are such votes, which have been neither kept nor deleted."""
        return self._votes.exists()

    def keep_votes(self) -> None:
        """Leave them in the workspace for good."""
        remove_file(self._votes)

    def delete_votes(self) -> None:
        """Delete them. Another dataset that has since taken their name stays."""
        if self.has_votes():
            stored, datasets = read_json(self._votes), self._presenters_workspace().datasets
            name = stored["name"]
            if datasets.versions(name) and datasets.fingerprints(name) <= {stored["fingerprint"]}:
                datasets.delete(name)
            self.keep_votes()

    def sweep(self, idle_hours: float = IDLE_HOURS) -> None:
        """Delete the workspaces that nobody has used for so long, and stop their jobs."""
        for folder in self._visitors():
            with suppress(OSError, DissensusError):  # another thread got there first
                if time.time() - folder.stat().st_mtime >= idle_hours * 3600:
                    for job in jobs_in(Home(folder)):
                        job.cancel()
                    remove_folder(folder, self._stage.scratch)

    @contextmanager
    def tended(self) -> Iterator[None]:
        """While the server runs, sweep every minute; when it stops, close."""
        stopping = threading.Event()

        def keep_sweeping() -> None:
            while not stopping.wait(60):
                self.sweep()

        threading.Thread(target=keep_sweeping, daemon=True).start()
        try:
            yield
        finally:
            stopping.set()
            self.close()

    def close(self) -> None:
        """Delete everything that visitors brought or made, and any votes that weren't kept."""
        self.sweep(idle_hours=0)
        shutil.rmtree(self._stage.path, ignore_errors=True)
        try:
            self.delete_votes()
        except DissensusError as error:
            warn(f"A room's votes remain; the next workshop will try again. {error}", stacklevel=2)
        else:
            shutil.rmtree(self.folder, ignore_errors=True)

    def _presenters_workspace(self) -> Workspace:
        return Workspace(self.folder.parents[1])

    def _visitors(self) -> list[Path]:
        return [folder for folder in self.folder.glob("*/") if folder.name != STAGE]
