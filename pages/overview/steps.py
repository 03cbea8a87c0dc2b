"""The five steps: on the left what was found and a link onward, on the right a picture."""

from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dissensus.agreement.items import dividing_items
from dissensus.agreement.overview import VoteSummary, positive_rates
from dissensus.agreement.release import ReleaseEvidence
from dissensus.clustering.clusters import Clustering
from dissensus.clustering.verdict import CAMP_KINDS
from dissensus.data import Dataset
from dissensus.data.wording import count, quoted
from dissensus.figures import overview as figures
from dissensus.figures.agreement import outvoted_bars
from dissensus.findings import overview
from dissensus.findings.clusters import too_many_finding
from dissensus.findings.demo import PLANTED
from dissensus.findings.overview import Step, noun_of
from dissensus.findings.record import paragraph
from pages.agreement import posts
from pages.agreement.analysis import Analysis
from pages.overview import analysis
from pages.widgets import buttons, cached, items, show, state, text
from pages.widgets.items import Items


def titles(dataset: Dataset) -> list[str]:
    """The steps' headings."""
    return [
        f"1. One {noun_of(dataset)}, and how it was labelled",
        "2. How often the majority overrules someone",
        "3. Whom it overrules most",
        "4. Which camps exist",
        "5. What to do next",
    ]


def card(title: str) -> DeltaGenerator:
    """A step's place on the page, to fill in when its numbers are ready."""
    box = st.container(border=True, gap="xsmall")
    box.subheader(title, anchor=False)
    return box


def example(dataset: Dataset, summary: VoteSummary) -> None:
    """A real item, and its votes."""
    item, noun = summary.example, noun_of(dataset)
    votes = dataset.votes().loc[item]
    divided = summary.items()

    def find(_: object = None) -> Items:
        title = f"This {noun}, and then all on which someone is outvoted."
        return Items(title, dataset, [item, *divided])

    words, picture = st.columns(2, gap="large")
    with words:
        items.post(dataset, item)
        text.say(overview.example_step(dataset, summary).headline)
        if len(divided):
            items.button(
                f"Read the {count(len(divided), noun)} on which someone is outvoted",
                find,
                "example",
            )
        else:
            text.link("data", "See all the labels")
    if votes.any():
        with picture:
            items.chart(figures.vote_dots(votes, dataset.scale), "votes-on-one-item", find)


def how_often(dataset: Dataset, summary: VoteSummary, step: Step) -> None:
    """The share of each label that is outvoted."""
    if summary.labels.empty:
        _tell(step, "data", "See what this data can support")
        return
    with _tell(step, "agreement", "See how far people agree"):
        figure = outvoted_bars(summary.labels, summary.most_outvoted)
        colours = figures.band_colours(dataset.scale)  # as in the first step
        figure.update_traces(marker_color=[colours[bar[0]] for bar in figure.data[0].customdata])
        items.chart(figure, "outvoted-by-label", partial(_outvoted, analysis.agreement(dataset)))


def whom(
    dataset: Dataset, summary: VoteSummary, evidence: ReleaseEvidence | None, step: Step
) -> None:
    """The groups among which a gap is real; failing that, the annotators one by one."""
    gap = step.headline
    if evidence is None or dataset.anonymous or summary.votes.empty:
        _tell(step, "data", "See what this data can support")
    elif gap.trait:
        words, picture = st.columns(2, gap="large")
        with words:
            _say(step)
            if st.button("Compare the groups", type="tertiary", icon=":material/arrow_forward:"):
                state.remember("trait", gap.trait)
                st.switch_page("pages/agreement/page.py", query_params=state.address())
        with picture:
            by_trait = analysis.agreement(dataset, gap.trait)
            figure = outvoted_bars(by_trait.outvoted_by_group, gap.figures.get("label"))
            text.note(f"Outvoted, by {quoted([gap.trait])}")
            items.chart(figure, "outvoted-by-group", partial(_outvoted, by_trait))
    else:
        with _tell(step, "agreement", "Look at each annotator"):
            _annotators_chart(dataset, summary)


def _outvoted(agreement: Analysis, bar: dict[str, Any]) -> Items:
    return posts.outvoted(agreement, *bar["customdata"])


