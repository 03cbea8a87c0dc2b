"""Splitting items, and scoring a model on those that it has not seen."""
