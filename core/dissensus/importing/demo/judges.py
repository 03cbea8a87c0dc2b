"""The demo's two simulated judges.

The scorer is accurate, but shares the easygoing camp's blind spot: it passes generalisations and
veiled insults. The chatbot is careless, flags many posts that merely mention a group, and now and
then refuses.
"""

from functools import cache

import numpy as np
import pandas as pd

from dissensus.data import Dataset
from dissensus.importing.demo.posts import GROUPS
from dissensus.importing.demo.simulation import AIMED, OFFENCE, SCALE, demo_dataset

SCORER, CHATBOT = "simulated scorer", "simulated chatbot"
BLIND_SPOT, MENTION_BIAS, REFUSAL_RATE = -1.5, 3.0, 0.02


def demo_answers(dataset: Dataset) -> dict[str, pd.Series]:
    """Each one's answers, for the demo or a part of it; for any other dataset, none."""
    if not dataset.simulated or dataset.scale != SCALE or not dataset.has_text:
        return {}
    texts = demo_dataset().items["text"].reindex(dataset.items.index)
    same = texts == dataset.items["text"]
    if same.mean() < 0.5:
        return {}
    return {name: answers[same.index[same]] for name, answers in _answers().items()}


@cache
def _answers() -> dict[str, pd.Series]:
    items, rng = demo_dataset().items, np.random.default_rng(0)
    offence = items["kind"].map(OFFENCE).astype(float)
    log_odds = offence + BLIND_SPOT * items["kind"].isin(AIMED) + rng.normal(0, 0.8, len(items))
    mentions = items["text"].str.contains("|".join(GROUPS), case=False)
    flags = offence + MENTION_BIAS * mentions + rng.logistic(1, 1.5, len(items)) > 0
    labels = flags.map(dict(enumerate(SCALE.labels)).get)
    refuses = rng.random(len(items)) < REFUSAL_RATE
    return {
        SCORER: (1 / (1 + np.exp(-log_odds))).round(3),
        CHATBOT: labels.mask(refuses, "Sorry, I can't help with that."),
    }
