"""From training and validation items to a trained model. Held-out items never come here."""

from pathlib import Path

import torch

from dissensus.dataset import Dataset
from dissensus.errors import DissensusError
from dissensus.models import spelling, training
from dissensus.models.card import Card, Reading
from dissensus.models.catalog import MODELS, kind_of
from dissensus.models.device import choose_device
from dissensus.models.encoder_choice import default_encoder, identify
from dissensus.models.features import FrozenFeatures
from dissensus.models.model import Model, shape_for
from dissensus.models.network import Network
from dissensus.models.profiles import TraitCoding
from dissensus.models.progress import Progress, Step, silently
from dissensus.models.settings import Settings
from dissensus.models.thresholds import fit_thresholds


def fit_model(
    train: Dataset,
    validation: Dataset,
    settings: Settings,
    *,
    cache: Path | None = None,
    progress: Progress = silently,
) -> Model:
    """Train a model. The validation items choose the penalty and the thresholds.

    The weights are then solved once more, with the validation labels added.
    """
    settings.check_against(train)
    entry = MODELS[settings.model]
    kind, device = kind_of(settings.model), choose_device(settings.device)
    panel = kind.panel(train, settings)
    parts = {"training": train, "validation": validation}
    targets = [panel.targets(part) for part in parts.values()]
    for name, labels in zip(parts, targets, strict=True):
        if not len(labels.item):
            raise DissensusError(
                f"The {name} items give {settings.model} nothing to learn from: they are all "
                "tied, or labelled only by annotators who have no training labels."
            )

    progress(Step("Finding the encoder"))
    encoder = identify(settings.encoder or default_encoder(train.items["text"]))
    frozen = FrozenFeatures(encoder, device, cache)
    with_context = "context" in train.items and bool(train.items["context"].notna().any())
    reading = Reading(context=with_context, spelling=entry.reads_spelling)
    traits = TraitCoding.of(train.annotators) if entry.reads_traits else TraitCoding()
    features = [
        torch.as_tensor(frozen.of_posts(part.items, reading, progress), device=device)
        for part in parts.values()
    ]

    torch.manual_seed(settings.seed)
    shape = shape_for(features[0].shape[1], panel, train.scale, traits)
    network = Network(kind.head(shape), shape.features).to(device)
    network.standardise_like(features[0], spelling.DIMENSIONS if reading.spelling else 0)
    network.head.meet(torch.as_tensor(traits.encode(train.annotators.reindex(panel.voters))))
    learn, check = map(training.batches_of, map(network.standardised, features), targets)
    history = training.train(
        network.head,
        learn,
        check,
        epochs=settings.epochs or training.EPOCHS,
        patience=settings.patience,
        progress=progress,
    )
    thresholds = fit_thresholds(network.probabilities(features[1]), panel, validation)
    training.solve(network.head, learn + check, training.strength_at(training.best_epoch(history)))

    card = Card(
        settings=settings,
        scale=train.scale,
        panel=panel,
        encoder=encoder,
        thresholds=thresholds,
        features=shape.features,
        reading=reading,
        traits=traits,
        device=device.type,
        train_loss=[epoch.train_loss for epoch in history],
        validation_loss=[epoch.validation_loss for epoch in history],
    )
    return Model(card, network, frozen)
