"""Ward's tree, coloured by cluster."""

import numpy as np
import plotly.graph_objects as go

from dissensus.clustering.clusters import Clustering
from dissensus.figures.style import cluster_colour, finish, literal


def dendrogram(clustering: Clustering) -> go.Figure:
    """The tree with a trace for each cluster's branches, and a dot for each annotator.

    Every leaf and merge is a marker, whose `customdata` is its node, so that it can be clicked.
    """
    tree = clustering.tree
    leaves = len(tree.annotators)
    cluster_of = tree.node_clusters(clustering.k)
    x = np.zeros(2 * leaves - 1)
    x[tree.order] = np.arange(leaves)
    y = np.concatenate([np.zeros(leaves), tree.linkage[:, 2]])
    branches: dict[int, list[tuple[float | None, float | None]]] = {}
    for node, children in enumerate(tree.linkage[:, :2].astype(int), start=leaves):
        x[node] = x[children].mean()
        for child in children:
            elbow = [(x[child], y[child]), (x[child], y[node]), (x[node], y[node]), (None, None)]
            branches.setdefault(cluster_of[node], []).extend(elbow)

    figure = go.Figure()
    for cluster, points in branches.items():
        across, up = zip(*points, strict=True)
        line = {"color": cluster_colour(cluster), "width": 1.6}
        figure.add_scatter(
            x=across, y=up, mode="lines", line=line, hoverinfo="skip", showlegend=False
        )
    figure.add_scatter(
        x=x[leaves:].tolist(),
        y=y[leaves:].tolist(),
        customdata=list(range(leaves, len(x))),
        text=[f"{size:.0f} annotators" for size in tree.linkage[:, 3]],
        mode="markers",
        marker={
            "color": [cluster_colour(cluster) for cluster in cluster_of[leaves:]],
            "size": np.where(tree.linkage[:, 3] >= leaves / 15, 9, 3).tolist(),
            "line_width": 0,
            "opacity": 1,
        },
        unselected_marker_opacity=1,
        selected_marker_size=16,
        hovertemplate="%{text}: click to select<extra></extra>",
        showlegend=False,
    )
    for cluster, size in clustering.sizes.items():
        members = np.flatnonzero(cluster_of[:leaves] == cluster)
        figure.add_scatter(
            x=x[members].tolist(),
            y=y[members].tolist(),
            customdata=members.tolist(),
            mode="markers",
            marker={"color": cluster_colour(cluster), "size": 6},
            unselected_marker_opacity=1,
            name=f"{cluster} ({size})",
            text=[literal(name) for name in tree.annotators[members]],
            hovertemplate=f"%{{text}}<extra>Cluster {cluster}</extra>",
        )
    figure.update_xaxes(visible=False, range=[-1, leaves])
    figure.update_yaxes(visible=False, rangemode="tozero")
    return finish(figure, 340, legend={"y": 0, "yanchor": "top", "itemsizing": "constant"})
