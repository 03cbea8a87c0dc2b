"""How long training will take, from timing a little of each stage on this machine."""

import math
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
import torch

from dissensus.data import Dataset
from dissensus.models import process_group
from dissensus.models.neural import solver
from dissensus.models.neural.architecture import architecture_of
from dissensus.models.neural.devices import choose_device, out_of_memory_as_advice
from dissensus.models.neural.encoder import MOST_TOKENS_WITH_ACTIVATIONS, Passage
from dissensus.models.neural.features import FrozenFeatures, passages_of
from dissensus.models.neural.fine_tuning import FineTunedModule, new_optimiser, update_weights
from dissensus.models.neural.model import PASSES_THROUGH_ENCODER
from dissensus.models.neural.network import Network
from dissensus.models.neural.plan import TrainingPlan
from dissensus.models.neural.tuning_batches import TokenizedExamples, batches_by_length
from dissensus.models.neural.windows import Window
from dissensus.models.progress import Estimate
from dissensus.models.training import Training
from dissensus.models.voters import Examples, Targets

STARTING_SECONDS = 8  # a new process, which imports torch and scores at the end
USUAL_SOLVES = 10
USUAL_PASSES = 5  # learning a `Reduction` takes as long as so many passes of the posts through it
SAMPLE, MOST_POSTS_TIMED = 200, 5000
PROBE_SECONDS = 4


@out_of_memory_as_advice()
def estimate(training: Training, held_out: Dataset, fits: int = 1) -> Estimate:
    """The cost of so many fits like this one. It takes some seconds, and loads the encoder."""
    train, validation, settings = training.train, training.validation, training.settings
    began, device = time.perf_counter(), choose_device(settings.device)
    plan = architecture_of(settings).plan(training)
    per_fit = time.perf_counter() - began
    frozen = FrozenFeatures(plan.encoder, device, training.cache)
    passages = [
        set(passages_of(part.items, plan.input_format)) for part in (train, validation, held_out)
    ]
    every = sorted(set.union(*passages))
    per_passage = _seconds_to_encode(frozen, every)
    encoding = per_passage * (len(every) - len(frozen.cache.get(each.key for each in every)))

    width = frozen.of_posts(train.items.head(1), plan.input_format).shape[1]
    features = torch.rand(min(len(train.items), SAMPLE), width, device=device)
    network = plan.new_network(features)
    per_fit += _seconds_to_solve(network, plan, features)

    megabytes = 0.0
    if settings.fine_tune:
        module = FineTunedModule(frozen.encoder, network)
        posts = sum(len(np.unique(plan.training.of_voter(v).targets.item)) for v in plan.members)
        validating = per_passage * len(passages[1]) / len(train.items)
        learning = _seconds_to_learn(module, plan, features[0])
        per_fit += settings.most_epochs * posts * (learning + validating)
        per_fit += per_passage * len(plan.members) * (len(passages[1]) + len(passages[2]))
        per_fit += per_passage * PASSES_THROUGH_ENCODER * len(passages[2])
        size = sum(parameter.nbytes for parameter in module.parameters()) / 1e6
        megabytes = size * (fits * len(plan.members) + 8)  # two resume files, of four sizes each
    seconds = STARTING_SECONDS + encoding + fits * per_fit
    return Estimate(seconds, megabytes, device.type, settings.fine_tune)


def _seconds_to_encode(frozen: FrozenFeatures, passages: list[Passage]) -> float:
    sample = pd.Series(passages).sample(min(SAMPLE, len(passages)), random_state=0).tolist()
    list(frozen.encoder.embed([Passage("The first call is slow.")]))
    tokens = [_tokens(windows) for windows in frozen.encoder.tokenize(sample)]
    began, read = time.perf_counter(), 0
    for places, _ in frozen.encoder.embed(sample):
        read += sum(tokens[place] for place in places)
        if time.perf_counter() - began > PROBE_SECONDS / 2:
            break
    return (time.perf_counter() - began) / read * float(np.mean(tokens))


def _seconds_to_solve(network: Network, plan: TrainingPlan, features: torch.Tensor) -> float:
    """For the head on the frozen encoder and the baseline's, given a few posts' features."""
    targets, posts = plan.training.targets, len(plan.learnt.posts)
    with torch.no_grad():
        reading = _seconds(lambda: network.standardised(features)) / len(features)
        width = network.standardised(features).shape[1]
    inputs = torch.randn(min(posts, MOST_POSTS_TIMED), width, device=features.device)
    batch = solver.batches_of(
        inputs, targets._replace(item=targets.item.clip(max=len(inputs) - 1))
    )[0]
    per_label = _seconds(lambda: solver.loss_of(network, batch).backward()) / len(batch.label)
    per_post = _seconds(lambda: features @ features[:4].T) / len(features)  # the baseline's
    per_step = per_label * len(targets.label) + per_post * posts
    return USUAL_PASSES * reading * posts + USUAL_SOLVES * solver.ITERATIONS * per_step


def _seconds_to_learn(module: FineTunedModule, plan: TrainingPlan, features: torch.Tensor) -> float:
    """For one post, given any post's features. Batches differ, so time is counted by the token."""
    posts, targets, settings = plan.training.posts, plan.training.targets, plan.settings
    batches = batches_by_length(plan.training, settings.batch_size, np.random.default_rng(0))[:40]
    sampled = np.isin(targets.item, np.concatenate(batches))
    sample = Examples(posts, Targets(*(column[sampled] for column in targets)))
    accelerator = process_group.join(settings.device)
    prepared, optimiser = accelerator.prepare(module.train(), new_optimiser(module, 0.0))
    frozen = features.expand(len(posts), -1)
    data = TokenizedExamples(sample, frozen, module.encoder, plan.input_format)
    tokens = {item: sum(map(_tokens, passages)) for item, passages in data.windows.items()}
    sizes = np.array([sum(tokens[item] for item in items) for items in batches])
    typical = batches[np.argmin(np.abs(sizes - sizes.mean()))]
    # A whole batch of very long posts would take minutes.
    so_far = np.cumsum([tokens[item] for item in typical])
    typical = typical[: np.searchsorted(so_far, MOST_TOKENS_WITH_ACTIVATIONS) + 1]
    batch = data.batch(typical)
    per_step = _seconds(lambda: update_weights(prepared(data, batch)[0], optimiser, accelerator))
    accelerator.free_memory()
    return float(per_step / so_far[len(typical) - 1] * sizes.sum() / len(tokens))


def _tokens(windows: list[Window]) -> int:
    return sum(window.shape[1] for window in windows)


def _seconds(work: Callable[[], object]) -> float:
    """The quickest of a few tries, after one to warm up."""
    work()
    began, best = time.perf_counter(), math.inf
    for _ in range(3):
        start = time.perf_counter()
        work()
        if torch.accelerator.is_available():
            torch.accelerator.synchronize()
        best = min(best, time.perf_counter() - start)
        if time.perf_counter() - began > PROBE_SECONDS:
            break
    return best
