"""What lets a result show itself in a notebook."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Result:
    """A notebook shows a result's finding, and `plot` gives its chart.

    The sentences and the figures are those of the pages. `publish/notebook.py` chooses them, and
    is only loaded when one is asked for.
    """

    def plot(self) -> "Figure":
        """The result's main chart, as a Plotly figure."""
        from dissensus.publish import notebook

        return notebook.figure_of(self)

    def _repr_html_(self) -> str:
        from dissensus.publish import notebook

        return notebook.html_of(self)
