"""Training and scoring on a Ray cluster. The only package that imports Ray.

`address` loads without it. Call its `prepare_for` before importing any other module here.
"""
