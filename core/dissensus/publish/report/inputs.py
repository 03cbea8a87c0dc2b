"""What a report is about, and the results that its sections share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from dissensus.agreement.kappa import Agreement, measure_agreement
from dissensus.agreement.release import Release, judge_release
from dissensus.clustering.clusters import SavedClustering
from dissensus.data.dataset import Dataset
from dissensus.data.errors import DissensusError
from dissensus.data.view import View
from dissensus.evaluation.comparison import Results
from dissensus.evaluation.rationales import Rationales
from dissensus.evaluation.splits import Splitting
from dissensus.models.card import Card
from dissensus.models.catalog import DEFAULT_MODEL
from dissensus.publish.privacy import PublicTrait


@dataclass(frozen=True)
class FinishedRun:
    """A finished run. `how_split` says which items it was tested on, in words."""

    name: str
    created: str
    view: View
    card: Card
    splitting: Splitting
    how_split: str
    versions: Mapping[str, str]
    results: Results
    rationales: Rationales | None


@dataclass(frozen=True, kw_only=True)
class ReportInputs:
    """A stored dataset with the work that has been done on it.

    Attributes:
        dataset, traits: as `with_public_names` gives them, so no small group's name is to hand.
        fingerprint: of the dataset as it is stored.
        import_notes: how many warnings its import gave. Their words may name annotators.
        runs: the oldest first.
        damaged_runs: the names of those that can't be read.
        versions: of the libraries here.
    """

    view: View
    tasks: Sequence[str]
    fingerprint: str
    import_notes: int
    dataset: Dataset
    traits: Mapping[str, PublicTrait]
    clusterings: Sequence[SavedClustering]
    runs: Sequence[FinishedRun]
    damaged_runs: Sequence[str]
    versions: Mapping[str, str]

    @cached_property
    def agreement(self) -> Agreement:
        """Under the default rules."""
        self.require_annotators()
        return measure_agreement(self.dataset)

    @cached_property
    def release(self) -> Release:
        """The case for the majority label, with the tests of every trait."""
        return judge_release(self.dataset, self.agreement)

    @property
    def main_run(self) -> FinishedRun:
        """The newest run of the default model, else the newest."""
        return max(reversed(self.runs), key=lambda run: run.card.settings.model == DEFAULT_MODEL)

    def require_annotators(self) -> None:
        """End a section that is about annotators, if there are none."""
        if self.dataset.annotations.empty:
            raise DissensusError(
                "This dataset has only aggregated labels. Import every annotator's own labels to "
                "see how they differ."
            )

    def require_traits(self) -> None:
        """End a section that is about traits, if there are none."""
        self.require_annotators()
        if not self.traits:
            raise DissensusError(
                "This needs annotator traits. Import the dataset with an annotator file."
            )

    def require_text(self) -> None:
        """End a section that reads texts, if there are none."""
        if not self.dataset.has_text:
            raise DissensusError(
                "This needs the items' texts. Import the dataset again with a text column."
            )
