"""Fine-tuning the encoder and the head together, the same on one CPU as on several GPUs."""

import json
import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from dissensus.data import DissensusError
from dissensus.data.files import BLANK, flush, retrying, seal, verified
from dissensus.models import process_group
from dissensus.models.card import FINISHED, RESUME, Tuned, member_folder
from dissensus.models.encoders import identify
from dissensus.models.neural.encoder import Encoder, copy_to
from dissensus.models.neural.network import Network
from dissensus.models.neural.plan import TrainingPlan
from dissensus.models.neural.solver import has_stalled
from dissensus.models.neural.tuning_batches import Batch, TokenizedExamples, batches_by_length
from dissensus.models.progress import FINE_TUNING, Epoch, Progress, Step, best_epoch
from dissensus.models.settings import Settings

WARM_UP = 0.1
LARGEST_GRADIENT = 1.0


class FineTunedModule(nn.Module):
    """Reads a batch of posts once, whatever the number of voters.

    Nothing here reads a value back from the device, so the host can queue a GPU's next work.
    """

    def __init__(self, encoder: Encoder, network: Network) -> None:
        super().__init__()
        self.encoder = encoder
        self.network = network

    def forward(
        self, data: TokenizedExamples, batch: Batch, strength: float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """The loss to minimise on a batch of these examples, and its summed cross-entropy."""
        device = data.frozen.device
        rows, targets = copy_to(device, batch.rows), copy_to(device, batch.targets)
        fresh = self.encoder(batch.tokens).view(len(rows), -1)
        features = torch.cat([fresh, data.frozen.index_select(0, rows)[:, fresh.shape[1] :]], dim=1)
        with torch.autocast(device.type, enabled=False):  # the head is cheap
            return self._losses(features, targets, strength, len(data.examples.targets.item))

    def _losses(
        self, features: Tensor, targets: Tensor, strength: float, labels_in_all: int
    ) -> tuple[Tensor, Tensor]:
        network, (item, voter, label) = self.network, targets
        features = network.standardised(features)
        logits = network.head.observed(features, item, voter)
        loss = (network.loss(logits, label) + network.head.cost(features, item)) / len(label)
        loss = loss + network.head.penalty(strength) / labels_in_all
        return loss, network.loss.cross_entropy(logits, label)


def new_optimiser(module: FineTunedModule, learning_rate: float) -> torch.optim.Optimizer:
    """Adam, as one fused operation where the device has that."""
    fused = module.encoder.device.type != "mps"
    return torch.optim.Adam(module.parameters(), learning_rate, fused=fused)


def update_weights(
    loss: Tensor, optimiser: torch.optim.Optimizer, accelerator: Accelerator
) -> None:
    """One step down the clipped gradient."""
    accelerator.backward(loss)
    accelerator.unscale_gradients()
    # The optimiser's list saves a walk through every module in every step.
    nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], LARGEST_GRADIENT)
    optimiser.step()
    optimiser.zero_grad()


