"""The Bias page's tabs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from dissensus.agreement.item_lists import list_items
from dissensus.bias import lexicon, studies
from dissensus.bias.studies import Effect, stereotype_scores
from dissensus.bias.swap import Swaps, swap_test
from dissensus.bias.terms import (
    FEWEST_POSTS,
    TermErrors,
    TermRates,
    disagreement_contrasts,
    examples,
    measure_terms,
    term_errors,
    term_table,
)
from dissensus.data import Dataset
from dissensus.data.dataset import ANONYMOUS
from dissensus.data.wording import count, quoted, shorten
from dissensus.figures import bias as figures
from dissensus.figures.bars import interval_dots
from dissensus.findings import bias as findings
from dissensus.findings.record import Finding, paragraph
from dissensus.review.mistakes import mistakes_by_term
from dissensus.review.policy import Policy
from dissensus.workspace.run import Run
from pages.bias import choices
from pages.widgets import cached, demo_model, items, state, text, view
from pages.widgets.items import Items
from pages.widgets.show import percent, table

SHARES = {"label_rate": "Flagged", "disagreement": "Disagreement"}
ERRORS = {"false positives": "wrongly flagged", "false negatives": "missed"}
POLICY_ERRORS = {"false positives": "wrongly removed", "false negatives": "wrongly allowed"}
LONGEST_EXAMPLE = 160  # characters
_measure = cached.cached("Finding the terms")(measure_terms)
_annotator_study = cached.cached("Fitting the models")(studies.annotator_study)


@dataclass(frozen=True)
class Sections:
    """A dataset, what to look for in it, and its terms' rates. Each public method draws a tab."""

    dataset: Dataset
    wanted: tuple[str, ...]
    dictionaries: lexicon.Dictionaries
    positive: tuple[str, ...] | None
    rates: TermRates

    @classmethod
    def of(cls, dataset: Dataset) -> "Sections":
        """Measure the terms under the visitor's choices."""
        terms = choices.uploaded("terms") or lexicon.TERMS
        dictionaries = choices.uploaded("dictionaries") or lexicon.DICTIONARIES
        scale = dataset.scale
        positive = None if scale.positive else choices.positive_labels(scale) or None
        return cls(dataset, terms, dictionaries, positive, _measure(dataset, terms, positive))

    def terms(self, lead: Finding) -> None:
        """The terms that the page leads with, each with a post; then any term's posts."""
        rates, measure = self.rates, self.rates.main_measure
        self._by_term(lead, measure)
        text.note(paragraph(findings.mentions_finding(rates), findings.NO_CAUSE))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            term = choices.choose_term(list(rates.counts.index))
            items.button("Read its posts", partial(self._posts, measure, term), "any-term")
        ends = {"": "", "_low": ", from", "_high": ", to"}
        columns = {
            n + e: percent(t + words) for n, t in SHARES.items() for e, words in ends.items()
        }
        with st.expander("Every term's figures"):
            listed = term_table(rates).dropna(axis=1, how="all")
            table(listed, "terms", columns, column_order=["term", "items", *columns])

    def disagreement(self) -> None:
        """The terms whose posts divide annotators more than others, or less."""
        rates = self.rates
        text.say(found := findings.rate_finding(rates, "disagreement"))
        self._by_term(found, "disagreement", "divided")
        contrasts = findings.contrast_findings(disagreement_contrasts(rates), rates.dataset.ties)
        text.say(paragraph(*contrasts))

    def errors(self) -> None:
        """The posts that a run wrongly flags or misses, by term; and Study 3."""
        if not (run := self._run()):
            return
        policy = _choose_policy(run)
        errors = _errors(run, self.wanted, self.positive, policy)
        known = view.dataset(run.spec.view, clusterings=False)
        overall, *by_term = findings.error_findings(errors)
        words = POLICY_ERRORS if policy else ERRORS
        text.say(overall)
        tables = errors.false_positives, errors.false_negatives
        columns = st.columns(2, gap="large")
        for column, kind, found, rates in zip(columns, ERRORS, by_term, tables, strict=True):
            with column:
                text.say(found)
                find = partial(_wrong_posts, known, errors, kind, rates, words[kind])
                title, name = f"Share {words[kind]}", kind.replace(" ", "-")
                _rate_chart(rates, title, errors.items[kind].mean(), name, find)
                items.button(f"Read all that it {words[kind]}", partial(find, None), name)
        if run.spec.splitting.method != "k-fold" and not run.spec.judge:
            text.note("Only posts that it didn't learn from count. A k-fold run has all of them.")
        with st.expander("Every term's errors"):
            table(term_table(self.rates, errors).filter(like="false"), "term-errors")
        question = "Do its errors follow stereotypes?"
        with (study := st.expander(question, key="bias:study-3", on_change="rerun")):
            if study.open:
                fit = partial(studies.error_study, errors, self._scores())
                _effects(fit, findings.AN_SD, "study-3")

    def swaps(self) -> None:
        """The same posts with each term."""
        if not (run := self._run()):
            return
        if not run.reads_text:
            text.inform(
                "Only this judge's answers are here, so it can't be asked about other words."
            )
            return
        swaps = _swaps(run, list(self.rates.counts.index), self.positive)
        text.say(findings.swap_finding(swaps))
        title = "Change in the share of annotators expected to flag the post"
        items.chart(
            interval_dots(swaps.terms, "shift", title, line_at=0, shown_as=".1%"),
            "swaps",
            lambda point: _swapped_posts(run, swaps, swaps.terms.index[round(point["y"])]),
        )
        text.note(
            "Against the mean over these terms, with 95% intervals over the posts. Some swaps read "
            "oddly, and some change what a post means. Click a dot to read the posts."
        )
        with st.expander("Every post with every term"):
            posts = swaps.texts.to_frame().join(swaps.chances.round(3), suffixes=("", " "))
            table(posts, "swaps", verbatim=True)

    def stereotypes(self) -> None:
        """The map, and Study 2."""
        text.say(
            "Are groups that a text model sees as warm, or as competent, labelled differently?"
        )
        scores, shade = self._scores(), self.rates.main_measure
        _effects(partial(studies.label_study, self.rates, scores), findings.AN_SD, "study-2")
        text.warn(findings.caution(state.workspace().text_vectors(self.dataset).encoder))
        listed = term_table(self.rates, scores=scores)
        shown = listed[listed["items"] >= min(FEWEST_POSTS, listed["items"].max())]
        dots = figures.mapped_terms(shown).index
        items.chart(
            figures.stereotype_map(shown, shade, SHARES[shade]),
            "stereotype-map",
            lambda point: self._posts(shade, dots[point["point_index"]]),
        )
        text.note(f"The {len(dots)} most frequent terms. Click a dot to read its posts.")
        with st.expander("Every term's scores"):
            table(scores, "stereotypes")

    def ratings(self) -> None:
        """Study 1."""
        dataset = self.rates.dataset
        if dataset.anonymous:
            text.inform(ANONYMOUS)
            return
        uploaded = choices.uploaded("ratings")
        dataset = dataset if uploaded is None else dataset.replace(ratings=uploaded)
        text.say("Do annotators' own views of a group go with how they label posts about it?")
        with text.errors_as_messages():
            if dataset.ratings is None:
                help = choices.UPLOADS["ratings"].help
                text.inform(f"This needs each annotator's own ratings of social groups. {help}")
            elif _effects(partial(_annotator_study, dataset), findings.A_POINT, "study-1"):
                text.note("This allows for annotators who flag more, and groups with worse posts.")
        choices.upload("ratings")

    def _by_term(self, found: Finding, measure: str, name: str = "terms") -> None:
        """The chart of a rate, beside a post for each term that the finding names."""
        rates, find = self.rates, partial(self._posts, measure)
        left, right = st.columns([3, 2], gap="medium")
        with left:
            title, overall = findings.rate_title(rates, measure), rates.items[measure].mean()
            _rate_chart(getattr(rates, measure), title, overall, name, find)
        for term in (each["term"] for each in found.figures.get("named", ())):
            posts = find(term)
            example = list_items(self.dataset, posts.ids[:1]).iloc[0]
            with right, st.container(border=True, gap="xsmall"):
                items.quote(f"“{shorten(example['text'], LONGEST_EXAMPLE)}”")
                text.note(f"Its labels: {example['votes']}.")
                label = f"Read the {count(len(posts.ids), 'post')} with {quoted([term])}"
                items.button(label, partial(find, term), f"{name}:{term}")

    def _posts(self, measure: str, term: str) -> Items:
        title = f"The posts that mention {quoted([term])}."
        ids = self.rates.examples(term, measure) or self.rates.posts(term).index
        return Items(title, self.dataset, ids)

    def _run(self) -> Run | None:
        if not (runs := view.finished_runs()):
            demo_model.offer("This takes a model trained on this dataset.")
            return None
        if not self.rates.dataset.scale.positive:
            text.inform("First choose, above, the labels that count as flagging a post.")
            return None
        with st.container(width=360):
            return view.choose_run(runs)

    def _scores(self) -> pd.DataFrame:
        return _scores(self.dataset, list(self.rates.counts.index), self.dictionaries)


