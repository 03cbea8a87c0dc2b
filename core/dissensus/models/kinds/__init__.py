"""One file a model: who its voters are, and what its head is."""
