"""What the Bias page looks for, and its tabs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import pandas as pd
import streamlit as st

from dissensus.bias import lexicon, studies
from dissensus.bias.studies import Effect, stereotype_scores
from dissensus.bias.swap import Swaps, swap_test
from dissensus.bias.terms import (
    FEWEST_POSTS,
    TermErrors,
    TermRates,
    disagreement_contrasts,
    measure_terms,
    term_errors,
    term_table,
)
from dissensus.data import Dataset, DissensusError
from dissensus.data.dataset import ANONYMOUS
from dissensus.data.wording import quoted
from dissensus.figures.bars import interval_dots
from dissensus.figures.bias import MOST_DOTS, stereotype_map, term_rate_dots
from dissensus.findings import bias as findings
from dissensus.findings.record import paragraph
from dissensus.importing.side_tables import read_ratings
from dissensus.importing.source import Source
from dissensus.workspace.run import Run
from pages.widgets import cached, state, text, view
from pages.widgets.show import chart, choose_labels, percent, pick_row, table

Content = TypeVar("Content")
SHARES = {"label_rate": "Label rate", "disagreement": "Disagreement"}
_measure = cached.cached("Finding the terms")(measure_terms)
_annotator_study = cached.cached("Fitting the models")(studies.annotator_study)


def choose(dataset: Dataset) -> "Sections":
    """The uploads, folded away; and on a wider scale, the positive labels."""
    positive = None
    if not dataset.scale.positive:
        help = "Label rates and a model's errors need a yes or a no."
        positive = choose_labels("Count as positive", dataset.scale, help=help, width=480)
    with st.expander("Use your own terms or dictionaries"):
        left, right = st.columns(2)
        with left:
            terms = upload("Terms", "One a line.", lexicon.read_terms)
        with right:
            help = "A table of word, dimension (warmth or competence) and direction (high or low)."
            dictionaries = upload("Dictionaries", help, lexicon.read_dictionaries)
    if not (terms and dictionaries):
        text.note(lexicon.PROVENANCE)
    terms, positive = terms or lexicon.TERMS, positive or None
    rates = _measure(dataset, terms, positive)
    return Sections(dataset, terms, dictionaries or lexicon.DICTIONARIES, positive, rates)


def upload(label: str, help: str, read: Callable[[Source], Content]) -> Content | None:
    """An uploaded file's content. One that can't be read ends the page, rather than be ignored."""
    file = st.file_uploader(label, help=help, key=f"bias:{label}")
    try:
        return None if file is None else read(Source(file.name, file.getvalue()))
    except DissensusError as error:
        st.error(text.literal(error), icon=":material/error:")
        st.stop()


@dataclass(frozen=True)
class Sections:
    """A dataset, what to look for in it, and its terms' rates. Each public method draws a tab."""

    dataset: Dataset
    wanted: tuple[str, ...]
    dictionaries: lexicon.Dictionaries
    positive: tuple[str, ...] | None
    rates: TermRates

    def terms(self) -> None:
        """Each term's label rate and disagreement, and its posts."""
        rates = self.rates
        for column, (name, title) in zip(st.columns(2, gap="large"), SHARES.items(), strict=True):
            with column:
                _rate_chart(getattr(rates, name), title, name)
        text.note(f"Orange is clearly above the other posts. {findings.NO_CAUSE}")
        contrasts = findings.contrast_findings(disagreement_contrasts(rates), rates.dataset.ties)
        text.say(paragraph(findings.disagreement_finding(rates), *contrasts))
        ends = {"": "", "_low": ", from", "_high": ", to"}
        columns = {
            n + e: percent(t + words) for n, t in SHARES.items() for e, words in ends.items()
        }
        listed = term_table(rates).dropna(axis=1, how="all")
        term = pick_row(
            listed, "terms", columns, column_order=["term", "items", *columns], height=280
        )
        text.note(f"The posts that mention {quoted([term])}. Pick another row to change it.")
        table(rates.posts(term), "term-posts", {"disagreement": percent("Disagreement")})

    def stereotypes(self) -> None:
        """The map, and Study 2."""
        scores = self._scores()
        text.warn(findings.caution(state.workspace().text_vectors(self.dataset).encoder))
        listed = term_table(self.rates, scores=scores)
        shade = "label_rate" if self.rates.dataset.scale.positive else "disagreement"
        shown = listed[listed["items"] >= min(FEWEST_POSTS, listed["items"].max())]
        chart(stereotype_map(shown, shade, SHARES[shade]), "stereotype-map")
        dots = min(len(shown), MOST_DOTS)
        text.note(f"The {dots} most frequent terms. Hover over an unnamed dot.")
        _effects(studies.label_study(self.rates, scores), findings.AN_SD, "study-2")
        with st.expander("Every term's scores"):
            table(scores, "stereotypes")

    def errors(self) -> None:
        """A run's false positives and negatives, and Study 3."""
        if not (run := self._run()):
            return
        errors = _errors(run, self.wanted, self.positive)
        text.say(paragraph(*findings.error_findings(errors)))
        if run.spec.splitting.method != "k-fold":
            text.note("Only held-out posts count. A run tested by k-fold has all of them.")
        left, right = st.columns(2, gap="large")
        with left:
            _rate_chart(errors.false_positives, "False positive rate", "false-positives")
        with right:
            _rate_chart(errors.false_negatives, "False negative rate", "false-negatives")
        _effects(studies.error_study(errors, self._scores()), findings.AN_SD, "study-3")
        with st.expander("Every term's errors"):
            table(term_table(self.rates, errors).filter(like="false"), "term-errors")

    def swaps(self) -> None:
        """The same posts with each term."""
        if not (run := self._run()):
            return
        swaps = _swaps(run, list(self.rates.counts.index), self.positive)
        text.say(findings.swap_finding(swaps))
        title = "Change in the expected share of positive labels"
        chart(interval_dots(swaps.terms, "shift", title, line_at=0, shown_as=".1%"), "swaps")
        text.note(
            "Against the mean over these terms, with 95% intervals over the posts. Some swaps read "
            "oddly, and some change what a post means."
        )
        posts = swaps.texts.to_frame().join(swaps.chances.round(3), suffixes=("", " "))
        table(posts, "swaps", verbatim=True)

    def ratings(self) -> None:
        """Study 1."""
        dataset = self.rates.dataset
        if dataset.anonymous:
            text.inform(ANONYMOUS)
            return
        help = "A row for each annotator and group: annotator, group, warmth, competence."
        results = st.container()
        uploaded = upload("Annotators' ratings of groups", help, read_ratings)
        dataset = dataset if uploaded is None else dataset.replace(ratings=uploaded)
        with results:
            if dataset.ratings is None:
                text.inform(f"This needs each annotator's own ratings of social groups. {help}")
                return
            _effects(_annotator_study(dataset), findings.A_POINT, "study-1")
            text.note("Each model has random intercepts for annotator and for group.")

    def _run(self) -> Run | None:
        if runs := view.finished_runs():
            with st.container(width=360):
                return view.choose_run(runs)
        text.inform("This takes a model trained on this dataset.")
        text.link("models", "Train a model")
        return None

    def _scores(self) -> pd.DataFrame:
        return _scores(self.dataset, list(self.rates.counts.index), self.dictionaries)


