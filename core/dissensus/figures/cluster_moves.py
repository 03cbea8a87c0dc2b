"""Who moves between the clusters of two clusterings."""

import pandas as pd
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb

from dissensus.figures.style import cluster_colour, finish


def moves_sankey(overlap: pd.DataFrame, left: str, right: str) -> go.Figure:
    """Bands from one clustering's clusters (the rows) to another's (the columns)."""
    flows = overlap.stack()[lambda counts: counts > 0]
    sources, targets = (flows.index.get_level_values(level) for level in (0, 1))
    sankey = go.Sankey(
        node={
            "label": [f"{left} {n}" for n in overlap.index]
            + [f"{right} {n}" for n in overlap.columns],
            "color": [cluster_colour(n) for n in (*overlap.index, *overlap.columns)],
            "pad": 18,
        },
        link={
            "source": overlap.index.get_indexer(sources).tolist(),
            "target": (len(overlap) + overlap.columns.get_indexer(targets)).tolist(),
            "value": flows.tolist(),
            "color": [
                "rgba({}, {}, {}, 0.35)".format(*hex_to_rgb(cluster_colour(n))) for n in sources
            ],
        },
        valueformat="d",
        valuesuffix=" annotators",
        textfont={"size": 14, "shadow": "none"},
    )
    return finish(go.Figure(sankey), 420)
