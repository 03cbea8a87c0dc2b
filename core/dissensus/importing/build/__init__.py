"""Last step: build the datasets that a draft describes."""
