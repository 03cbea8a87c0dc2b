"""Charts of clusters: the tree, the map, the pairs, the choice of k, and who moves."""

from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb
from plotly.subplots import make_subplots

from dissensus.clustering.clusters import Clustering
from dissensus.figures import style
from dissensus.figures.bars import row_bars

MOST_TIPS = 150
NO_SHARED_ITEMS = "#3A414A"
MOST_NAMED = 30
SHADED = {"fillcolor": "rgba(138, 148, 158, 0.3)", "line_color": style.GREY, "layer": "below"}
CURVES = {
    "held_out_gain": "Held-out gain ↑",
    "silhouette": "Silhouette ↑",
    "calinski_harabasz": "Calinski–Harabasz ↑",
    "davies_bouldin": "Davies–Bouldin ↓",
}


def dendrogram(clustering: Clustering, selected: Collection[str] = ()) -> go.Figure:
    """The tree with a trace for each cluster's branches, and a dot for each annotator.

    In a crowd, only the top of the tree is drawn, and each tip stands for a whole branch. Every tip
    and merge is a marker, whose `customdata` is its node, so that it can be clicked. The branch
    of the `selected` annotators is shaded.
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

    def add_nodes(nodes: np.ndarray, **look: Any) -> None:
        names = [
            style.literal(tree.annotators[n]) if n < leaves else f"{sizes[n]:,.0f} annotators"
            for n in nodes
        ]
        look |= {"mode": "markers", "unselected_marker_opacity": 1, "customdata": nodes.tolist()}
        figure.add_scatter(x=x[nodes].tolist(), y=y[nodes].tolist(), text=names, **look)

    figure = go.Figure()
    for cluster, points in branches.items():
        across, up = zip(*points, strict=True)
        line = {"color": style.cluster_colour(cluster), "width": 1.6}
        figure.add_scatter(x=across, y=up, line=line)
    figure.update_traces(mode="lines", hoverinfo="skip", showlegend=False)
    add_nodes(
        merges,
        marker={
            "color": [style.cluster_colour(cluster) for cluster in cluster_of[merges]],
            "size": np.where(sizes[merges] >= leaves / 15, 10, 5).tolist(),
            "line_width": 0,
            "opacity": 1,
        },
        selected_marker_size=16,
        hovertemplate="Click to select these %{text}<extra></extra>",
        showlegend=False,
    )
    for cluster, size in clustering.sizes.items():
        add_nodes(
            np.sort(tips[cluster_of[tips] == cluster]),
            marker={"color": style.cluster_colour(cluster), "size": 6},
            name=f"{cluster} ({size:,})",
            hovertemplate=f"%{{text}}<extra>Cluster {cluster}</extra>",
        )
    inside = tree.annotators.isin(list(selected)).tolist()
    for left, right in tree.linkage[:, :2].astype(int).tolist():
        inside.append(inside[left] and inside[right])
    if shaded := [node for node in (*tips, *merges) if inside[node]]:
        box = {"x0": x[shaded].min() - 0.5, "x1": x[shaded].max() + 0.5, "y0": 0}
        box["y1"] = y[shaded].max() + y.max() / 25
        figure.add_shape(type="rect", **box, **SHADED)
        middle, label = (box["x0"] + box["x1"]) / 2, f"{len(selected):,} selected"
        figure.add_annotation(x=middle, y=box["y1"], text=label, showarrow=False, yanchor="bottom")
    figure.update_xaxes(visible=False, range=[-1, len(tips)])
    figure.update_yaxes(visible=False, rangemode="tozero")
    return style.finish(figure, 340, legend={"y": 0, "yanchor": "top", "itemsizing": "constant"})


def _tips(children: dict[int, np.ndarray]) -> np.ndarray:
    """The nodes just under the merges that are drawn, from left to right."""
    tips, to_visit = [], [max(children)]
    while to_visit:
        if (node := to_visit.pop()) in children:
            to_visit.extend(children[node][::-1])
        else:
            tips.append(node)
    return np.array(tips)


def annotator_map(points: pd.DataFrame, groups: pd.Series) -> go.Figure:
    """A trace for each group. A point's `customdata` is its annotator's position in `points`."""
    figure, colours = go.Figure(), style.group_colours(groups.cat.categories)
    for name in groups.dropna().unique().sort_values():
        places = np.flatnonzero(groups == name)
        figure.add_scatter(
            x=points["x"].iloc[places].tolist(),
            y=points["y"].iloc[places].tolist(),
            customdata=places.tolist(),
            text=[style.literal(annotator) for annotator in points.index[places]],
            mode="markers",
            marker={"color": colours[name], "size": 12 if len(points) < 200 else 7},
            name=style.literal(name),
            hovertemplate="%{text}",
        )
    figure.update_xaxes(visible=False).update_yaxes(visible=False)
    return style.finish(figure, 460, dragmode="lasso", showlegend=True)


def pair_heatmap(alpha: pd.DataFrame, shared: pd.DataFrame) -> go.Figure:
    """White is no agreement beyond chance; a pair with no shared items is a dark gap."""
    names = [style.literal(name) for name in alpha.index]
    heatmap = go.Heatmap(
        z=alpha.to_numpy("float32"),
        customdata=shared.to_numpy("int32"),
        zmin=-1,
        zmax=1,
        colorscale=[[0, style.RED], [0.5, "#FFFFFF"], [1, style.BLUE]],
        colorbar={"title": "Alpha", "thickness": 14},
        hoverongaps=False,
        hovertemplate="%{y} and %{x}<br>alpha %{z:.2f} on %{customdata} items<extra></extra>",
    )
    axis = {
        "tickvals": list(range(len(names))),
        "ticktext": names,
        "showticklabels": len(names) <= MOST_NAMED,
        "showgrid": False,
        "zeroline": False,
        "constrain": "domain",
    }
    figure = go.Figure(heatmap).update_xaxes(**axis, range=[-0.5, len(names) - 0.5])
    figure.update_yaxes(**axis, range=[len(names) - 0.5, -0.5], scaleanchor="x")
    return style.finish(figure, 620, plot_bgcolor=NO_SHARED_ITEMS)


def k_curves(curves: pd.DataFrame, paper_k: int, our_k: int) -> go.Figure:
    """A panel for each score by k, with both choices marked."""
    titles = list(CURVES.values())
    figure = make_subplots(1, len(CURVES), subplot_titles=titles, horizontal_spacing=0.07)
    choices = (
        (our_k, "Best on unseen labels", style.PALETTE[2], "circle-open"),
        (paper_k, "Lo & Basile's rule", style.PALETTE[1], "square-open"),
    )
    for column, name in enumerate(CURVES, start=1):
        add, scores = partial(figure.add_scatter, row=1, col=column), curves[name]
        line = {"mode": "lines+markers", "line_color": style.BLUE}
        add(x=list(scores.index), y=scores.tolist(), name="", showlegend=False, **line)
        for k, title, colour, symbol in choices:
            if k in scores.index:
                ring = {"color": colour, "symbol": symbol, "size": 17, "line_width": 3}
                first = column == 1
                add(x=[k], y=[scores[k]], mode="markers", marker=ring, name=title, showlegend=first)
    figure.update_xaxes(title="k", dtick=2).update_annotations(font_size=14)
    return style.finish(figure, 320, legend_y=1.15)


def trait_bars(traits: pd.DataFrame) -> go.Figure:
    """How closely clusters follow each trait, beside how closely those of shuffled labels do."""
    figure = go.Figure()
    figure.add_trace(row_bars(traits["ami"], name="These clusters", marker_color=style.BLUE))
    figure.add_trace(row_bars(traits["shuffled_ami"], name="Shuffled", marker_color=style.GREY))
    style.name_rows(figure, list(traits.index))
    figure.update_xaxes(title="Match with the trait (AMI): 0 is chance")
    return style.finish(figure, 110 + 44 * len(traits))


def moves_sankey(overlap: pd.DataFrame, left: str, right: str) -> go.Figure:
    """Bands from one clustering's clusters (the rows) to another's (the columns)."""
    flows = overlap.stack()[lambda counts: counts > 0]
    sources, targets = (flows.index.get_level_values(level) for level in (0, 1))
    names = [f"{left} {n}" for n in overlap.index] + [f"{right} {n}" for n in overlap.columns]
    colours = [style.cluster_colour(n) for n in (*overlap.index, *overlap.columns)]
    starts = overlap.index.get_indexer(sources).tolist()
    sankey = go.Sankey(
        node={"label": names, "color": colours, "pad": 18},
        link_source=starts,
        link_target=(len(overlap) + overlap.columns.get_indexer(targets)).tolist(),
        link_value=flows.tolist(),
        link_color=["rgba({}, {}, {}, 0.35)".format(*hex_to_rgb(colours[n])) for n in starts],
        valueformat="d",
        valuesuffix=" annotators",
        textfont={"size": 14, "shadow": "none"},
    )
    return style.finish(go.Figure(sankey), 420)
