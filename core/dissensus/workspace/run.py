"""A run: one model trained on one dataset, from its first second in the queue."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dissensus.data import Dataset, DissensusError
from dissensus.data.files import read_record
from dissensus.data.wording import quoted
from dissensus.evaluation.comparison import Comparison, Results, compare_results
from dissensus.evaluation.fit import BASELINE, MODEL
from dissensus.evaluation.fitness import Fitness, measure_fitness
from dissensus.evaluation.held_out import HeldOut, predict_held_out
from dissensus.evaluation.metrics import Scores
from dissensus.evaluation.other_data import on_scale, unseen_part, with_new_annotators
from dissensus.evaluation.rationales import Rationales
from dissensus.evaluation.splits import post_keys
from dissensus.evaluation.uncertainty import Uncertainties, compare_uncertainties
from dissensus.importing.posts import Headings
from dissensus.importing.readers.streams import ROWS_A_PIECE
from dissensus.jobs.ray.address import prepare_for
from dissensus.models.baselines import AnnotatorPrior
from dissensus.models.card import Card
from dissensus.models.catalog import DEFAULT_MODEL, MODELS
from dissensus.models.cut_posts import CutPosts
from dissensus.models.embeddings import TextVectors
from dissensus.models.encoders import EncoderId
from dissensus.models.predictor import Predictor
from dissensus.models.progress import Progress, silently
from dissensus.models.training import StoredModel
from dissensus.review.explanations import Highlights, highlight
from dissensus.review.guarantee import PolicyChoice, choose_policy
from dissensus.review.policy import Policy
from dissensus.review.routing import Routing
from dissensus.review.scoring import Aim, column_warnings, posts_of, score_posts
from dissensus.workspace.fit_files import FitFiles
from dissensus.workspace.home import Home, folder_name
from dissensus.workspace.permissions import authorise
from dissensus.workspace.run_spec import SPEC, Spec
from dissensus.workspace.status import Job, Status

FITS, ENCODER = "fits", "encoder"


class Run:
    """A stored run. Get one from `Workspace.runs`.

    Of several fits, the first predicts new posts. A held-out post is judged by the fold that held
    it out.

    Methods that take `progress` call it with each `Step` of the work.

    Attributes:
        name: as it was started.
        spec: what it was asked to do: its `settings`, `splitting` and `view`, among others.
    """

    roles: tuple[str, ...] = (MODEL, BASELINE)  # of the models in each fit

    def __init__(self, folder: Path, home: Home) -> None:
        self.spec = read_record(folder / SPEC, Spec)
        self.name = self.spec.name
        self.folder = folder
        self.id = folder_name(f"{self.name} {self.spec.created}")  # names can be used again
        self._home = home
        self._job = Job(folder)
        self._models: dict[int, Predictor] = {}

    def __repr__(self) -> str:
        return f"<Run {self.name!r}: {self.spec.settings.model} on {self.spec.dataset!r}>"

    def status(self) -> Status:
        """Whether it is queued, running, done, failed or cancelled, and how far it has got."""
        return self._job.status()

    def wait(self, progress: Progress = silently) -> "Run":
        """Block until training ends, and raise its error if it didn't end well."""
        self._job.wait(progress)
        self.fits()
        return self

    def cancel(self) -> None:
        """Stop training. `Workspace.runs.resume` goes on from the last whole epoch."""
        authorise(self._home, "cancel")
        self._job.cancel()

    def card(self) -> Card:
        """The scale, voters, thresholds and encoder of the model that predicts new posts."""
        return self.fits()[0].card()

    def cards(self) -> list[Card]:
        """The same for every fit."""
        return [fit.card() for fit in self.fits()]

    def held_out(self) -> HeldOut:
        """The items that it was tested on, with its predictions; under k-fold, every item."""
        return self.results().held_out

    def evaluate(
        self,
        on: Dataset | None = None,
        *,
        labels: Mapping[str, str] | None = None,
        new_annotators: bool = False,
        progress: Progress = silently,
    ) -> Scores:
        """Scores on its held-out items, or on the posts of another dataset that it hasn't seen.

        F1, precision and recall are of `predict(aim="f1")`. `fitness` judges the default aim.

        Args:
            on: the other dataset, which may have only aggregated labels.
            labels: for labels of that dataset, the run's label that each stands for.
            new_annotators: its annotators are other people, even where their ids are the run's.
        """
        if on is None:
            return self.results().scores
        return self.results_on(on, labels, new_annotators, progress).scores

    def fitness(
        self,
        on: Dataset | None = None,
        *,
        flagged: Collection[str] | None = None,
        labels: Mapping[str, str] | None = None,
        new_annotators: bool = False,
        progress: Progress = silently,
    ) -> Fitness:
        """What its default predictions find and get wrong on held-out posts, and what follows.

        Args:
            on, labels, new_annotators: as for `evaluate`.
            flagged: the labels that count as violations. By default the positive label, or the
                upper half of an ordinal scale; on a nominal scale, none.

        Returns:
            A frozen record. Its `use` is "acting alone", "ordering a queue", "suggesting labels",
            "nothing shown" or "too few". These fields each have a `count`, out `of` how many, its
            `share`, and a 95% interval from `low` to `high`:

            - `found`: the violations that it flags.
            - `wrong_flags`: its flags that aren't violations.
            - `others_flagged`: the other posts that it flags.
            - `in_top_fifth`: the violations among the fifth of the posts with the most harm.
            - `right`: the posts whose majority it predicts.
            - `guessing`: those that always guessing the `commonest` majority gets right.
            - `seldom_found`: without `flagged` labels, one for each label that it mostly misses.

            `posts` were held out, of which `undecided` have no majority. All this is of the first
            repeat; `by_repeat` has each repeat's share `found`, or without flagged labels `right`.
        """
        if on is None:
            return measure_fitness(self.results().repeats, flagged)
        results = self.results_on(on, labels, new_annotators, progress)
        return measure_fitness(results.repeats, flagged)

    def predict(
        self,
        posts: pd.DataFrame,
        *,
        text: str | None = None,
        context: str | None = None,
        annotator: str | None = None,
        aim: Aim = "error",
        policy: Policy | None = None,
        ray: str | None = None,
        progress: Progress = silently,
    ) -> pd.DataFrame:
        """Add `prediction`, `probability`, `uncertainty`, `doubt` and `unfamiliar` to some posts.

        Args:
            posts: a table of them. It warns if any is cut short, or lacks a context it needs.
            text, context, annotator: the columns to read; "" for none. By default, those that the
                dataset was imported with, else those with these very names.
            aim: decide for the least "error", or for the best "f1", which flags more.
            policy: also add each post's `harm`, and the `action` that this policy takes.
            ray: the `HOST:PORT` of a Ray cluster to spread the work over.
        """
        chosen = {"text": text, "context": context, "annotator": annotator}
        card, headings = self.card(), Headings(self.spec.headings, chosen)
        cut = self.cut_posts().add(posts_of(posts, headings))
        for warning in (*column_warnings(card, posts, headings), *cut.warnings()):
            warnings.warn(warning, stacklevel=2)
        pieces = [posts]
        if ray is not None and len(posts):
            pieces = [posts.iloc[n : n + ROWS_A_PIECE] for n in range(0, len(posts), ROWS_A_PIECE)]
        scored = self.predict_pieces(
            pieces, chosen=chosen, aim=aim, policy=policy, ray=ray, progress=progress
        )
        return pd.concat(list(scored))

    def predict_pieces(
        self,
        pieces: Iterable[pd.DataFrame],
        *,
        chosen: Mapping[str, str | None] | None = None,
        aim: Aim = "error",
        policy: Policy | None = None,
        ray: str | None = None,
        progress: Progress = silently,
    ) -> Iterator[pd.DataFrame]:
        """The same for a table that comes in pieces, and is never held whole."""
        thresholds = self.card().thresholds if aim == "f1" else None
        how: dict[str, Any] = {"thresholds": thresholds, "policy": policy, "progress": progress}
        how["headings"] = Headings(self.spec.headings, chosen or {})
        if ray is None:
            return (score_posts(self.model, piece, **how) for piece in pieces)
        if self.spec.judge:
            raise DissensusError("An outside judge runs on this machine only, not on Ray.")
        prepare_for(ray)
        from dissensus.jobs.ray.scoring import score_on_ray

        return score_on_ray(ray, self._stored(self.fits()[0]), pieces, **how)

    @property
    def reads_text(self) -> bool:
        """Whether it can predict posts that aren't in its dataset."""
        return True

    def check_columns(self, table: pd.DataFrame) -> None:
        """Refuse a table of new posts that lacks something besides their texts."""

    def cut_posts(self) -> CutPosts:
        """A count of the posts that are longer than it reads, at zero."""
        return CutPosts(self.card(), self.encoder if self.reads_text else None)

    def choose_policy(
        self,
        *,
        max_missed: float | None = None,
        max_wrongful: float | None = None,
        budget: float | None = None,
        flagged: Collection[str] | None = None,
    ) -> PolicyChoice:
        """Thresholds that keep two ceilings with 95% confidence, on posts like its held-out ones.

        Args:
            max_missed: the share of the violations that may be allowed. By default 0.2 or, given a
                budget, as few as that makes possible.
            max_wrongful: the share of the removals that may be of fine posts; by default 0.1.
            budget: the share of the posts that people can review. Any to spare lowers the misses.
            flagged: the labels that count as violations, as for `fitness`.

        Returns:
            A frozen record with the `policy`, the share that it has `reviewed`, and whether the
            wishes are `feasible`. If they aren't, the policy keeps the ceilings and not the budget.
        """
        return choose_policy(self.held_out(), flagged, max_missed, max_wrongful, budget)

    def routing(self) -> Routing:
        """Its errors on the held-out items, and how many of them a review budget would catch."""
        return Routing.of(self.held_out(), self.results().baseline)

    def results(self) -> Results:
        """Its held-out predictions and its baselines'."""
        return self._results

    def results_on(
        self,
        dataset: Dataset,
        labels: Mapping[str, str] | None = None,
        new_annotators: bool = False,
        progress: Progress = silently,
    ) -> Results:
        """The same for another dataset, with the arguments of `evaluate`."""
        dataset = on_scale(dataset, self.card().scale, labels).with_ties(self.spec.ties)
        if new_annotators:
            known = {name for fit in self.fits() for name in fit.label_shares().own}
            dataset = with_new_annotators(dataset, known)
        model: list[HeldOut] = []
        majority: list[HeldOut] = []
        for fit in self.fits():
            unseen = unseen_part(dataset, fit.seen_texts())
            for role, tested in ((MODEL, model), (BASELINE, majority)):
                stored = self._stored(fit, role)
                thresholds = stored.card.thresholds
                tested.append(predict_held_out(stored.load(), unseen, thresholds, (), progress))
        return self._with_prior(model, majority)

    def uncertainties(self) -> Uncertainties:
        """Its uncertainty beside softmax, Monte Carlo dropout and a direct regressor."""
        folds = self.fits()[: self.results().folds]
        baselines = pd.concat([fit.uncertainty_baselines() for fit in folds])
        return compare_uncertainties(self.held_out(), baselines)

    def rationales(self) -> Rationales:
        """The traits that an `aware` model leans on, and which pass the permutation test."""
        if not MODELS[model := self.spec.settings.model].gives_rationales:
            self.fits()[0].dataset.require_annotators()
            raise DissensusError(
                f'Run "{self.name}" is {model}, which gives no rationales. Train aware, aware-hard '
                "or aware-soft."
            )
        fits = self.fits()  # the first keeps the traits' test, which is on the whole dataset
        return Rationales.of([fit.explained() for fit in fits], fits[0].trait_p())

    def highlight(self, text: str, context: str | None = None) -> Highlights:
        """How much each word of a post moves the prediction, and the disagreement."""
        return highlight(self.model, text, context)

    @property
    def model(self) -> Predictor:
        """The first fit's model, loaded once."""
        return self.model_for(None)

    def live_model(self) -> Predictor:
        """The same for a service, which must keep nothing of the posts that it scores."""
        return replace(self._stored(self.fits()[0]), live=True).load()

    def model_for(self, item: str | None) -> Predictor:
        """The model whose prediction for an item is in `held_out`; for any other, the first."""
        folds = self.results().model[: self.results().folds] if item else []
        number = next((n for n, fold in enumerate(folds) if item in fold.dataset.items.index), 0)
        return self._model_of(number)

    def models_for(self, posts: pd.DataFrame) -> list[tuple[Predictor, pd.DataFrame]]:
        """Held-out posts, divided among the folds: each goes to the first that didn't learn it."""
        folds = self.fits()[: self.spec.splitting.fits_a_repeat]
        if len(folds) == 1:
            return [(self.model, posts)]
        texts = post_keys(posts[["text"]])
        unseen = np.array([~texts.isin(fit.seen_texts()) for fit in folds])  # folds × posts
        fold = unseen.argmax(axis=0)
        return [(self._model_of(n), posts[fold == n]) for n in np.unique(fold).tolist()]

    @cached_property
    def text_vectors(self) -> TextVectors:
        """The encoder that it started from, for comparing texts."""
        return TextVectors(self.encoder, self._home.embeddings)

    @property
    def encoder(self) -> EncoderId:
        """The encoder that it and its baseline started from, wherever that is on this machine."""
        return self._as_on_this_machine(self.fits()[0].network(BASELINE).encoder)

    def fits(self) -> list[FitFiles]:
        """Its fits, once it is done."""
        self._job.require_done(f'Run "{self.name}"')
        return [FitFiles(self.folder / FITS / str(n)) for n in range(self.spec.splitting.fits)]

    @cached_property
    def _results(self) -> Results:
        fits = self.fits()
        model, majority = ([fit.held_out(role) for fit in fits] for role in (MODEL, BASELINE))
        return self._with_prior(model, majority)

    def _as_on_this_machine(self, encoder: EncoderId) -> EncoderId:
        brought = self.folder / ENCODER
        return replace(encoder, name=str(brought)) if brought.is_dir() else encoder

    def _model_of(self, fit: int) -> Predictor:
        if fit not in self._models:
            self._models[fit] = self._stored(self.fits()[fit]).load()
        return self._models[fit]

    def _stored(self, fit: FitFiles, role: str = MODEL) -> StoredModel:
        return fit.model(self._home.embeddings, self.encoder, role)

    def _with_prior(self, model: list[HeldOut], majority: list[HeldOut]) -> Results:
        prior = [
            predict_held_out(
                AnnotatorPrior(fit.label_shares(), own.dataset), own.dataset, unseen=own.unseen
            )
            for fit, own in zip(self.fits(), model, strict=True)
        ]
        folds, settings = self.spec.splitting.fits_a_repeat, self.spec.settings
        return Results(model, majority, prior, folds, settings)


