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
from dissensus.data.files import BLANK, flush, seal, verified
from dissensus.models import process_group
from dissensus.models.card import FINISHED, RESUME, InputFormat, Tuned, member_folder
from dissensus.models.encoders import identify
from dissensus.models.neural.encoder import Encoder
from dissensus.models.neural.features import post_features
from dissensus.models.neural.network import Network
from dissensus.models.neural.plan import TrainingPlan
from dissensus.models.neural.solver import has_stalled
from dissensus.models.progress import FINE_TUNING, Epoch, Progress, Step, best_epoch
from dissensus.models.settings import Settings
from dissensus.models.voters import Examples

BATCHES_A_POOL = 20
WARM_UP = 0.1


class FineTunedModule(nn.Module):
    """Reads a batch of posts once, whatever the number of voters."""

    def __init__(self, encoder: Encoder, network: Network, input_format: InputFormat) -> None:
        super().__init__()
        self.encoder = encoder
        self.network = network
        self.input_format = input_format

    def forward(
        self, examples: Examples, items: np.ndarray, strength: float = 0.0
    ) -> tuple[Tensor, Tensor]:
        """The loss to minimise on these items, and their summed cross-entropy with its count."""
        targets, network = examples.targets, self.network
        starts, ends = (np.searchsorted(targets.item, items, side) for side in ("left", "right"))
        rows = np.concatenate(list(map(np.arange, starts, ends)))
        features = post_features(examples.posts.iloc[items], self.input_format, self.encoder)
        place = np.repeat(np.arange(len(items)), ends - starts)
        item, voter, label = (
            torch.as_tensor(column, device=features.device)
            for column in (place, targets.voter[rows], targets.label[rows])
        )
        with torch.autocast(features.device.type, enabled=False):  # the head is cheap in full
            features = network.standardised(features)
            logits = network.head.observed(features, item, voter)
            loss = (network.loss(logits, label) + network.head.cost(features, item)) / len(label)
            loss = loss + network.head.penalty(strength) / len(targets.item)
            plain = network.loss.cross_entropy(logits, label)
        return loss, torch.stack([plain, plain.new_tensor(len(label))])