def _annotators_chart(dataset: Dataset, summary: VoteSummary) -> None:
    shares = summary.by_annotator["share"]

    def find(point: dict[str, Any]) -> Items:
        members = list(shares.index[figures.share_bins(shares) == point["point_index"]])
        title = f"Where the majority outvotes the {count(len(members), 'annotator')} in this bar."
        return Items(title, dataset, summary.items(members), members)

    if len(shares) > 1:
        items.chart(figures.annotator_histogram(shares), "outvoted-by-annotator", find)


def camps(dataset: Dataset, summary: VoteSummary) -> Step | None:
    """The clusters, if they passed the checks. Returns what was found, if it was looked for."""
    if reason := overview.why_no_camps(dataset, summary):
        _tell(reason, "data", "See what this data can support")
        return None
    if too_many := too_many_finding(len(dataset.annotators)):
        _tell(Step(too_many), "clusters", "See the clusters, unchecked")
        return None
    if not (found := analysis.camps(dataset)):
        text.say(f"Among {len(dataset.annotators):,} annotators, checking for camps takes minutes.")
        text.link("clusters", "Look for camps")
        return None
    clustering, verdict = found
    step = overview.camps_step(dataset, clustering, verdict, cached.read_annotators(dataset))
    if verdict.kind == "none":
        with _tell(step, "clusters", "See the checks"):
            show.chart(figures.pool_bar(len(dataset.annotators)), "cluster-sizes")
        return step
    are_camps = verdict.kind in CAMP_KINDS
    with _tell(step, "clusters", "Meet the camps" if are_camps else "See who is at each level"):
        _clusters_chart(dataset, clustering)
    return step


def _clusters_chart(dataset: Dataset, clustering: Clustering) -> None:
    def find(point: dict[str, Any]) -> Items:
        cluster = clustering.sizes.index[point["point_index"]]
        members = clustering.members(cluster)
        parted = dividing_items(dataset, members, chance=False).items.index
        return Items(f"Where cluster {cluster} parts from the rest.", dataset, parted, members)

    label = dataset.scale.positive
    rates = positive_rates(dataset, clustering.clusters) if label else None
    items.chart(figures.cluster_bars(clustering.sizes, rates, label), "cluster-sizes", find)


def what_next(dataset: Dataset, evidence: ReleaseEvidence | None, step: Step) -> None:
    """What to release, and where a model and reviewers come in."""
    words, picture = st.columns(2, gap="large")
    with words:
        _say(step)
        next_button(evidence, "step")
        if dataset.has_text:
            text.link("models", "Train a model, and see whom it serves")
            text.link("review", "Then send the contested posts to people")
    if evidence is None:
        return
    counts, noun = evidence.counts[evidence.counts > 0], noun_of(dataset)

    def find(point: dict[str, Any]) -> Items:
        kind = counts.index[point["point_index"]]
        ids = evidence.items.index[evidence.items["state"] == kind]
        return Items(f'The {noun}s that count as "{kind}".', dataset, ids)

    with picture:
        items.chart(figures.firmness_bars(counts, noun), "firmness", find)


def planted() -> None:
    """The demo's answers, for a presenter to hold the other pages to."""
    st.subheader("What was planted in this simulation", anchor=False)
    for column, (page, truth) in zip(st.columns(len(PLANTED)), PLANTED.items(), strict=True):
        with column:
            text.say(truth)
            text.link(page, f"See whether {page.title()} finds it")
    buttons.import_data("Use your own data", "end")


def next_button(evidence: ReleaseEvidence | None, key: str, **look: Any) -> None:
    """Leads to where the advice is carried out."""
    if evidence:
        buttons.export(evidence.form, key, **look)
    else:
        buttons.import_data("Next: import labels", key, **look)


def _tell(step: Step, page: str, action: str) -> DeltaGenerator:
    """A step's words and link. Returns the place for its picture."""
    words, picture = st.columns(2, gap="large")
    with words:
        _say(step)
        text.link(page, action)
    return picture


def _say(step: Step) -> None:
    st.markdown(f"**{text.literal(step.headline)}**")
    if step.details:
        text.say(paragraph(*step.details))
