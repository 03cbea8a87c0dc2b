"""Ward's tree, coloured by cluster."""

import numpy as np
import plotly.graph_objects as go

from dissensus.clustering.clusters import Clustering
from dissensus.figures.style import cluster_colour, finish, literal

MOST_TIPS = 150


def dendrogram(clustering: Clustering) -> go.Figure:
    """The tree with a trace for each cluster's branches, and a dot for each annotator.

    In a crowd, only the top of the tree is drawn, and each tip stands for a whole branch. Every tip
    and merge is a marker, whose `customdata` is its node, so that it can be clicked.
    """
    tree = clustering.tree
    leaves, cluster_of = len(tree.annotators), tree.node_clusters(clustering.k)
    merges = np.arange(leaves, 2 * leaves - 1)[-(MOST_TIPS - 1) :]
    children = tree.linkage[merges - leaves, :2].astype(int)
    sizes = np.concatenate([np.ones(leaves), tree.linkage[:, 3]])
    x, y = np.zeros((2, 2 * leaves - 1))
    tips = _tips(dict(zip(merges, children, strict=True)))
    x[tips], y[merges] = np.arange(len(tips)), tree.linkage[merges - leaves, 2]
    branches: dict[int, list[tuple[float | None, float | None]]] = {}
    for node, pair in zip(merges, children, strict=True):
        x[node] = x[pair].mean()
        for child in pair:
            elbow = [(x[child], y[child]), (x[child], y[node]), (x[node], y[node]), (None, None)]
            branches.setdefault(cluster_of[node], []).extend(elbow)

    def name(node: int) -> str:
        return literal(tree.annotators[node]) if node < leaves else f"{sizes[node]:,.0f} annotators"

    figure = go.Figure()
    for cluster, points in branches.items():
        across, up = zip(*points, strict=True)
        line = {"color": cluster_colour(cluster), "width": 1.6}
        figure.add_scatter(
            x=across, y=up, mode="lines", line=line, hoverinfo="skip", showlegend=False
        )
    figure.add_scatter(
        x=x[merges].tolist(),
        y=y[merges].tolist(),
        customdata=merges.tolist(),
        text=[name(node) for node in merges],
        mode="markers",
        marker={
            "color": [cluster_colour(cluster) for cluster in cluster_of[merges]],
            "size": np.where(sizes[merges] >= leaves / 15, 9, 3).tolist(),
            "line_width": 0,
            "opacity": 1,
        },
        unselected_marker_opacity=1,
        selected_marker_size=16,
        hovertemplate="%{text}: click to select<extra></extra>",
        showlegend=False,
    )
    for cluster, size in clustering.sizes.items():
        members = np.sort(tips[cluster_of[tips] == cluster])
        figure.add_scatter(
            x=x[members].tolist(),
            y=y[members].tolist(),
            customdata=members.tolist(),
            mode="markers",
            marker={"color": cluster_colour(cluster), "size": 6},
            unselected_marker_opacity=1,
            name=f"{cluster} ({size:,})",
            text=[name(node) for node in members],
            hovertemplate=f"%{{text}}<extra>Cluster {cluster}</extra>",
        )
    figure.update_xaxes(visible=False, range=[-1, len(tips)])
    figure.update_yaxes(visible=False, rangemode="tozero")
    return finish(figure, 340, legend={"y": 0, "yanchor": "top", "itemsizing": "constant"})


def _tips(children: dict[int, np.ndarray]) -> np.ndarray:
    """The nodes just under the merges that are drawn, from left to right."""
    tips, to_visit = [], [max(children)]
    while to_visit:
        if (node := to_visit.pop()) in children:
            to_visit.extend(children[node][::-1])
        else:
            tips.append(node)
    return np.array(tips)
