"""Ward's tree, coloured by cluster."""

import numpy as np
import plotly.graph_objects as go
from scipy.cluster.hierarchy import leaves_list

from dissensus.clustering.clusters import Clustering
from dissensus.figures.style import cluster_colour, finish, literal


def dendrogram(clustering: Clustering) -> go.Figure:
    """The tree with a trace for each cluster's branches, and a dot for each annotator."""
    tree = clustering.tree
    leaves = len(tree.annotators)
    cluster_of = tree.node_clusters(clustering.k)
    x = np.zeros(2 * leaves - 1)
    x[leaves_list(tree.linkage)] = np.arange(leaves)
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
    for cluster, size in clustering.sizes.items():
        members = np.flatnonzero(cluster_of[:leaves] == cluster)
        figure.add_scatter(
            x=x[members].tolist(),
            y=y[members].tolist(),
            mode="markers",
            marker={"color": cluster_colour(cluster), "size": 7},
            name=f"{cluster} ({size})",
            text=[literal(name) for name in tree.annotators[members]],
            hovertemplate=f"%{{text}}<extra>Cluster {cluster}</extra>",
        )
    figure.update_xaxes(showticklabels=False, showgrid=False, zeroline=False, title="Annotators")
    figure.update_yaxes(title="Distance at which they join", zeroline=False)
    return finish(figure, 380, legend_title_text="Cluster (size)", legend_itemsizing="constant")
