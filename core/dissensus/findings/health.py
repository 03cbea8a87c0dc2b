"""Findings on what a dataset holds, and whether that is enough for each analysis."""

from dataclasses import dataclass

import pandas as pd

from dissensus.agreement.health import ENOUGH_LABELS_AN_ITEM, DataCounts, count_data
from dissensus.agreement.kappa import Rules
from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset
from dissensus.data.dataset import ANONYMOUS
from dissensus.data.result import Result
from dissensus.data.wording import listing
from dissensus.findings.record import Finding

YES, PARTLY, NO = "yes", "partly", "no"
ENOUGH_SHARED_ITEMS = 5
ENOUGH_TEXTS, FEWEST_TEXTS = 500, 13
ENOUGH_LABELS_TO_LEARN = 30
AIMS = {
    "Overall agreement": "measure agreement",
    "Each annotator's agreement": "see who is overruled",
    "Differences between groups": "compare groups",
    "Clusters": "look for camps",
    "Models": "train a model",
}


@dataclass(frozen=True)
class Health(DataCounts, Result):
    """The make-up of a dataset, and what it can support.

    Attributes:
        per_item, per_annotator: how many labels each has. Anonymous votes have no annotators.
        overlap: the share of pairs of annotators who have an item in common.
        typical_shared: how many items such a pair typically has in common.
        traits: each trait's `coverage`, `groups`, and `testable_groups`.
        with_kappa: how many annotators have a kappa.
        analyses: for each analysis, whether it is `supported` (yes, partly or no) and `why`.
        findings: each analysis's `why` as a record.
    """

    analyses: pd.DataFrame
    findings: dict[str, Finding]


def check_health(dataset: Dataset) -> Health:
    """Count labels, overlap and trait coverage, and judge each analysis by them.

    Args:
        dataset: any dataset, even one with only aggregated labels.

    Example:
        >>> check_health(demo).analyses.at["Overall agreement", "supported"]
        'yes'
    """
    counts = count_data(dataset)
    of_annotators = {
        "Each annotator's agreement": _individual(counts.with_kappa, len(counts.per_annotator)),
        "Differences between groups": _groups(counts.traits),
        "Clusters": _clusters(counts),
    }
    if dataset.anonymous:
        of_annotators = dict.fromkeys(of_annotators, _support(NO, ANONYMOUS))
    findings = {
        "Overall agreement": _overall(counts.per_item),
        **of_annotators,
        "Models": _models(dataset, counts.per_annotator),
    }
    rows = [(finding.figures["supported"], str(finding)) for finding in findings.values()]
    analyses = pd.DataFrame(rows, pd.Index(findings, name="analysis"), ["supported", "why"])
    return Health(**vars(counts), analyses=analyses, findings=findings)


def support_finding(name: str, health: Health) -> Finding:
    """What a dataset is enough for, what it is thin for, and what it can't do."""
    supported = health.analyses["supported"]
    aims = {
        level: [AIMS[analysis] for analysis in supported.index[supported == level]]
        for level in (YES, PARTLY, NO)
    }
    clauses = {
        YES: f"has enough to {listing(aims[YES])}",
        PARTLY: f"has barely enough to {listing(aims[PARTLY], last='or')}",
        NO: f"lacks what it takes to {listing(aims[NO], last='or')}",
    }
    first, *others = (clause for level, clause in clauses.items() if aims[level])
    wording = f"{{name:quoted}} {first}." + (f" It {', and '.join(others)}." if others else "")
    return Finding("support", wording, figures={"name": name, **supported.to_dict()})


def next_step_finding(dataset: Dataset, health: Health) -> Finding:
    """What to do with a dataset now, or what to add to it first."""
    supported = health.analyses["supported"]
    if dataset.annotations.empty:
        wording = "Next, import a file with every annotator's own labels, to see how they differ."
    elif supported["Overall agreement"] == NO:
        wording = "Next, have several people label the same posts, and add their labels."
    elif supported["Each annotator's agreement"] == NO:
        wording = "Next, see how far the votes agree."
    else:
        wording = "Next, see whom the majority overrules."
    return Finding("next step", wording)


def size_finding(name: str, dataset: Dataset) -> Finding:
    """A stored dataset's size and scale."""
    scale = {
        "binary": "Each label is {labels[0]:quoted} or {last:quoted}, the one being looked for.",
        "ordinal": "The labels run from {labels[0]:quoted} up to {last:quoted}, in {steps} steps.",
        "nominal": "Each label is {labels:either 12}, in no order.",
    }[dataset.scale.kind]
    labels = dataset.scale.labels
    figures = {"name": name, "size": dataset.describe(), "labels": labels}
    figures |= {"last": labels[-1], "steps": str(len(labels))}
    return Finding("size", '"{name}" holds {size}. ' + scale, figures=figures)


