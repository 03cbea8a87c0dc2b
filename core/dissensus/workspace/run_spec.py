"""What a run was asked to do, as `spec.json` records it."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import PackageNotFoundError, version

from dissensus.data import Selection, Ties, View
from dissensus.data.judge import MARGIN
from dissensus.evaluation.splits import Splitting
from dissensus.models.classifier import Classifier
from dissensus.models.settings import Settings

SPEC = "spec.json"
RECORDED_LIBRARIES = ("dissensus", "torch", "transformers", "numpy", "pandas", "scikit-learn")


@dataclass(frozen=True)
class JudgeSpec:
    """Where an outside judge's answers come from: a `column`, or a `classifier` to run."""

    column: str | None = None
    classifier: Classifier | None = None
    threshold: float | None = None
    trained_on_items: bool | None = None
    margin: float = MARGIN


@dataclass(frozen=True)
class Spec:
    """The content of `spec.json`.

    Attributes:
        dataset, version, task, fingerprint: exactly which stored data it was started on.
        selection, ties: the part of that which it learns from, and the tie rule.
        held_out: which items it is tested on, in words.
        versions: of the libraries that it was started with.
        headings: its data's `text`, `context` and `annotator` columns, as imported.
        judge: None for a model that is trained here.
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
    selection: Selection = field(default_factory=Selection)
    ties: Ties = "drop"
    headings: dict[str, str] = field(default_factory=dict)
    judge: JudgeSpec | None = None

    def settings_of(self, fit: int) -> Settings:
        """The settings of one fit: each repeat takes the next seed."""
        seed = self.settings.seed + fit // self.splitting.fits_a_repeat
        return replace(self.settings, seed=seed % 2**32)

    @property
    def view(self) -> View:
        """What it learns from, and is tested on."""
        return View(
            self.dataset,
            version=self.version,
            task=self.task,
            selection=self.selection,
            ties=self.ties,
            run=self.name,
        )

    @property
    def judge_column(self) -> str | None:
        """For an outside judge, the name that new posts bring its answers under."""
        return (self.judge.column or self.name) if self.judge else None

    def is_tested_like(self, other: "Spec") -> bool:
        """Whether both are tested on the same labels and, unless one is a judge, the same items."""
        same_labels = self.fingerprint == other.fingerprint and self.view.filters_like(other.view)
        return same_labels and bool(self.judge or other.judge or self.splitting == other.splitting)


def library_versions() -> dict[str, str]:
    """The versions here of the libraries that shape a result."""
    versions = {}
    for library in RECORDED_LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return versions
