"""Pieces of pages. They read widgets and show results; the library computes."""
