"""From training and validation items to a trained model. Held-out items never come here."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dissensus.dataset import Dataset
from dissensus.models import team, training
from dissensus.models.card import Card, member_folder
from dissensus.models.device import choose_device, out_of_memory_as_advice
from dissensus.models.encoder_choice import EncoderId
from dissensus.models.features import FrozenFeatures
from dissensus.models.lesson import Lesson
from dissensus.models.model import Model
from dissensus.models.progress import Progress, Step, silently
from dissensus.models.settings import Settings
from dissensus.models.thresholds import fit_thresholds, thinned


def fit_model(
    train: Dataset,
    validation: Dataset,
    settings: Settings,
    folder: Path,
    *,
    cache: Path | None = None,
    encoder: EncoderId | None = None,
    progress: Progress = silently,
) -> Model:
    """Train a model, whose weights go in a folder. Fine-tuning resumes from what it finds there.

    The validation items choose the penalty, the epoch and the thresholds. An `encoder` that has
    been identified already stands in for the one that the settings name.
    """
    card = fit_weights(
        train, validation, settings, folder, cache=cache, encoder=encoder, progress=progress
    )
    model = Model(card, folder, cache, settings.device)
    if settings.fine_tune:
        progress(Step("Choosing thresholds"))
        some = thinned(validation, card.panel)
        thresholds = fit_thresholds(model.probabilities(some.items), card.panel, some)
        model.card = replace(card, thresholds=thresholds)
    return model


@out_of_memory_as_advice()
def fit_weights(
    train: Dataset,
    validation: Dataset,
    settings: Settings,
    folder: Path,
    *,
    cache: Path | None,
    progress: Progress,
    encoder: EncoderId | None = None,
    members: Sequence[int] | None = None,
) -> Card:
    """Solve the head on the frozen encoder. Then fine-tune both, or add the validation labels.

    With `members`, only those of an ensemble are fine-tuned, and a later call finds them done.
    """
    progress(Step("Preparing"))
    lesson, device = Lesson.of(train, validation, settings, encoder), choose_device(settings.device)
    frozen, parts = FrozenFeatures(lesson.encoder, device, cache), (train, validation)
    features = [frozen.of_posts(part.items, lesson.reading, progress) for part in parts]
    del frozen
    network = lesson.new_network(features[0])
    learn = training.batches_of(network.standardised(features[0]), lesson.training.targets)
    check = training.batches_of(network.standardised(features[1]), lesson.validation.targets)
    curve, strength = training.train(network, learn, check, settings, progress)
    some = thinned(validation, lesson.panel)
    chances = network.probabilities(
        features[1][validation.items.index.get_indexer(some.items.index)]
    )
    card = Card(
        settings=settings,
        scale=train.scale,
        panel=lesson.panel,
        encoder=lesson.encoder,
        thresholds=fit_thresholds(chances, lesson.panel, some),
        features=features[0].shape[1],
        reading=lesson.reading,
        traits=lesson.traits,
        device=device.type,
        processes=team.size() if settings.fine_tune else 1,
        curve=curve,
    )
    if settings.fine_tune:
        from dissensus.models.tuning.members import tune_members  # Accelerate is slow to import

        tuned = tune_members(lesson, network, strength, folder, progress, members)
        return replace(card, tuned=tuned)
    training.solve(network, learn + check, strength)
    network.save(member_folder(folder, 0))
    return card
