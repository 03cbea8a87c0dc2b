"""Adding a later import to a dataset: which of its items, labels and annotators are the same."""