@dataclass
class Checkpoint:
    """A model and its optimiser, with the epochs so far and the weights of the best."""

    path: Path
    model: nn.Module
    optimiser: torch.optim.Optimizer
    curve: list[Epoch] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)

    def save(self) -> None:
        """Replace the file, all at once."""
        parts = {"now": _copy(self.model.state_dict()), "best": self.best}
        parts |= {str(n): state for n, state in self.optimiser.state_dict()["state"].items()}
        tensors = {f"{p}/{name}": t.cpu() for p in parts for name, t in parts[p].items()}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        draft = self.path.with_suffix(".tmp")
        try:
            save_file(tensors, draft, BLANK | {"curve": json.dumps(self.curve)})
        except SafetensorError as error:
            draft.unlink(missing_ok=True)
            raise DissensusError(f"Can't write {self.path}: {error}") from error
        seal(draft)
        flush(draft)
        retrying(lambda: draft.replace(self.path))

    def restore(self) -> None:
        """Go on from the file. Without a readable one, training starts at the first epoch."""
        parts: dict[str, dict[str, Tensor]] = {}
        try:
            with safe_open(verified(self.path), "pt") as file:
                curve = [Epoch(*epoch) for epoch in json.loads(file.metadata()["curve"])]
                for key in file.keys():  # noqa: SIM118 (it isn't a dict)
                    part, name = key.split("/", 1)
                    parts.setdefault(part, {})[name] = file.get_tensor(key).clone()
        except (OSError, ValueError, SafetensorError):
            return
        self.curve, self.best = curve, parts.pop("best")
        self.model.load_state_dict(parts.pop("now"))
        state = {int(number): tensors for number, tensors in parts.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": state})


def _copy(state: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in state.items()}


def fine_tune(
    module: FineTunedModule,
    training: TokenizedExamples,
    validation: TokenizedExamples,
    settings: Settings,
    *,
    strength: float,
    accelerator: Accelerator,
    resume_file: Path,
    report: Callable[[float, Sequence[Epoch]], None],
) -> list[Epoch]:
    """Train until the validation loss stops falling, and keep the best epoch's weights.

    An epoch's randomness depends only on its number and the seed, so a resumed run ends as an
    unbroken one would. `report` is told the share of the epochs that is done.
    """
    epochs, size = settings.most_epochs, settings.batch_size
    rank, processes = accelerator.process_index, accelerator.num_processes
    saved = Checkpoint(resume_file, module, new_optimiser(module, settings.learning_rate))
    saved.restore()
    prepared, optimiser = accelerator.prepare(module, saved.optimiser)
    to_validate = batches_by_length(validation.examples, size, np.random.default_rng(0))
    validation_batches = [validation.batch(items) for items in to_validate[rank::processes]]
    while len(saved.curve) < epochs and not has_stalled(saved.curve, settings.patience):
        epoch = len(saved.curve)
        rng = np.random.default_rng([settings.seed, epoch])
        order = batches_by_length(training.examples, size, rng)
        torch.manual_seed(int(rng.integers(2**31)) + rank)
        steps = math.ceil(len(order) / processes)
        report((epoch + 0.5 / steps) / epochs, saved.curve)
        # Wraps round, since every process takes every step.
        batches = [training.batch(order[(n * processes + rank) % len(order)]) for n in range(steps)]
        total = torch.zeros((), device=accelerator.device)
        prepared.train()
        for step, batch in enumerate(batches):
            done = (epoch + (step + 0.5) / steps) / epochs
            ramp = min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            optimiser.param_groups[0]["lr"] = settings.learning_rate * ramp
            loss, cross_entropy = prepared(training, batch, strength)
            update_weights(loss, optimiser, accelerator)
            total += cross_entropy
            report(done, saved.curve)
        train_loss = _mean(total, batches, accelerator)
        if not math.isfinite(train_loss):
            raise DissensusError("The loss became infinite. Lower the learning rate.")
        validation_loss = None
        if to_validate:
            validation_loss = _validate(module, validation, validation_batches, accelerator)
        saved.curve.append(Epoch(train_loss, validation_loss))
        if best_epoch(saved.curve) == epoch:
            saved.best = _copy(module.state_dict())
        if accelerator.is_main_process:
            saved.save()
    module.load_state_dict(saved.best)
    return saved.curve


@torch.no_grad()
def _validate(
    module: FineTunedModule, data: TokenizedExamples, batches: list[Batch], accelerator: Accelerator
) -> float:
    module.eval()
    total = torch.zeros((), device=accelerator.device)
    for batch in batches:
        total += module(data, batch)[1]
    return _mean(total, batches, accelerator)


def _mean(total: Tensor, batches: list[Batch], accelerator: Accelerator) -> float:
    """The loss of a label over all processes, from this one's sum on its batches."""
    own_labels = total.new_tensor(sum(batch.targets.shape[1] for batch in batches))
    loss, labels = accelerator.reduce(torch.stack([total, own_labels]), "sum")
    return float(loss / labels)


def tune_members(
    plan: TrainingPlan,
    start: Network,
    strength: float,
    train_features: Tensor,
    validation_features: Tensor,
    folder: Path,
    progress: Progress,
    only: Sequence[int] | None = None,
) -> list[Tuned]:
    """Fine-tune each member that the folder doesn't hold yet, with only that one in memory.

    Each starts from the head that was solved on the frozen encoder, under the same penalty: an
    untrained head would spoil the encoder before it had learnt anything (Kumar et al. 2022).

    The features are the frozen ones, posts × features. Their first columns are the text's vector,
    then the context's if it is read apart. A step encodes those anew, and keeps the rest.
    """
    settings = plan.settings
    accelerator = process_group.join(settings.device)
    voters = {n: voter for n, voter in enumerate(plan.members) if only is None or n in only}
    examples = {number: plan.training.of_voter(voter) for number, voter in voters.items()}
    posts = {n: len(np.unique(examples[n].targets.item)) * settings.most_epochs for n in voters}

    def report(number: int, done: float, curve: Sequence[Epoch]) -> None:
        read = sum(posts[n] for n in posts if n < number) + round(done * posts[number])
        progress(Step(FINE_TUNING, read, sum(posts.values()), tuple(curve)))

    def tune(number: int, own: Path) -> None:
        torch.manual_seed(settings.seed)  # for any unused layer that the encoder's files lack
        encoder, curve = Encoder(plan.encoder), []
        module = FineTunedModule(encoder, deepcopy(start)).to(accelerator.device)
        if posts[number]:
            to_validate = plan.validation.of_voter(voters[number])
            curve = fine_tune(
                module,
                TokenizedExamples(examples[number], train_features, encoder, plan.input_format),
                TokenizedExamples(to_validate, validation_features, encoder, plan.input_format),
                settings,
                strength=strength,
                accelerator=accelerator,
                resume_file=own / RESUME,
                report=partial(report, number),
            )
        if accelerator.is_main_process:
            _store(module, curve, own)

    tuned = []
    for number in voters:
        own = member_folder(folder, number)
        finished = (own / FINISHED).exists()
        accelerator.wait_for_everyone()
        if not finished:
            tune(number, own)
            accelerator.free_memory()
        accelerator.wait_for_everyone()
        stored = json.loads((own / FINISHED).read_text(encoding="utf-8"))
        tuned.append(Tuned(stored["revision"], [Epoch(*epoch) for epoch in stored["curve"]]))
    accelerator.wait_for_everyone()
    return tuned


def _store(module: FineTunedModule, curve: list[Epoch], folder: Path) -> None:
    module.network.save(folder)
    module.encoder.save(folder / "encoder")
    draft = folder / "tuned.tmp"
    tuned = Tuned(identify(str(folder / "encoder")).revision, curve)
    draft.write_text(json.dumps(asdict(tuned)), encoding="utf-8")
    flush(folder)
    retrying(lambda: draft.replace(folder / FINISHED))
    (folder / RESUME).unlink(missing_ok=True)