def anonymous_rows(datasets: pd.DataFrame) -> pd.Series:
    """Which rows of `Datasets.table` hold anonymous votes, and so have no count of annotators."""
    return (datasets["annotations"] > 0) & ~(datasets["annotators"] > 0)


def datasets_in_words(datasets: pd.DataFrame) -> pd.DataFrame:
    """`Datasets.table`, with "anonymous" in place of a count of annotators where there is none."""
    counts = datasets["annotators"].map("{:.0f}".format)
    return datasets.assign(annotators=counts.mask(anonymous_rows(datasets), "anonymous"))


def abstentions_finding(dataset: Dataset) -> Finding | None:
    """How many answers aren't votes, if any."""
    wording = "Besides these, annotators declined to choose {times:count time}. That is no vote."
    times = len(dataset.abstentions)
    return Finding("abstentions", wording, figures={"times": times}) if times else None


def _support(supported: str, wording: str, **figures: float) -> Finding:
    return Finding("health", wording, figures={"supported": supported, **figures})


def _overall(per_item: pd.Series) -> Finding:
    if not (twice := int((per_item > 1).sum())):
        return _support(NO, "Agreement needs overlap, and no item has more than one label.")
    if twice == 1:
        return _support(NO, "Only one item was labelled twice or more, and it takes several.")
    if twice < 30:
        wording = "Only {twice:count item} were labelled twice or more, so the figure is rough."
        return _support(PARTLY, wording, twice=twice)
    wording = "{twice:,} of {of:count item} were labelled by two people or more."
    return _support(YES, wording, twice=twice, of=len(per_item))


def _individual(with_kappa: int, annotators: int) -> Finding:
    need = f"enough items to compare with the majority: {Rules.min_items} or more, not all alike."
    if not with_kappa:
        return _support(NO, "Nobody labelled " + need)
    supported = YES if with_kappa / annotators >= 0.8 else PARTLY
    wording = "{with_kappa:,} of {of:count annotator} labelled " + need
    return _support(supported, wording, with_kappa=with_kappa, of=annotators)


def _groups(traits: pd.DataFrame) -> Finding:
    if traits.empty:
        return _support(
            NO, "Nothing is known about the annotators. Import a file of their traits, such as age."
        )
    need = f"two groups of {MIN_GROUP} people or more who labelled enough."
    if not (testable := int((traits["testable_groups"] > 1).sum())):
        wording = f"No trait has {need} A gap in who is overruled can't be told from chance."
        return _support(NO, wording)
    wording = "For {testable:,} of {of:count trait}, there are " + need
    return _support(YES, wording, testable=testable, of=len(traits))


def _clusters(counts: DataCounts) -> Finding:
    overlap, shared, labels = counts.overlap, counts.typical_shared, counts.per_item.median()
    if len(counts.per_annotator) < 3 or not overlap:
        return _support(NO, "It takes three annotators or more, who labelled the same items.")
    if (counts.per_item > 1).sum() == 1:
        return _support(NO, "It takes several items in common, and there is one.")
    figures = {"overlap": overlap, "shared": shared, "labels": labels}
    wording = "Under 1%" if overlap < 0.01 else "{overlap:.0%}"
    wording += " of pairs of annotators labelled some of the same items, typically {shared:,.0f}"
    if overlap >= 0.5 and shared >= ENOUGH_SHARED_ITEMS and labels >= ENOUGH_LABELS_AN_ITEM:
        return _support(YES, wording + ".", **figures)
    if overlap < 0.05 and shared < 2:
        return _support(NO, f"{wording}: too little to compare people by.", **figures)
    wording += (
        ", and a typical item has {labels:g} labels. That can show who favours which label, "
        "but may miss camps that differ by topic."
    )
    return _support(PARTLY, wording, **figures)


def _models(dataset: Dataset, per_annotator: pd.Series) -> Finding:
    texts = dataset.items["text"].nunique() if dataset.has_text else 0
    if texts < FEWEST_TEXTS:
        has = "{texts}" if texts else "none"
        wording = f"Models need at least {FEWEST_TEXTS} texts, and this has {has}."
        return _support(NO, wording, texts=texts)
    if dataset.anonymous:
        wording = "{texts:count different text} from which to learn how the votes on a post split."
        return _support(YES if texts >= ENOUGH_TEXTS else PARTLY, wording, texts=texts)
    if per_annotator.empty:
        wording = "With only aggregated labels it can test a model, or train the baseline."
        return _support(PARTLY, wording)
    learnable, of = int((per_annotator >= ENOUGH_LABELS_TO_LEARN).sum()), len(per_annotator)
    wording = (
        "{texts:count different text}; {learnable:,} of {of:,} annotators gave the "
        f"{ENOUGH_LABELS_TO_LEARN} labels or so that it takes to learn one person's view."
    )
    supported = YES if texts >= ENOUGH_TEXTS and learnable >= of / 2 else PARTLY
    return _support(supported, wording, texts=texts, learnable=learnable, of=of)
