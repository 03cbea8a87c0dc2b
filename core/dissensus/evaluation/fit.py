"""One fit from start to end: the model, its baselines, and what they say of the held-out items."""

import shutil
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from dissensus.evaluation.held_out import HeldOut, predict_held_out
from dissensus.evaluation.rationales import trait_p_values
from dissensus.evaluation.splits import Split, post_keys
from dissensus.evaluation.uncertainty import uncertainty_baselines
from dissensus.models import familiarity
from dissensus.models.baselines import LabelShares, is_own_baseline, majority_settings
from dissensus.models.card import Card
from dissensus.models.embeddings import TextVectors
from dissensus.models.encoders import EncoderId
from dissensus.models.predictor import GivesRationales, Rationale
from dissensus.models.progress import Progress, Step, silently
from dissensus.models.settings import Settings
from dissensus.models.training import Training

MODEL, BASELINE = "model", "baseline"


@dataclass(frozen=True)
class FitEvaluation:
    """What training and testing one fit leaves to be stored.

    Attributes:
        cards, held_out: an entry for the `MODEL`, and one for its majority `BASELINE`.
        label_shares: what the annotator-prior baseline needs.
        seen_texts: the hashes of the texts that it learnt from.
        rationale, trait_p: only for a model that gives rationales; the second only if asked for.
    """

    cards: dict[str, Card]
    held_out: dict[str, HeldOut]
    label_shares: LabelShares
    uncertainty_baselines: pd.DataFrame
    seen_texts: set[str]
    rationale: Rationale | None
    trait_p: pd.Series | None


def fit_and_evaluate(
    split: Split,
    settings: Settings,
    folder: Path,
    *,
    test_traits: bool,
    cache: Path | None = None,
    encoder: EncoderId | None = None,
    progress: Progress = silently,
) -> FitEvaluation:
    """Train and test. Each model's files go in a subfolder."""

    def of_baseline(step: Step) -> None:
        progress(Step("Training the baseline", step.done, step.total))

    training = partial(Training, split.train, split.validation, cache=cache)
    model = training(settings, folder / MODEL, encoder=encoder, progress=progress).run()
    encoder = model.card.network.encoder if model.card.network else encoder
    baseline_settings = majority_settings(settings)
    if is_own_baseline(settings):
        unused = shutil.ignore_patterns(familiarity.RULE, familiarity.VECTORS)
        shutil.copytree(folder / MODEL, folder / BASELINE, ignore=unused, dirs_exist_ok=True)
        network = model.card.network and replace(model.card.network, marks_unfamiliar=False)
        baseline = replace(
            model, card=replace(model.card, settings=baseline_settings, network=network)
        )
    else:
        baseline = training(
            baseline_settings,
            folder / BASELINE,
            encoder=encoder,
            progress=of_baseline,
            marks_unfamiliar=False,
        ).run()

    cards = {MODEL: model.card, BASELINE: baseline.card}
    predictors = {MODEL: model.load(), BASELINE: baseline.load()}
    held_out = {
        role: predict_held_out(each, split.held_out, cards[role].thresholds, split.unseen, progress)
        for role, each in predictors.items()
    }
    measures = uncertainty_baselines(
        predictors[MODEL if settings.model == "majority" else BASELINE],
        split.learnt,
        split.held_out.items,
        through_encoder=settings.fine_tune,
        progress=progress,
    )
    rationale = trait_p = None
    if isinstance(predictor := predictors[MODEL], GivesRationales):
        rationale = predictor.rationale(split.held_out)
        if test_traits and baseline.card.network:
            progress(Step("Testing the traits"))
            whole, embed = split.whole, TextVectors(baseline.card.network.encoder, cache)
            trait_p = trait_p_values(whole, embed(whole.items["text"].tolist()))
    shares, seen = LabelShares.of(split.learnt), set(post_keys(split.learnt.items[["text"]]))
    return FitEvaluation(cards, held_out, shares, measures, seen, rationale, trait_p)
