"""What leaving some annotators out does: to agreement, to the labels, and to whose views remain."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan

import pandas as pd
import scipy

from dissensus.agreement.annotators import PERSPECTIVE, read_annotators
from dissensus.agreement.kappa import measure_agreement
from dissensus.agreement.majority import label_bands, majority_changes
from dissensus.agreement.release import ReleaseEvidence, release_evidence
from dissensus.data import Dataset, Selection
from dissensus.data.result import Result

OVER_REPRESENTED, UNLIKELY = 1.5, 0.1  # times its share of the pool; as a draw from the pool
GROUP_COLUMNS = ["trait", "group", "annotators", "excluded", "pool_share", "excluded_share", "p"]


@dataclass(frozen=True)
class Exclusion(Result):
    """A dataset before and after some annotators are left out.

    Attributes:
        annotators: those who are left out, with their `kappa` and `reading` from before.
        figures: `before` and `after`: the `annotators`, `labels` and `items`; `alpha` and
            `raw_agreement`; the `tied_items`, and the share of items whose majority is `firm`.
        labels: each label's share of all labels, `before` and `after`.
        changes: the items whose majority differs, with its `before`, `after` and `change`.
        before, after: the evidence on release, with the advised `form` and the `differing` traits.
            None if no item has two labels.
        groups: for each `trait` and `group` that loses someone: its `annotators`, how many are
            `excluded`, its `pool_share` and `excluded_share`, and the chance `p` of drawing so
            many of them from the pool at random. The least likely comes first.
    """

    annotators: pd.DataFrame
    figures: pd.DataFrame
    labels: pd.DataFrame
    changes: pd.DataFrame
    before: ReleaseEvidence | None
    after: ReleaseEvidence | None
    groups: pd.DataFrame

    @property
    def perspectives(self) -> list[str]:
        """Those among them who part from the majority consistently, rather than at random."""
        return list(self.annotators.index[self.annotators["reading"] == PERSPECTIVE])

    @property
    def removed_groups(self) -> pd.DataFrame:
        """The `groups` of two or more that lose everyone."""
        groups = self.groups
        return groups[(groups["excluded"] == groups["annotators"]) & (groups["excluded"] > 1)]

    @property
    def hardest_hit(self) -> pd.DataFrame:
        """The other `groups` that lose well over their share. It describes, and is no test."""
        groups = self.groups[self.groups["excluded"] < self.groups["annotators"]]
        over = groups["excluded_share"] >= OVER_REPRESENTED * groups["pool_share"]
        return groups[over & (groups["excluded"] > 1) & (groups["p"] <= UNLIKELY)]


def measure_exclusion(dataset: Dataset, annotators: Sequence[str]) -> Exclusion:
    """Set a dataset beside itself without some annotators. Nothing is changed or stored.

    Args:
        dataset: the labels, with everyone still in.
        annotators: those to leave out, such as `screen_annotators(dataset).flagged()`.

    Example:
        >>> measure_exclusion(demo, ["sim-01", "sim-02"]).figures.loc["annotators"].tolist()
        [60.0, 58.0]
    """
    return compare_pools(dataset, Selection(exclude=annotators).apply(dataset))


def compare_pools(dataset: Dataset, after: Dataset) -> Exclusion:
    """As `measure_exclusion`, given the dataset both with the annotators and without them."""
    names = list(dataset.annotators.index.difference(after.annotators.index))
    (was, before_release), (now, after_release) = _summary(dataset), _summary(after)
    shares = pd.DataFrame({"before": dataset.label_shares(), "after": after.label_shares()})
    return Exclusion(
        annotators=read_annotators(dataset).loc[names, ["kappa", "reading"]],
        figures=pd.DataFrame({"before": was, "after": now}, dtype=float).rename_axis("figure"),
        labels=shares.groupby(label_bands(dataset.scale), sort=False).sum().rename_axis("label"),
        changes=majority_changes(dataset, after),
        before=before_release,
        after=after_release,
        groups=_groups_lost(dataset, names),
    )


def _summary(dataset: Dataset) -> tuple[dict[str, float], ReleaseEvidence | None]:
    figures: dict[str, float] = {
        "annotators": len(dataset.annotators),
        "labels": len(dataset.annotations),
        "items": len(dataset.items),
    }
    if not dataset.has_overlap:
        return figures | {"alpha": nan, "raw_agreement": nan, "tied_items": 0, "firm": 0}, None
    agreement = measure_agreement(dataset)
    release = release_evidence(dataset, agreement)
    figures["alpha"] = agreement.alpha.value
    figures["raw_agreement"] = agreement.alpha.raw_agreement
    figures["tied_items"] = agreement.tied_items
    figures["firm"] = release.counts["firm"] / len(release.items)
    return figures, release


def _groups_lost(dataset: Dataset, excluded: list[str]) -> pd.DataFrame:
    pool, gone, rows = len(dataset.annotators), len(excluded), []
    for trait in dataset.traits:
        groups = dataset.groups(trait)
        sizes, losses = groups.value_counts(), groups[excluded].value_counts()
        for group, lost in losses[losses > 0].items():
            p = scipy.stats.hypergeom.sf(lost - 1, pool, sizes[group], gone)
            rows.append((trait, group, sizes[group], lost, sizes[group] / pool, lost / gone, p))
    table = pd.DataFrame(rows, columns=GROUP_COLUMNS)
    return table.sort_values("p", kind="stable").set_index(["trait", "group"])
