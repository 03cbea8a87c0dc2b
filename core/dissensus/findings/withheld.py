"""What a published document says in place of a finding that it may not show."""

from dissensus.findings.record import Finding

LEFT_OUT = "By {trait:quoted}, the majority leaves a group out. The details are withheld."
DETAILS = " The details are withheld."
WORDINGS = {
    ("group left out", "found"): LEFT_OUT,
    ("group left out", "described"): LEFT_OUT,
    ("representation gap", "found"): (
        "The majority represents these groups unequally; the details are withheld."
    ),
    ("outvoted group", "found"): "By {trait:quoted}, one group is outvoted more." + DETAILS,
    ("outvoted group", "not found"): "By {trait:quoted}, no group is clearly outvoted more.",
    ("label rates", "found"): "They label the same items differently; the widest gap is withheld.",
    ("label rates", "untested"): "Their labels aren't tested: too few groups are large enough.",
    ("cluster sizes", "described"): "{method} gives {k:count cluster}.",
    ("burden", "found"): "By {trait:quoted}, one group bears more of its mistakes." + DETAILS,
    ("burden", "not found"): "No group of annotators clearly bears more of its mistakes.",
    ("side", "found"): "By {trait:quoted}, the judge takes a side." + DETAILS,
    ("worst served", "found"): "The model serves one group worst ({p:p})." + DETAILS,
    ("worst served", "not found"): "No group is clearly served worse." + DETAILS,
    ("worst served", "untested"): "The groups' errors aren't tested." + DETAILS,
}
OTHERWISE = "A finding is withheld, since it would tell too much about a few annotators."
HARMLESS = ("p", "method", "k")  # figures that describe no group and no person


def verdict_only(finding: Finding) -> Finding:
    """The finding without its groups, its annotator, its items and their figures."""
    wording = WORDINGS.get((finding.kind, finding.verdict), OTHERWISE)
    figures = {name: value for name, value in finding.figures.items() if name in HARMLESS}
    verdict, trait = finding.verdict, finding.trait
    return Finding(finding.kind, wording, verdict=verdict, trait=trait, figures=figures)
