"""The models on offer. A new one is a file in `kinds/` and an entry here."""

from dataclasses import dataclass
from functools import partial


@dataclass(frozen=True)
class Entry:
    """Where a model's code is, how to introduce it, and what it needs or reads.

    Attributes:
        code: its `Kind` in `kinds/`, as `module:name`. It is imported only to train or predict.
        neural: whether it is a head on a pretrained encoder, which can be fine-tuned.
        independent: its voters share nothing, so each fine-tunes an encoder of its own.
        on_anonymous_votes: its summary where nobody knows who voted; None if it needs annotators.
    """

    code: str
    summary: str
    source: str
    neural: bool = False
    binary_only: bool = False
    independent: bool = False
    needs_trait: bool = False
    reads_traits: bool = False
    gives_rationales: bool = False
    on_anonymous_votes: str | None = None


_neural = partial(Entry, source="Davani 2022", neural=True)
_aware = partial(_neural, reads_traits=True, gives_rationales=True)

DEFAULT_MODEL = "pooled"
MODELS = {
    "majority": _neural(
        "ensembles:MAJORITY",
        "One classifier on the majority labels: the usual practice.",
        source="baseline",
        on_anonymous_votes="One classifier on the majority labels: the usual practice.",
    ),
    "pooled": _neural(
        "pooled:POOLED",
        "One shared classifier, from which each annotator departs as far as their labels show.",
        source="the default",
        reads_traits=True,
        on_anonymous_votes="One classifier on every vote, which predicts how people will split.",
    ),
    "multi-task": _neural("multi_task:MULTI_TASK", "Shared layers, and a head for each annotator."),
    "cluster-ensemble": _neural(
        "ensembles:CLUSTER_ENSEMBLE",
        "A classifier for each cluster of annotators, on that cluster's own majority.",
        source="Lo & Basile 2023",
        independent=True,
    ),
    "ensemble": _neural(
        "ensembles:ENSEMBLE", "An independent classifier for each annotator.", independent=True
    ),
    "multi-label": _neural(
        "multi_task:MULTI_LABEL",
        "Shared layers, and one yes-or-no output for each annotator.",
        binary_only=True,
    ),
    "cluster-heads": _neural(
        "multi_task:CLUSTER_HEADS",
        "Shared layers, and a head for each cluster.",
        source="Davani 2022, proposed",
    ),
    "group-ensemble": _neural(
        "ensembles:GROUP_ENSEMBLE",
        "A classifier for each group of a trait, on that group's own majority.",
        source="Frenda et al. 2023",
        independent=True,
        needs_trait=True,
    ),
    "aware": _aware("aware:AWARE", "The text joined with the annotator's traits."),
    "aware-hard": _aware(
        "aware:AWARE_HARD", "The same, through gates that learn which traits to read on each post."
    ),
    "aware-soft": _aware(
        "aware:AWARE_SOFT", "The same, on only the traits that a first model leant on most."
    ),
}
