"""See whom the majority label leaves out, and train models that keep every perspective.

The names here are the whole public API. Everything in the subpackages may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dissensus.agreement.annotators import read_annotators as read_annotators
    from dissensus.agreement.exclusion import measure_exclusion as measure_exclusion
    from dissensus.agreement.groups import compare_groups as compare_groups
    from dissensus.agreement.kappa import measure_agreement as measure_agreement
    from dissensus.agreement.majority import majority_labels as majority_labels
    from dissensus.agreement.plan import plan_labels as plan_labels
    from dissensus.agreement.rounds import compare_rounds as compare_rounds
    from dissensus.agreement.screening import screen_annotators as screen_annotators
    from dissensus.bias.audit import audit_judges as audit_judges
    from dissensus.bias.terms import measure_terms as measure_terms
    from dissensus.clustering.clusters import SavedClustering as SavedClustering
    from dissensus.clustering.clusters import cluster_annotators as cluster_annotators
    from dissensus.clustering.verdict import judge_clusters as judge_clusters
    from dissensus.data.dataset import Dataset as Dataset
    from dissensus.data.errors import DissensusError as DissensusError
    from dissensus.data.scale import Scale as Scale
    from dissensus.data.view import Selection as Selection
    from dissensus.data.view import View as View
    from dissensus.evaluation.splits import Splitting as Splitting
    from dissensus.findings.health import check_health as check_health
    from dissensus.findings.release import judge_release as judge_release
    from dissensus.importing.judges import read_judges as read_judges
    from dissensus.importing.pipeline import from_frame as from_frame
    from dissensus.importing.pipeline import import_files as import_files
    from dissensus.importing.recipe import Question as Question
    from dissensus.importing.recipe import Recipe as Recipe
    from dissensus.models.settings import Settings as Settings
    from dissensus.review.checks import QueueSettings as QueueSettings
    from dissensus.review.policy import Policy as Policy
    from dissensus.workspace.bundles import make_bundle as make_bundle
    from dissensus.workspace.report import write_report as write_report
    from dissensus.workspace.run import compare_runs as compare_runs
    from dissensus.workspace.workspace import Workspace as Workspace

# Each name is imported on first use, so that `dissensus.models` loads on a machine that has
# torch but none of what the importer and the workspace need.
_MODULES = {
    "Dataset": "data.dataset",
    "DissensusError": "data.errors",
    "Policy": "review.policy",
    "Question": "importing.recipe",
    "QueueSettings": "review.checks",
    "Recipe": "importing.recipe",
    "SavedClustering": "clustering.clusters",
    "Scale": "data.scale",
    "Selection": "data.view",
    "Settings": "models.settings",
    "Splitting": "evaluation.splits",
    "View": "data.view",
    "Workspace": "workspace.workspace",
    "audit_judges": "bias.audit",
    "check_health": "findings.health",
    "cluster_annotators": "clustering.clusters",
    "compare_groups": "agreement.groups",
    "compare_rounds": "agreement.rounds",
    "compare_runs": "workspace.run",
    "from_frame": "importing.pipeline",
    "import_files": "importing.pipeline",
    "judge_clusters": "clustering.verdict",
    "judge_release": "findings.release",
    "majority_labels": "agreement.majority",
    "make_bundle": "workspace.bundles",
    "measure_agreement": "agreement.kappa",
    "measure_exclusion": "agreement.exclusion",
    "measure_terms": "bias.terms",
    "plan_labels": "agreement.plan",
    "read_annotators": "agreement.annotators",
    "read_judges": "importing.judges",
    "screen_annotators": "agreement.screening",
    "write_report": "workspace.report",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'dissensus' has no attribute {name!r}")
    return getattr(import_module(f"dissensus.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