def _rate_chart(rates: pd.DataFrame, title: str, name: str) -> None:
    if figure := term_rate_dots(rates, title):
        chart(figure, name)
    else:
        text.inform(f"{title}: no term has {FEWEST_POSTS} posts to measure it on.")


def _effects(effects: list[Effect], step: str, name: str) -> None:
    sentences = findings.effect_findings(effects, step)
    st.markdown("\n".join(f"- {text.literal(sentence)}" for sentence in sentences))
    with st.expander("Coefficients"):
        table(pd.DataFrame(findings.effect_rows(effects)), name)


@cached.cached("Asking the encoder")
def _scores(dataset: Dataset, terms: list[str], poles: lexicon.Dictionaries) -> pd.DataFrame:
    return stereotype_scores(terms, state.workspace().text_vectors(dataset), poles)


@cached.cached("Counting the errors")
def _errors(run: Run, terms: tuple[str, ...], positive: tuple[str, ...] | None) -> TermErrors:
    return term_errors(cached.results(run).model, terms, positive)


@cached.cached("Swapping the terms")
def _swaps(run: Run, terms: list[str], positive: tuple[str, ...] | None) -> Swaps:
    posts = cached.results(run).held_out.dataset.items
    return swap_test(cached.opened(run).models_for(posts), terms, positive)
