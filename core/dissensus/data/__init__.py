"""The data contract that every other package shares: datasets, scales, traits and the view."""