def _choose_policy(run: Run) -> Policy | None:
    if not (saved := state.workspace().policies.all(run)):
        return None
    with st.container(width=360):
        name = state.remembered_choice(
            "Mistakes of",
            "bias-policy",
            ["", *saved],
            "",
            lambda n: f'The policy "{n}"' if n else "The model alone",
        )
    return saved.get(name)


def _rate_chart(
    rates: pd.DataFrame, title: str, overall: float, name: str, find: Callable[[str], Items]
) -> None:
    if figure := figures.term_rate_bars(rates, title, overall):
        terms = figures.charted_terms(rates).index
        items.chart(figure, name, lambda point: find(terms[round(point["y"])]))
        text.note(f"{figures.BARS_NOTE} Click a bar to read its posts.")


def _wrong_posts(
    dataset: Dataset, errors: TermErrors, kind: str, rates: pd.DataFrame, did: str, term: str | None
) -> Items:
    """All of a run's errors of one kind; or a term's posts on which it could have made one."""
    wrong = errors.items[kind]
    more = wrong.gt(0).rename(did.replace(" ", "_")).to_frame()
    if term is None:
        return Items(f"The posts that it {did}.", dataset, wrong.index[wrong > 0])
    title = f"The posts with {quoted([term])} that it could have {did}."
    return Items(title, dataset, examples(term, errors.mentions, wrong, rates), more=more)


