"""The posts behind each bar, group and annotator of this page, for the explorer."""

import pandas as pd

from dissensus.agreement.item_lists import items_labelled_by
from dissensus.agreement.items import dividing_items, overruled_items
from dissensus.data.traits import with_missing
from dissensus.data.wording import count, quoted
from dissensus.figures.agreement import kappa_bins
from pages.agreement.analysis import Analysis
from pages.widgets.items import Items


def outvoted(analysis: Analysis, label: str | None, group: str | None) -> Items:
    """Where a group's label lost. Without a group it is anyone's, and without a label any."""
    members = None if group is None else _members(analysis, group)
    who = "someone" if group is None else f"someone {_whose(analysis, group)}"
    said = "" if label is None else f" said {quoted([label])} and"
    ids = analysis.outvoting.items(members, label)
    return Items(f"Posts on which {who}{said} was outvoted.", analysis.dataset, ids, members or ())


def of_bar(analysis: Analysis, middle: float, group: str | None = None) -> Items:
    """Where the annotators in one bar of a histogram of kappa were outvoted."""
    bins = kappa_bins(analysis.agreement.kappa)
    if group is not None:
        bins = bins[bins.index.isin(_members(analysis, group))]
    names = list(bins.index[bins == round(middle, 3)])
    if len(names) == 1:
        return of_annotator(analysis, names[0])
    title = f"Posts on which the {count(len(names), 'annotator')} in that bar were outvoted: "
    return Items(
        f"{title}{quoted(names)}.", analysis.dataset, analysis.outvoting.items(names), names
    )


def of_annotator(analysis: Analysis, name: str) -> Items:
    """Where one annotator was outvoted; first, where fewest agreed with them."""
    ids = overruled_items(analysis.dataset, name, analysis.rules)
    return Items(f"Posts on which {quoted([name])} was outvoted.", analysis.dataset, ids, [name])


def dividing(analysis: Analysis, group: str) -> Items:
    """Where a group's majority is not that of everyone else."""
    members = _members(analysis, group)
    ids = dividing_items(analysis.dataset, members, chance=False).items.index
    if ids.empty:  # as when no post has two of its votes
        return outvoted(analysis, None, group)
    title = f"Posts that annotators {_whose(analysis, group)} would decide otherwise than the rest."
    return Items(title, analysis.dataset, ids, members)


def labelled_by(analysis: Analysis, group: str) -> Items:
    """Every post that a group was asked about."""
    members = _members(analysis, group)
    title = f"Posts that were labelled by someone {_whose(analysis, group)}."
    return Items(title, analysis.dataset, items_labelled_by(analysis.dataset, members), members)


def _groups(analysis: Analysis) -> pd.Series:
    return with_missing(analysis.dataset.groups(analysis.trait or "", analysis.crossed_with))


def _members(analysis: Analysis, group: str) -> list[str]:
    groups = _groups(analysis)
    return list(groups.index[groups == group])


def _whose(analysis: Analysis, group: str) -> str:
    return f"whose {quoted([_groups(analysis).name])} is {quoted([group])}"
