"""Fine-tuning a model's encoders: one for all voters, or one after another for an ensemble."""

import json
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import torch

from dissensus.disk import flush
from dissensus.models import team
from dissensus.models.card import FINISHED, RESUME, Tuned, member_folder
from dissensus.models.encoder import Encoder
from dissensus.models.encoder_choice import identify
from dissensus.models.lesson import Lesson
from dissensus.models.network import Network
from dissensus.models.progress import FINE_TUNING, Epoch, Progress, Step
from dissensus.models.tuning.loop import fine_tune
from dissensus.models.tuning.student import Student


def tune_members(
    lesson: Lesson,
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
    settings = lesson.settings
    accelerator = team.join(settings.device)
    voters = {n: voter for n, voter in enumerate(lesson.members) if only is None or n in only}
    shares = {number: lesson.training.of_voter(voter) for number, voter in voters.items()}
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
            student = Student(Encoder(lesson.encoder), deepcopy(start), lesson.reading)
            curve = []
            if posts[number]:
                curve = fine_tune(
                    student.to(accelerator.device),
                    shares[number],
                    lesson.validation.of_voter(voter),
                    settings,
                    strength=strength,
                    accelerator=accelerator,
                    resume_file=own / RESUME,
                    report=partial(report, number),
                )
            if accelerator.is_main_process:
                _store(student, curve, own)
            del student
            accelerator.free_memory()
        accelerator.wait_for_everyone()
        tuned.append(Tuned.from_json(json.loads((own / FINISHED).read_text())))
    accelerator.wait_for_everyone()
    return tuned


def _store(student: Student, curve: list[Epoch], folder: Path) -> None:
    student.network.save(folder)
    student.encoder.save(folder / "encoder")
    draft = folder / "tuned.tmp"
    draft.write_text(json.dumps(asdict(Tuned(identify(str(folder / "encoder")).revision, curve))))
    flush(folder)
    draft.replace(folder / FINISHED)
    (folder / RESUME).unlink(missing_ok=True)