def batches_by_length(examples: Examples, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The labelled items in a random order, with those of like length together to pad less."""
    posts = examples.posts.filter(["text", "context"]).fillna("")
    length = sum(column.str.len().to_numpy() for _, column in posts.items())
    items, batches = rng.permutation(np.unique(examples.targets.item)), []
    for start in range(0, len(items), size * BATCHES_A_POOL):
        pool = items[start : start + size * BATCHES_A_POOL]
        pool = pool[np.argsort(np.asarray(length)[pool], kind="stable")]
        batches += np.split(pool, range(size, len(pool), size))
    return [batches[place] for place in rng.permutation(len(batches))]


def new_optimiser(module: FineTunedModule, learning_rate: float) -> torch.optim.Optimizer:
    """Adam, as one fused operation where the device has that."""
    fused = module.network.mean.device.type != "mps"
    return torch.optim.Adam(module.parameters(), learning_rate, fused=fused)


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
        draft.replace(self.path)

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
    training: Examples,
    validation: Examples,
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
    epochs = settings.most_epochs
    rank, processes = accelerator.process_index, accelerator.num_processes
    saved = Checkpoint(resume_file, module, new_optimiser(module, settings.learning_rate))
    saved.restore()
    prepared, optimiser = accelerator.prepare(module, saved.optimiser)
    while len(saved.curve) < epochs and not has_stalled(saved.curve, settings.patience):
        epoch = len(saved.curve)
        rng = np.random.default_rng([settings.seed, epoch])
        batches = batches_by_length(training, settings.batch_size, rng)
        torch.manual_seed(int(rng.integers(2**31)) + rank)
        steps = math.ceil(len(batches) / processes)
        total = torch.zeros(2, device=accelerator.device)
        prepared.train()
        for step in range(steps):
            done = (epoch + (step + 0.5) / steps) / epochs
            report(done, saved.curve)
            ramp = min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            for group in optimiser.param_groups:
                group["lr"] = settings.learning_rate * ramp
            # Wraps round, since every process takes every step.
            items = batches[(step * processes + rank) % len(batches)]
            loss, plain = prepared(training, items, strength)
            accelerator.backward(loss)
            accelerator.clip_grad_norm_(prepared.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            total += plain
        train_loss = _mean(total, accelerator)
        if not math.isfinite(train_loss):
            raise DissensusError("The loss became infinite. Lower the learning rate.")
        saved.curve.append(Epoch(train_loss, _validate(module, validation, settings, accelerator)))
        if best_epoch(saved.curve) == epoch:
            saved.best = _copy(module.state_dict())
        if accelerator.is_main_process:
            saved.save()
    module.load_state_dict(saved.best)
    return saved.curve


@torch.no_grad()
def _validate(
    module: FineTunedModule, validation: Examples, settings: Settings, accelerator: Accelerator
) -> float | None:
    batches = batches_by_length(validation, settings.batch_size, np.random.default_rng(0))
    total = torch.zeros(2, device=accelerator.device)
    for items in batches[accelerator.process_index :: accelerator.num_processes]:
        total += module.eval()(validation, items)[1]
    return _mean(total, accelerator) if batches else None


def _mean(total: torch.Tensor, accelerator: Accelerator) -> float:
    loss, labels = accelerator.reduce(total, "sum")
    return float(loss / labels)


def tune_members(
    plan: TrainingPlan,
    start: Network,
    strength: float,
    folder: Path,
    progress: Progress,
    only: Sequence[int] | None = None,
) -> list[Tuned]:
    """Fine-tune each member that the folder doesn't hold yet, with only that one in memory.

    Each starts from the head that was solved on the frozen encoder, under the same penalty: an
    untrained head would spoil the encoder before it had learnt anything (Kumar et al. 2022).
    """
    settings = plan.settings
    accelerator = process_group.join(settings.device)
    voters = {n: voter for n, voter in enumerate(plan.members) if only is None or n in only}
    shares = {number: plan.training.of_voter(voter) for number, voter in voters.items()}
    posts = {n: len(np.unique(shares[n].targets.item)) * settings.most_epochs for n in voters}

    def report(number: int, done: float, curve: Sequence[Epoch]) -> None:
        read = sum(posts[n] for n in posts if n < number) + round(done * posts[number])
        progress(Step(FINE_TUNING, read, sum(posts.values()), tuple(curve)))

    tuned = []
    for number, voter in voters.items():
        own = member_folder(folder, number)
        finished = (own / FINISHED).exists()
        accelerator.wait_for_everyone()
        if not finished:
            torch.manual_seed(settings.seed)  # for any layer that the encoder's files lack
            module = FineTunedModule(Encoder(plan.encoder), deepcopy(start), plan.input_format)
            curve = []
            if posts[number]:
                curve = fine_tune(
                    module.to(accelerator.device),
                    shares[number],
                    plan.validation.of_voter(voter),
                    settings,
                    strength=strength,
                    accelerator=accelerator,
                    resume_file=own / RESUME,
                    report=partial(report, number),
                )
            if accelerator.is_main_process:
                _store(module, curve, own)
            del module
            accelerator.free_memory()
        accelerator.wait_for_everyone()
        stored = json.loads((own / FINISHED).read_text())
        tuned.append(Tuned(stored["revision"], [Epoch(*epoch) for epoch in stored["curve"]]))
    accelerator.wait_for_everyone()
    return tuned


def _store(module: FineTunedModule, curve: list[Epoch], folder: Path) -> None:
    module.network.save(folder)
    module.encoder.save(folder / "encoder")
    draft = folder / "tuned.tmp"
    draft.write_text(json.dumps(asdict(Tuned(identify(str(folder / "encoder")).revision, curve))))
    flush(folder)
    draft.replace(folder / FINISHED)
    (folder / RESUME).unlink(missing_ok=True)
