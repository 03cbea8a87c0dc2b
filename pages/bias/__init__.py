"""The Bias page, and its parts."""
