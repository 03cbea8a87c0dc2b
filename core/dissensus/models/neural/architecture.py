"""A kind of neural model: who its voters are, what its head is, and how the two are trained."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from torch import Tensor

from dissensus.data import Dataset
from dissensus.models import process_group
from dissensus.models.card import Card, NetworkCard, member_folder
from dissensus.models.long_posts import LongPosts
from dissensus.models.neural import solver
from dissensus.models.neural.devices import choose_device, out_of_memory_as_advice
from dissensus.models.neural.features import FrozenFeatures
from dissensus.models.neural.model import NeuralPredictor
from dissensus.models.neural.network import Head, Network
from dissensus.models.neural.plan import TrainingPlan
from dissensus.models.progress import Step
from dissensus.models.settings import Settings
from dissensus.models.thresholds import fit_thresholds, sample_for_thresholds
from dissensus.models.training import StoredModel, Training, kind_of
from dissensus.models.voters import Voters


@dataclass(frozen=True)
class Architecture:
    """A `Kind` that puts a head on a pretrained encoder.

    Attributes:
        voters: finds them, from the training labels alone.
        by_vote: whether its predicted majority is its voters' vote, as in the papers.
        predictor: the class that predicts, and so which optional abilities it has.
    """

    voters: Callable[[Dataset, Settings], Voters]
    head: type[Head]
    by_vote: bool = False
    predictor: type[NeuralPredictor] = NeuralPredictor

    def fit(self, training: Training) -> Card:
        """Train. Fine-tuning changes the probabilities, so its thresholds are chosen again."""
        card = self.fit_weights(training)
        if not training.settings.fine_tune:
            return self.with_limits(card, training)
        training.progress(Step("Choosing thresholds"))
        tuned = self.load(training.stored(card))
        validation = training.validation
        if len(tuned.about.tuned) == 1:
            targets = card.voters.targets(validation)
            batches = solver.batches_of(tuned.inputs(validation.items), targets)
            self.after_training(tuned.member(0).network, batches, card.voters, training)
        card = self.with_limits(card, training)
        tuned = self.load(training.stored(card))
        return replace(card, thresholds=training.card_for(tuned).thresholds)

    def with_limits(self, card: Card, training: Training) -> Card:
        """Learn which posts are long for a trained model, and which are unfamiliar."""
        assert card.network
        model = self.load(StoredModel(card, training.folder, training.cache, card.device))
        if marks := training.marks_unfamiliar:
            model.learn_familiarity(training).save(training.folder)
        long_posts = LongPosts.of(training.train, model.shares_as_written)
        about = replace(card.network, long_posts=long_posts, marks_unfamiliar=marks)
        return replace(card, network=about)

    def load(self, stored: StoredModel) -> NeuralPredictor:
        """The model, ready to predict."""
        return self.predictor(stored, self.head)

    def head_for(self, settings: Settings) -> type[Head]:
        """The head to train."""
        return self.head

    def plan(self, training: Training) -> TrainingPlan:
        """All that is settled before any weight is learnt."""
        voters = self.voters(training.train, training.settings)
        by_vote = self.by_vote and len(voters) - len(voters.left_out) > 1
        if by_vote:  # then every voter counts the same, as in the papers
            voters = replace(voters, by_vote=True, workloads=[])
        return TrainingPlan.of(training, voters, self.head_for(training.settings))

    @out_of_memory_as_advice()
    def fit_weights(self, training: Training, members: Sequence[int] | None = None) -> Card:
        """Solve the head on the frozen encoder. Then fine-tune both, or add the validation labels.

        With `members`, only those of an ensemble are fine-tuned, and a later call finds them done.
        """
        settings, validation, progress = training.settings, training.validation, training.progress
        progress(Step("Preparing"))
        plan, device = self.plan(training), choose_device(settings.device)
        features = FrozenFeatures(plan.encoder, device, training.cache).of_posts(
            plan.learnt.posts, plan.input_format, progress
        )
        sizes = [len(plan.training.posts), len(plan.validation.posts)]
        network = plan.new_network(features[: sizes[0]])
        progress(Step("Preparing"))
        inputs = network.learn_inputs(
            features.clone() if settings.fine_tune else features, plan.learnt
        )

        def batches(of: Tensor) -> list[list[solver.Batch]]:
            parts = zip(of.split(sizes), (plan.training, plan.validation), strict=True)
            return [solver.batches_of(part, examples.targets) for part, examples in parts]

        sample = sample_for_thresholds(validation, plan.voters)
        rows = sizes[0] + validation.items.index.get_indexer(sample.items.index)
        basis = solver.in_smaller_basis(network, inputs, len(plan.voters))
        with nullcontext(inputs) if settings.fine_tune else basis as rotated:  # too little to save
            learn, check = batches(rotated)
            curve, strength = solver.train(network, learn, check, settings, progress)
            thresholds = fit_thresholds(network.probabilities(rotated[rows]), plan.voters, sample)
            if not settings.fine_tune:
                solver.solve(network, learn + check, strength)

        tuned, processes = [], 1
        if settings.fine_tune:
            from dissensus.models.neural.fine_tuning import tune_members  # Accelerate is slow

            to_learn, to_check = features.split(sizes)
            tuned = tune_members(
                plan, network, strength, to_learn, to_check, training.folder, progress, members
            )
            processes = process_group.size()
        else:
            network.save(member_folder(training.folder, 0))
            learn, check = batches(inputs)
            self.after_training(network, learn + check, plan.voters, training)
        width, posts = features.shape[1], plan.learnt.distinct_posts
        about = NetworkCard(
            plan.encoder, width, plan.input_format, plan.traits, processes, curve, tuned, posts
        )
        about = replace(about, item_effect=self.has_item_effect(training))
        return Card(settings, training.train.scale, plan.voters, thresholds, device.type, about)

    def has_item_effect(self, training: Training) -> bool:
        """Whether the trained model will have an item effect."""
        return False

    def after_training(
        self, network: Network, batches: list[solver.Batch], voters: Voters, training: Training
    ) -> None:
        """Store whatever else the model learns from its trained network's predictions."""


def architecture_of(settings: Settings) -> Architecture:
    """The architecture of a model that the catalog marks as neural."""
    kind = kind_of(settings.model)
    assert isinstance(kind, Architecture)
    return kind
