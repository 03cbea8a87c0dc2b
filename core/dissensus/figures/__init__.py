"""A result in, a Plotly figure out. Figures compute nothing."""
