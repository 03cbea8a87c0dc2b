"""A text classifier from Hugging Face or a folder, and how its outputs match a scale's labels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dissensus.data import DissensusError, Scale
from dissensus.data.files import read_json
from dissensus.data.judge import SCORE, AnswerKind
from dissensus.data.wording import quoted
from dissensus.importing.values import known_spelling, spelling_key
from dissensus.models.encoders import EncoderId, check_files, identify


@dataclass(frozen=True)
class Classifier:
    """A pinned classifier.

    Attributes:
        labels: for each of its outputs, the scale's label that it stands for, or None. If they
            stand for only one label between them, it gives a score.
    """

    model: EncoderId
    labels: list[str | None]

    @classmethod
    def of(cls, name: str, scale: Scale, given: Mapping[str, str]) -> "Classifier":
        """Match a classifier's outputs to the labels: as `given`, or else by their spelling."""
        model, outputs = outputs_of(name)
        same = {spelling_key(label): label for label in scale.labels}
        meaning = {output: same.get(spelling_key(output)) for output in outputs}
        if len(outputs) == 1:
            meaning[outputs[0]] = scale.labels[-1]
        for theirs, ours in given.items():
            output = known_spelling(theirs, outputs, "output")
            meaning[output] = known_spelling(ours, scale.labels, "label")
        classifier = cls(model, [meaning[output] for output in outputs])
        unmatched = [output for output in outputs if meaning[output] is None]
        gives_score = classifier.kind == "scores" and scale.kind != "nominal"
        if unmatched == outputs or (unmatched and not gives_score):
            raise DissensusError(
                f'"{name}" answers {quoted(unmatched, last="or")}, where the labels are '
                f"{quoted(scale.labels)}. Say which label each answer means (--map THEIRS=OURS)."
            )
        if classifier.kind == "scores" and not gives_score:
            raise DissensusError(f'"{name}" gives one score, and these labels have no order.')
        return classifier

    @property
    def kind(self) -> AnswerKind:
        """What it answers with."""
        return "scores" if len(set(self.labels) - {None}) == 1 else "probabilities"

    def columns(self, scale: Scale) -> list[str]:
        """The headings of its `answers`."""
        return [SCORE] if self.kind == "scores" else list(scale.labels)

    def answers(self, outputs: np.ndarray, scale: Scale) -> np.ndarray:
        """From posts × outputs to a judge's answers. A score rises along the scale."""
        by_label = outputs @ np.equal.outer(np.array(self.labels, object), scale.labels)
        if self.kind == "probabilities":
            return by_label / by_label.sum(axis=1, keepdims=True)
        score = by_label.sum(axis=1, keepdims=True)
        return 1 - score if scale.labels[0] in self.labels else score


def outputs_of(name: str) -> tuple[EncoderId, list[str]]:
    """A classifier as it is pinned, and the names of its outputs. This reads only its settings."""
    try:
        model = identify(name)
        config = read_json(check_files(model, offline=False) / "config.json")
    except Exception as error:  # the hub's errors share no base class
        if isinstance(error, DissensusError) and not error.__cause__:
            raise
        raise DissensusError(
            f'Can\'t load the classifier "{name}". Give the name of a model on huggingface.co, '
            "which needs the network the first time, or a folder that holds one."
        ) from error
    if not any("SequenceClassification" in kind for kind in config.get("architectures") or ()):
        raise DissensusError(
            f'"{name}" isn\'t a text classifier. To audit another kind of model, run it yourself '
            "and bring its answers as a file."
        )
    names = config.get("id2label") or {n: f"LABEL_{n}" for n in range(config.get("num_labels", 2))}
    return model, [str(names[number]) for number in sorted(names, key=int)]
