"""Simulated people for a room, each from one of the demo's planted camps."""

import numpy as np

from dissensus.importing.demo.simulation import CAMPS, OFFENCE, demo_dataset


def votes_from(camp, posts, rng):
    """Drawn as the demo's annotators' were, but by someone who isn't among them."""
    kinds = demo_dataset().items.loc[list(posts), "kind"]
    log_odds = kinds.map(OFFENCE).astype(float) + 4 * kinds.isin(CAMPS[camp].concerns)
    flags = rng.random(len(kinds)) < 1 / (1 + np.exp(-log_odds - rng.normal(0, 0.3)))
    return dict(zip(posts, np.where(flags, "offensive", "fine").tolist(), strict=True))


def fill(room, camps, seed=0):
    """Let someone from each of these camps vote. Their tokens are "0", "1" and so on."""
    rng = np.random.default_rng(seed)
    for number, camp in enumerate(camps):
        traits = {"side": camp, "number": "odd" if number % 2 else "even"}
        room.join(str(number), {name: traits[name] for name in room.prompts.traits})
        for post, label in votes_from(camp, room.poll.posts, rng).items():
            room.answer(str(number), post, label)
    return room
