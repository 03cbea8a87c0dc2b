"""One fit from start to end: the model, its baselines, and what they say of the held-out items."""

import shutil
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from dissensus.evaluation.baselines import Habits, is_own_baseline, majority_settings
from dissensus.evaluation.held_out import HeldOut, predict_held_out
from dissensus.evaluation.rationales.permutation import trait_p_values
from dissensus.evaluation.splits import Split, post_keys
from dissensus.evaluation.uncertainty import rival_measures
from dissensus.models.card import Card
from dissensus.models.catalog import MODELS
from dissensus.models.encoder_choice import EncoderId
from dissensus.models.progress import Progress, Step, silently
from dissensus.models.rationale import Rationale, rationale_of
from dissensus.models.settings import Settings
from dissensus.models.vectors import TextVectors

MODEL, BASELINE = "model", "baseline"


@dataclass(frozen=True)
class Trial:
    """`cards` and `held_out` have an entry for the `MODEL` and for its majority `BASELINE`.

    Only a model that gives rationales has a `rationale`, and `trait_p` if that was asked for.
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
    test_traits: bool,
    cache: Path | None = None,
    encoder: EncoderId | None = None,
    progress: Progress = silently,
) -> Trial:
    """Train and test. Weights go in a subfolder for each model."""
    from dissensus.models.fitting import fit_model  # needs torch

    def of_baseline(step: Step) -> None:
        progress(Step("Training the baseline", step.done, step.total))

    fit = partial(fit_model, split.train, split.validation, cache=cache)
    model = fit(settings, folder / MODEL, encoder=encoder, progress=progress)
    plain, encoder = majority_settings(settings), model.card.encoder
    if is_own_baseline(settings):
        shutil.copytree(folder / MODEL, folder / BASELINE, dirs_exist_ok=True)
        baseline = copy(model)
        baseline.card = replace(model.card, settings=plain)
    else:
        baseline = fit(plain, folder / BASELINE, encoder=encoder, progress=of_baseline)
    models = {MODEL: model, BASELINE: baseline}
    held_out = {
        role: predict_held_out(each, split.held_out, progress, split.strangers)
        for role, each in models.items()
    }
    rivals = rival_measures(
        model if settings.model == "majority" else baseline,
        split.learnt,
        split.held_out.items,
        through_encoder=settings.fine_tune,
        progress=progress,
    )
    cards = {role: each.card for role, each in models.items()}
    seen = set(post_keys(split.learnt.items[["text"]]))
    rationale = trait_p = None
    if MODELS[settings.model].gives_rationales:
        rationale = rationale_of(model, split.held_out)
        if test_traits:
            progress(Step("Testing the traits"))
            whole, embed = split.whole, TextVectors(encoder, cache)
            trait_p = trait_p_values(whole, embed(whole.items["text"].tolist()))
    return Trial(cards, held_out, Habits.of(split.learnt), rivals, seen, rationale, trait_p)
