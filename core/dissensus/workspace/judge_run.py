"""An outside judge as a run: stored like one, with nothing trained."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dissensus.data import Dataset, DissensusError, Scale, files
from dissensus.data.judge import SCORE, Judge
from dissensus.evaluation.comparison import Results
from dissensus.evaluation.fit import MODEL, FitEvaluation
from dissensus.evaluation.judges import Judged, as_held_out
from dissensus.evaluation.rationales import Rationales
from dissensus.evaluation.uncertainty import Uncertainties
from dissensus.findings.audit import policy_finding
from dissensus.findings.record import Finding
from dissensus.importing.judges import new_answers
from dissensus.importing.judges.answers import label_meanings
from dissensus.models.baselines import LabelShares
from dissensus.models.card import Card
from dissensus.models.classifier import Classifier
from dissensus.models.encoders import EncoderId
from dissensus.models.judges import NO_TEXT, ColumnJudge, Conversion, JudgeModel
from dissensus.models.prediction import Thresholds
from dissensus.models.predictor import Predictor
from dissensus.models.progress import Progress, silently
from dissensus.models.settings import JUDGE, Settings
from dissensus.models.voters import Voters
from dissensus.review.policy import Policy, actions_by_answer
from dissensus.workspace.fit_files import FitFiles
from dissensus.workspace.home import Home
from dissensus.workspace.run import Run
from dissensus.workspace.run_spec import SPEC, Spec

ABOUT, ANSWERS, CONVERSION = "judge.json", "answers.parquet", "conversion.json"


class JudgeRun(Run):
    """A run whose predictions are an outside judge's. Its one fit holds every item it answered."""

    roles = (MODEL,)

    @cached_property
    def judge(self) -> Judge:
        """Its answers, to audit."""
        folder = self.fits()[0].folder / MODEL
        with files.reading(folder / ABOUT):
            about = files.read_json(folder / ABOUT)
            scale = Scale(**about.pop("scale"))
            answers = files.read_parquet(folder / ANSWERS).set_index("item")
            answers.columns = [SCORE] if about["kind"] == "scores" else list(scale.labels)
            return Judge(**about | {"name": self.name, "scale": scale, "answers": answers})

    @cached_property
    def conversion(self) -> Conversion:
        """How its answers become labels and chances, as learnt from all its items."""
        return files.read_record(self.fits()[0].folder / MODEL / CONVERSION, Conversion)

    def policy_in_its_terms(self, policy: Policy) -> Finding | None:
        """Which of its own answers a policy allows, reviews and removes."""
        actions = actions_by_answer(policy, self.conversion)
        return None if actions is None else policy_finding(actions, self.conversion.kind)

    @property
    def reads_text(self) -> bool:
        """Whether it is a classifier that was run here. Other judges' answers come with posts."""
        return bool(self.spec.judge and self.spec.judge.classifier)

    def check_columns(self, table: pd.DataFrame) -> None:
        """Refuse new posts that come without its answers, if it needs those."""
        if not self.reads_text:
            self._column_judge.columns_of(table)

    def live_model(self) -> Predictor:
        """Its model, which keeps nothing anyway."""
        return self.model

    @property
    def encoder(self) -> EncoderId:
        """The classifier, wherever that is on this machine."""
        return self._as_on_this_machine(self._classifier.model)

    def results_on(
        self,
        dataset: Dataset,
        labels: Mapping[str, str] | None = None,
        new_annotators: bool = False,
        progress: Progress = silently,
    ) -> Results:
        """Refused: a judge is audited on each dataset separately."""
        raise self._lacks("To test it on another dataset, open that one and audit it there.")

    def uncertainties(self) -> Uncertainties:
        """Refused: the other measures need a model's insides."""
        raise self._lacks("Its audit says whether its confidence follows people's disagreement.")

    def rationales(self) -> Rationales:
        """Refused: it knows no annotator."""
        raise self._lacks("It doesn't read annotators' traits. Its audit says whose side it takes.")

    @property
    def _classifier(self) -> Classifier:
        if not (self.spec.judge and self.spec.judge.classifier):
            raise self._lacks(NO_TEXT)
        return self.spec.judge.classifier

    def _lacks(self, remedy: str) -> DissensusError:
        return DissensusError(f'"{self.name}" is an outside judge. {remedy}')

    @cached_property
    def _results(self) -> Results:
        own = self.fits()[0].held_out().with_judge(self.judge, self.conversion)
        return self._with_prior([own], [])

    def _model_of(self, fit: int) -> Predictor:
        return self._model if self.reads_text else self._column_judge

    @cached_property
    def _column_judge(self) -> ColumnJudge:
        meanings = label_meanings(self.held_out().dataset, {})
        return ColumnJudge(
            self.conversion, partial(new_answers, self.judge, str(self.spec.judge_column), meanings)
        )

    @cached_property
    def _model(self) -> Predictor:
        classifier, encoder = self._classifier, self.encoder
        from dissensus.models.neural.classifying import LoadedClassifier  # needs torch

        conversion, loaded = self.conversion, LoadedClassifier(encoder)

        def answer(posts: pd.DataFrame) -> np.ndarray:
            return classifier.answers(loaded.outputs(posts["text"].tolist()), conversion.scale)

        return JudgeModel(conversion, answer)


def open_run(folder: Path, home: Home) -> Run:
    """The run in a folder, of whichever kind it is."""
    kind = JudgeRun if files.read_record(folder / SPEC, Spec).judge else Run
    return kind(folder, home)


def write_judge(folder: Path, judged: Judged) -> None:
    """Write a judge's one fit."""
    judge, dataset, even = judged.judge, judged.dataset, [1.0] * len(judged.dataset.scale)
    card = Card(Settings(model=JUDGE), dataset.scale, Voters.of_votes(), Thresholds(even, even))
    (folder / MODEL).mkdir(parents=True, exist_ok=True)
    FitFiles(folder).write(
        FitEvaluation(
            cards={MODEL: card},
            held_out={MODEL: as_held_out(judged)},
            label_shares=LabelShares.of(dataset),
            uncertainty_baselines=dataset.items[[]],
            seen_texts=set(),
            rationale=None,
            trait_p=None,
        )
    )
    about: dict[str, Any] = {field.name: getattr(judge, field.name) for field in fields(judge)}
    answers = about.pop("answers")
    answers = answers.set_axis([str(n) for n in range(answers.shape[1])], axis=1)
    files.write_json(folder / MODEL / ABOUT, about | {"scale": asdict(judge.scale)})
    files.write_parquet(folder / MODEL / ANSWERS, answers.rename_axis("item").reset_index())
    files.write_json(folder / MODEL / CONVERSION, asdict(judged.conversion))
