"""One fit from start to end: the model, its baselines, and what they say of the held-out items."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from dissensus.evaluation.baselines import Habits, majority_settings
from dissensus.evaluation.held_out import HeldOut, predict_held_out
from dissensus.evaluation.rationales.permutation import trait_p_values
from dissensus.evaluation.splits import Split, post_keys
from dissensus.evaluation.uncertainty import rival_measures
from dissensus.models.card import Card
from dissensus.models.catalog import MODELS
from dissensus.models.progress import Progress, Step, silently
from dissensus.models.rationale import Rationale, rationale_of
from dissensus.models.settings import Settings
from dissensus.models.vectors import TextVectors

MODEL, BASELINE = "model", "baseline"


@dataclass(frozen=True)
class Trial:
    """`cards` and `held_out` have an entry for the `MODEL` and for its majority `BASELINE`.

    Only a model that gives rationales has the last two fields.
    """

    cards: dict[str, Card]
    held_out: dict[str, HeldOut]
    habits: Habits
    rivals: pd.DataFrame
    seen_texts: set[str]
    rationale: Rationale | None
    trait_p: pd.Series | None


def run_trial(
    split: Split,
    settings: Settings,
    folder: Path,
    *,
    cache: Path | None = None,
    progress: Progress = silently,
) -> Trial:
    """Train and test. Weights go in a subfolder for each model."""
    from dissensus.models.fitting import fit_model  # needs torch

    def of_baseline(step: Step) -> None:
        progress(Step("Training the baseline", step.done, step.total))

    models, parts = {}, (split.train, split.validation)
    models[MODEL] = fit_model(*parts, settings, folder / MODEL, cache=cache, progress=progress)
    models[BASELINE] = fit_model(
        *parts, majority_settings(settings), folder / BASELINE, cache=cache, progress=of_baseline
    )
    held_out = {
        role: predict_held_out(model, split.held_out, progress, split.strangers)
        for role, model in models.items()
    }
    rivals = rival_measures(
        models[MODEL if settings.model == "majority" else BASELINE],
        split.learnt,
        split.held_out.items,
        through_encoder=settings.fine_tune,
        progress=progress,
    )
    cards = {role: model.card for role, model in models.items()}
    seen = set(post_keys(split.learnt.items[["text"]]))
    rationale = trait_p = None
    if MODELS[settings.model].gives_rationales:
        progress(Step("Testing the traits"))
        rationale, whole = rationale_of(models[MODEL], split.held_out), split.whole
        embed = TextVectors(cards[MODEL].encoder, cache)
        trait_p = trait_p_values(whole, embed(whole.items["text"].tolist()))
    return Trial(cards, held_out, Habits.of(split.learnt), rivals, seen, rationale, trait_p)
