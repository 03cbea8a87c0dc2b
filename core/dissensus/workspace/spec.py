"""What a run was asked to do."""

from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from pydantic import TypeAdapter

from dissensus.evaluation.splits import Splitting
from dissensus.models.settings import Settings
from dissensus.workspace.files import read_json, reading

SPEC = "spec.json"
RECORDED_LIBRARIES = ("dissensus", "torch", "transformers", "numpy", "pandas", "scikit-learn")


@dataclass(frozen=True)
class Spec:
    """The content of `spec.json`.

    Attributes:
        dataset, version, task, fingerprint: exactly which data it learns from.
        held_out: which items it is tested on, in words.
        versions: of the libraries that it was started with.
    """

    name: str
    created: str
    dataset: str
    version: int
    task: str
    fingerprint: str
    simulated: bool
    settings: Settings
    splitting: Splitting
    held_out: str
    versions: dict[str, str]

    @classmethod
    def read(cls, folder: Path) -> "Spec":
        """The spec in a run's folder."""
        with reading(folder / SPEC):
            fields = read_json(folder / SPEC)
            settings = Settings.from_json(fields["settings"])
            return _CHECKER.validate_python(fields | {"settings": settings})

    def settings_of(self, fit: int) -> Settings:
        """The settings of one fit: each repeat takes the next seed."""
        seed = self.settings.seed + fit // self.splitting.fits_a_repeat
        return replace(self.settings, seed=seed % 2**32)

    @property
    def test(self) -> tuple[str, Splitting]:
        """Equal for runs that are tested on the same items."""
        return self.fingerprint, self.splitting


_CHECKER = TypeAdapter(Spec)


def library_versions() -> dict[str, str]:
    """The versions here of the libraries that shape a result."""
    versions = {}
    for library in RECORDED_LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return versions