def _swapped_posts(run: Run, swaps: Swaps, term: str) -> Items:
    chances = {"with_this_term": swaps.chances[term], "with_any_term": swaps.chances.mean(axis=1)}
    moved = (chances["with_this_term"] - chances["with_any_term"]).abs()
    title = (
        f"The posts as they were written, and the share of annotators expected to flag each once "
        f"{quoted([term])} is swapped in."
    )
    dataset, ids = cached.results(run).held_out.dataset, moved.sort_values(ascending=False).index
    return Items(title, dataset, ids, more=pd.DataFrame(chances))


def _effects(fit: Callable[[], list[Effect]], step: str, name: str) -> bool:
    """Show a study's effects, or what this machine lacks for it. Returns whether it was fitted."""
    try:
        effects = fit()
    except studies.NoRegressions as missing:
        text.inform(str(missing))
        return False
    sentences = findings.effect_findings(effects, step)
    st.markdown("\n".join(f"- {text.literal(sentence)}" for sentence in sentences))
    with st.expander("The statistics"):
        table(pd.DataFrame(findings.effect_rows(effects)), name)
    return True


@cached.cached("Asking the encoder")
def _scores(dataset: Dataset, terms: list[str], poles: lexicon.Dictionaries) -> pd.DataFrame:
    return stereotype_scores(terms, state.workspace().text_vectors(dataset), poles)


@cached.cached("Counting the errors")
def _errors(
    run: Run, terms: tuple[str, ...], positive: tuple[str, ...] | None, policy: Policy | None
) -> TermErrors:
    if policy:
        return mistakes_by_term(policy.tried_on(cached.results(run).held_out).posts, terms)
    return term_errors(cached.results(run).model, terms, positive)


@cached.cached("Swapping the terms")
def _swaps(run: Run, terms: list[str], positive: tuple[str, ...] | None) -> Swaps:
    posts = cached.results(run).held_out.dataset.items
    return swap_test(cached.opened(run).models_for(posts), terms, positive)
