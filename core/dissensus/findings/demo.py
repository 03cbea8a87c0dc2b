"""What was planted in the demo, and how much of it was found."""

import pandas as pd
import scipy

from dissensus.clustering.cards import ClusterCard
from dissensus.clustering.clusters import Clustering
from dissensus.data.wording import listing
from dissensus.findings.record import Finding
from dissensus.importing.demo.simulation import CAMPS, CARELESS, SINGLED_OUT

# By the page that should find it.
PLANTED = {
    "clusters": "Four camps, each offended by other kinds of post, and a few careless annotators.",
    "rationales": "Age and having been targeted online matter. The other four traits are decoys.",
    "bias": f"Posts about {SINGLED_OUT} are flagged more readily.",
}


def planted_in_finding(card: ClusterCard, planted: pd.Series) -> Finding:
    """Which of the demo's planted camps a cluster's members come from."""
    sizes = planted[card.members].value_counts()
    figures = {"camps": [f"{size} {camp}" for camp, size in sizes.items()]}
    return Finding("planted camps", "Simulated as: {camps:listed}.", figures=figures)


def planted_findings(clustering: Clustering, planted: pd.Series) -> list[Finding]:
    """The camps that were planted in the demo, and how many of their members were found.

    Camps and clusters are paired one to one, so neither one big cluster nor many small ones count
    as finding everybody.
    """
    planted = planted[clustering.clusters.index]
    careful = planted[planted != CARELESS]
    table = pd.crosstab(careful, clustering.clusters[careful.index]).to_numpy()
    found = table[scipy.optimize.linear_sum_assignment(table, maximize=True)].sum()
    camps = [
        f"{name} ({listing(kind.replace('_', ' ') for kind in camp.concerns) or 'nothing more'})"
        for name, camp in CAMPS.items()
    ]
    what = (
        "The demo's answer key: {size} camps were planted. All object to insults, and each to the "
        "kinds of post in brackets: "
        "{camps:listed}. Careless annotators label at random."
    )
    score = (
        "From the labels alone, {found} of the {of} camp members landed in their camp's cluster."
    )
    return [
        Finding("planted camps", what, figures={"size": len(camps), "camps": camps}),
        Finding("planted camps", score, figures={"found": int(found), "of": len(careful)}),
    ]
