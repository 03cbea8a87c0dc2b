"""Schools of thought among the annotators, and whether they are real."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from dissensus.agreement.annotators import read_annotators
from dissensus.agreement.significance import MIN_GROUP
from dissensus.clustering.cards import camps_among, describe_clusters
from dissensus.clustering.clusters import Clustering, SavedClustering, cluster_annotators
from dissensus.clustering.representations import METHODS
from dissensus.clustering.verdict import LINKED, judge_clusters
from dissensus.data import Dataset, DissensusError
from dissensus.data.traits import MISSING
from dissensus.data.wording import count, quoted
from dissensus.figures.bars import stacked
from dissensus.figures.style import group_colours
from dissensus.findings import clusters as findings
from dissensus.findings.cluster_cards import labelling_finding
from dissensus.publish.privacy import public_categories, public_view, withheld
from dissensus.publish.report.blocks import Block, Chart, Column, Facts, Table, Text, or_why_not
from dissensus.publish.report.inputs import ReportInputs


def clusters_section(inputs: ReportInputs) -> Iterator[Block]:
    """Each saved clustering; if there is none, the one that the Clusters page opens with."""
    inputs.require_annotators()
    if inputs.whole.confidential:
        yield Text("The camps of a room are on the Clusters page, and aren't reported.", "note")
        return
    for saved in inputs.clusterings:
        if saved.name:
            yield Text(quoted([saved.name]), "heading")
        yield from or_why_not(_clustering(inputs, saved))
    if not inputs.saved_clusterings:
        yield Text(
            "No clustering is saved, so this is the default one, with as many clusters as best "
            "predict unseen labels. Save others on the Clusters page to report them instead.",
            "note",
        )


def _clustering(inputs: ReportInputs, saved: SavedClustering) -> Iterator[Block]:
    """One clustering, found again and checked under its own filters, whatever the report's."""
    view = replace(inputs.view, selection=saved.selection)
    dataset = view.apply(inputs.whole)
    found = cluster_annotators(dataset, saved.method, saved.k, seed=saved.seed)
    if found.clusters.map(dict(enumerate(saved.names, start=1))).to_dict() != saved.members:
        raise DissensusError(
            "Its settings no longer give the clusters that were saved, so they can't be checked. "
            "Cluster the annotators again, and save the result."
        )
    verdict, title = judge_clusters(dataset, found, seed=saved.seed), METHODS[saved.method].title
    members = pd.Series(saved.members)
    sizes = members.value_counts().reindex(saved.names)
    hidden = withheld(sizes)
    shown = replace(found, clusters=found.clusters[~members.isin(hidden)])
    annotators = read_annotators(dataset)
    careless = findings.careless_finding(shown, annotators, saved.name)
    meaning = findings.verdict_finding(found, verdict, dataset.scale).on_task(inputs.task_to_name)
    yield Text([meaning, careless], "finding")
    yield from _cards(
        inputs, dataset, found, camps_among(found, verdict, annotators), saved, hidden
    )
    checks = findings.checks_finding(verdict) if found.k > 1 else None
    yield Text([findings.sizes_finding(found, saved.name), checks], "note")
    filters = public_view(view, dataset).selection.describe() or "none"
    if saved.selection != inputs.view.selection:
        yield Text(f"These clusters follow their own filters ({filters}).", "note")
    if found.k > 1:
        yield from _sizes(sizes, hidden, saved)
    if found.k > 1 and dataset.traits:
        yield Text(findings.link_findings(verdict) or "No trait can be tested against them.")
        yield Table.of(
            verdict.traits,
            "Trait",
            ari=Column.decimals("ARI"),
            ami=Column.decimals("AMI"),
            corrected_p=Column.p_values("Corrected p"),
            reading=Column("Verdict"),
        )
        yield Text("ARI and AMI are 0 by chance, and 1 if a trait matches the clusters.", "note")
        for trait in verdict.traits.index[verdict.traits["reading"] == LINKED]:
            yield from _composition(inputs, trait, saved, hidden)
    yield Facts({"Method": title, "k": found.k, "Filters": filters, "Seed": saved.seed})


def _cards(
    inputs: ReportInputs,
    dataset: Dataset,
    found: Clustering,
    camps: list[int],
    saved: SavedClustering,
    hidden: list[str],
) -> Iterator[Block]:
    """How each cluster labels. A camp's kinds of post are never named by their words."""
    named = False
    for card in describe_clusters(dataset, found, camps, public_categories(inputs.whole)):
        if (name := saved.names[card.number - 1]) in hidden:
            continue
        finding = labelling_finding(card, dataset.scale, saved.name)
        if not inputs.privacy.allows(finding):  # too few of its members labelled those posts
            finding = labelling_finding(replace(card, concern=None), dataset.scale, saved.name)
        named = named or bool(finding.items)
        yield Text([f"{_numbered(card.number, name)}.", finding])
    if camps and not named:
        yield Text(
            "Camps differ on particular posts, which overall figures don't show. This report "
            "quotes no post, so read those on the Clusters page.",
            "note",
        )


def _sizes(sizes: pd.Series, hidden: list[str], saved: SavedClustering) -> Iterator[Block]:
    titles = {name: _numbered(n, name) for n, name in enumerate(saved.names, start=1)}
    if len(shown := sizes.drop(hidden).rename(titles)):
        yield Table.of(shown.to_frame("size"), "Cluster", size=Column.counts("Annotators"))
    if hidden:
        yield Text(
            f"In {_called(saved)}, the clusters of {count(sizes[hidden].sum(), 'annotator')} "
            f"aren't listed, since some have fewer than {MIN_GROUP} members.",
            "withheld",
        )


def _composition(
    inputs: ReportInputs, trait: str, saved: SavedClustering, hidden: list[str]
) -> Iterator[Block]:
    """Each cluster's make-up by a trait, among the annotators in view.

    Those in no cluster count as one more row, since totals would give their number away.
    """
    groups = inputs.traits[trait].pooled
    clusters = pd.Series(saved.members).reindex(groups.index, fill_value=MISSING)
    cells = pd.crosstab(clusters, groups)
    out_of_view = pd.Series(saved.members).drop(groups.index, errors="ignore").value_counts()
    counts = pd.concat([cells, out_of_view], axis=1, ignore_index=True).fillna(0).astype(int)
    private = withheld(counts, [*hidden, MISSING])
    shown = cells.loc[[name for name in saved.names if name in cells.index.difference(private)]]
    if len(shown) and inputs.traits[trait].shown:
        figure = stacked(shown, group_colours(groups.cat.categories), "%{x}")
        caption = f"The clusters' members who are in view, by {quoted([trait])}."
        yield Chart(figure.update_xaxes(title="Annotators"), caption)
    if left_out := len(saved.names) - len(shown):
        yield Text(
            f"In {_called(saved)}, the make-up by {quoted([trait])} of {left_out:,} of "
            f"{count(len(saved.names), 'cluster')} would give away a count under {MIN_GROUP}.",
            "withheld",
        )


def _numbered(cluster: int, name: str) -> str:
    """The findings call a cluster by its number."""
    return name if name == f"Cluster {cluster}" else f"Cluster {cluster}: {name}"


def _called(saved: SavedClustering) -> str:
    return quoted([saved.name]) if saved.name else "the default clustering"
