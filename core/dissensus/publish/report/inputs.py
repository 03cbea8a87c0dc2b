"""What a report is about, and the results that its sections share."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from dissensus.agreement.kappa import Agreement, measure_agreement
from dissensus.clustering.clusters import SavedClustering, cluster_annotators
from dissensus.data import Dataset, DissensusError, View
from dissensus.data.exclusions import SavedExclusion
from dissensus.data.traits import as_groups
from dissensus.evaluation.comparison import Results
from dissensus.evaluation.rationales import Rationales
from dissensus.evaluation.splits import Splitting
from dissensus.findings.release import ReleaseFindings, release_findings
from dissensus.models.card import Card
from dissensus.publish.privacy import Privacy, PublicTrait
from dissensus.review.policy import Policy
from dissensus.review.quality import Oversight


@dataclass(frozen=True)
class FinishedRun:
    """A run with its own `view`. `how_split` says which items it was tested on, in words.

    Its `policies` are those that are saved, and those that a queue has had, each with its name.
    """

    name: str
    created: str
    view: View
    cards: Sequence[Card]
    splitting: Splitting
    how_split: str
    versions: Mapping[str, str]
    results: Results
    rationales: Rationales | None
    policies: Sequence[tuple[str, Policy]] = ()

    @property
    def card(self) -> Card:
        """That of the first fit, which predicts new posts."""
        return self.cards[0]


@dataclass(frozen=True, kw_only=True)
class ReportInputs:
    """A stored dataset with the work that has been done on it.

    Attributes:
        view: what the report is about. Its `run` is the one to look at closely.
        whole, traits: as `with_public_names` gives them, so no small group's name is to hand.
            Runs and saved clusterings apply their own filters to `whole`.
        fingerprint: of the dataset as it is stored.
        import_notes: how many warnings its import gave. Their words may name annotators.
        exclusions: those that were saved, up to this version.
        runs, judges: the trained ones and the outside ones, the oldest first.
        earlier_runs: those of other versions whose policies a queue has had.
        damaged_runs: the names of those that can't be read.
        queues: those on this task, of any version of the dataset.
        versions: of the libraries here.
    """

    view: View
    tasks: Sequence[str]
    fingerprint: str
    import_notes: int
    exclusions: Sequence[SavedExclusion]
    whole: Dataset
    traits: Mapping[str, PublicTrait]
    saved_clusterings: Sequence[SavedClustering]
    runs: Sequence[FinishedRun]
    judges: Sequence[FinishedRun]
    earlier_runs: Sequence[FinishedRun]
    damaged_runs: Sequence[str]
    queues: Sequence[Oversight]
    versions: Mapping[str, str]

    @cached_property
    def dataset(self) -> Dataset:
        """The part that is in view, under the view's tie rule."""
        return self.view.apply(self.whole)

    @property
    def task_to_name(self) -> str | None:
        """The task for a verdict to name, if the dataset has several."""
        return self.dataset.task if len(self.tasks) > 1 else None

    @cached_property
    def clusterings(self) -> Sequence[SavedClustering]:
        """The saved ones, or else the default clustering of what is in view, which has no name."""
        return self.saved_clusterings or [
            SavedClustering.of("", cluster_annotators(self.dataset), selection=self.view.selection)
        ]

    @cached_property
    def privacy(self) -> Privacy:
        """The rule on what may be shown, for these traits and clusterings."""
        clusters = {}
        with suppress(DissensusError):  # the section on clusters says why there are none
            for saved in self.clusterings:
                numbers = {name: str(n) for n, name in enumerate(saved.names, start=1)}
                members = pd.Series(saved.members, dtype="str").map(numbers).astype("str")
                clusters[saved.name] = PublicTrait.of(as_groups(members))
        return Privacy({**clusters, **self.traits})

    @cached_property
    def agreement(self) -> Agreement:
        """Under the view's tie rule, and otherwise the default rules."""
        self.require_votes()
        return measure_agreement(self.dataset)

    @cached_property
    def release(self) -> ReleaseFindings:
        """The case for the majority label, with the tests of every trait."""
        return release_findings(self.dataset, self.agreement)

    @property
    def main_run(self) -> FinishedRun:
        """The run to look at closely, if there are any."""
        return next(run for run in self.runs if run.name == self.view.run)

    def require_annotators(self) -> None:
        """End a section that is about annotators, if there are none or nobody knows them."""
        self.require_votes()
        self.dataset.require_annotators()

    def require_votes(self) -> None:
        """End a section that is about the votes, if there are only aggregated labels."""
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
