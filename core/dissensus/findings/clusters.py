"""Clusters in plain sentences."""

import pandas as pd

from dissensus.agreement.annotators import CARELESS
from dissensus.agreement.significance import LEVEL
from dissensus.clustering.clusters import Clustering
from dissensus.clustering.representations import METHODS
from dissensus.clustering.verdict import (
    ASSIGNMENT,
    CONFOUNDED,
    LINKED,
    NOT_LINKED,
    TOO_FEW,
    Kind,
    Verdict,
)
from dissensus.data.wording import count, listing, number, quoted

TITLES: dict[Kind, str] = {
    "camps": "Real camps",
    "loose camps": "Camps, loosely drawn",
    "strictness": "Levels of strictness",
    "loose strictness": "Strictness, loosely drawn",
    "none": "No evidence of clusters",
}
MEANINGS: dict[Kind, str] = {
    "camps": "They are real camps: members side with each other, beyond being strict or lenient.",
    "loose camps": "Members side with each other post by post, but who is in which is uncertain.",
    "strictness": "They differ in how strict they are, with no sign of camps beyond that.",
    "loose strictness": "They are rough levels of strictness, and who is in which is uncertain.",
    "none": "There is no evidence that they are more than noise.",
}


def sizes_finding(clustering: Clustering) -> str:
    """How many clusters, of what sizes."""
    title, sizes = METHODS[clustering.tree.method].title, listing(clustering.sizes, most=12)
    return f"{title} gives {count(clustering.k, 'cluster')} of {sizes} annotators."


def verdict_finding(clustering: Clustering, verdict: Verdict | None) -> str:
    """What the clusters amount to, with a caution if the data is too thin to find camps."""
    if verdict is None:
        return "Whether they are real hasn't been checked."
    sentence = (
        MEANINGS[verdict.kind] if clustering.k > 1 else "That is, no split of the annotators."
    )
    if verdict.kind == "none" and verdict.shuffle_p <= LEVEL:
        sentence += (
            " They fit better than shuffled labels, but predict next to nothing on unseen items."
        )
    if verdict.thin and "camps" not in verdict.kind:
        sentence += " With so few labels an item, camps could be there and not show."
    return sentence


def links_finding(verdict: Verdict) -> str:
    """Which traits the clusters follow, and which only seem to."""
    table = verdict.traits.sort_values("ami", ascending=False)
    by_reading = dict(list(table.groupby("reading")))
    sentences = []
    if (linked := by_reading.get(LINKED)) is not None:
        sentences.append(f"They follow {quoted(linked.index)}.")
    if (seeming := by_reading.get(ASSIGNMENT)) is not None:
        row = seeming.iloc[0]
        sentences.append(
            f"Their link to {quoted(seeming.index)} is explained by who was given which items: "
            f"shuffled labels match {quoted([row.name])} much as well (AMI "
            f"{number(row['shuffled_ami'])} against {number(row['ami'])})."
        )
    if (exact := by_reading.get(TOO_FEW)) is not None:
        sentences.append(f"They match {quoted(exact.index)} exactly, but are too few to test.")
    if (confounded := by_reading.get(CONFOUNDED)) is not None:
        sentences.append(
            f"No test holds for {quoted(confounded.index)}: members of a group share over twice "
            "as many items with each other as with outsiders."
        )
    if not sentences and NOT_LINKED in by_reading:
        return "There is no evidence that they follow any trait."
    return " ".join(sentences)


def careless_finding(clustering: Clustering, annotators: pd.DataFrame) -> str:
    """That some clusters are mostly noise, if any are, given every annotator's reading."""
    share = (annotators["reading"] == CARELESS).groupby(clustering.clusters).mean()
    noisy = share.index[share > 0.5]
    if noisy.empty:
        return ""
    return f"Most of cluster {listing(noisy)}, though, may be careless rather than share a view."
