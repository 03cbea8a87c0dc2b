"""The bootstrap over items, as weights. Equal sizes get equal draws, which pairs their results."""

from collections.abc import Iterator

import numpy as np

DRAWS, FEWEST_DRAWS, DRAWS_AT_ONCE, MOST_CELLS = 1000, 200, 100, 20_000_000


def resamples(size: int, draws: int = DRAWS) -> Iterator[np.ndarray]:
    """A few draws at a time, draws × items: how often each item is drawn."""
    rng = np.random.default_rng(0)
    for _ in range(draws // DRAWS_AT_ONCE):
        yield rng.multinomial(size, np.full(size, 1 / size), DRAWS_AT_ONCE).astype(float)


def item_weights(size: int) -> np.ndarray:
    """The items as they are, above as many draws as fit in memory."""
    draws = min(DRAWS, max(FEWEST_DRAWS, MOST_CELLS // size))
    return np.vstack([np.ones(size), *resamples(size, draws)])