def compare_runs(runs: Sequence[Run]) -> Comparison:
    """Runs beside the majority baseline and each annotator's most frequent label.

    Args:
        runs: finished ones, with the same data, filters, tie rule and splitting. With outside
            judges among them, only the items that all have a prediction for count.

    Example:
        >>> compare_runs([run]).scores.index[-2:].tolist()
        ['majority baseline', 'most frequent label']
    """
    if not runs:
        raise DissensusError("Name at least one run to compare.")
    first = next((run for run in runs if not run.spec.judge), runs[0])
    if others := [run.name for run in runs if not run.spec.is_tested_like(first.spec)]:
        raise DissensusError(
            f"{quoted(others)} and {quoted([first.name])} were tested on different items, so "
            "they can't be compared. Train them on one dataset, with the same filters and split."
        )
    return compare_results({run.name: run.results() for run in runs})


def comparable(run: Run, runs: Sequence[Run]) -> list[Run]:
    """The runs that can be set beside this one, itself included.

    A judge must have answered half of the posts, or it would leave too few to compare on.
    """
    alike = [each for each in runs if each.spec.is_tested_like(run.spec)]
    trained = [each for each in alike if not each.spec.judge]
    if run.spec.judge and trained:
        main = main_run(trained).spec
        alike = [each for each in alike if each.spec.is_tested_like(main)]

    def overlaps(other: Run) -> bool:
        if not (run.spec.judge or other.spec.judge):
            return True
        tested, judge = (run, other) if other.spec.judge else (other, run)
        items = tested.held_out().dataset.items.index
        return bool(items.isin(judge.held_out().dataset.items.index).mean() >= 0.5)

    return list(filter(overlaps, alike))


def main_run(runs: Sequence[Run], wanted: str | None = None) -> Run:
    """The run of this name; else the newest of the default model; else the newest."""
    return max(
        reversed(runs),
        key=lambda run: (run.name == wanted, run.spec.settings.model == DEFAULT_MODEL),
    )
