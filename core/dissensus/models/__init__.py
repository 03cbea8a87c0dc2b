"""Models that keep annotators' perspectives. Start at `predictor.py`.

Only `neural/` and `kinds/` need torch, so pages needn't wait for it. Nothing here needs DuckDB,
Plotly or Streamlit.
"""
