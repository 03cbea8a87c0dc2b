"""Simulated people for a room, each from one of the demo's planted camps."""

import numpy as np

from dissensus.importing.demo.simulation import CAMPS, OFFENCE, demo_dataset


def votes_from(camp, posts, rng):
    """Drawn as the demo's annotators' were, but by someone who isn't among them."""
    kinds = demo_dataset().items.loc[list(posts), "kind"]
    log_odds = kinds.map(OFFENCE).astype(float) + 4 * kinds.isin(CAMPS[camp].concerns)
    flags = rng.random(len(kinds)) < 1 / (1 + np.exp(-log_odds - rng.normal(0, 0.3)))
    return dict(zip(posts, np.where(flags, "offensive", "fine").tolist(), strict=True))
