"""The five steps: on the left what was found and a link onward, on the right a picture."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dissensus.agreement.items import dividing_items
from dissensus.agreement.overview import Outline, positive_rates, unequal_trait
from dissensus.agreement.release import ReleaseEvidence
from dissensus.clustering.clusters import Clustering
from dissensus.data import Dataset
from dissensus.data.wording import count
from dissensus.figures import overview as figures
from dissensus.figures import style
from dissensus.findings import overview
from dissensus.findings.clusters import careless_finding
from dissensus.findings.demo import PLANTED
from dissensus.findings.overview import Step, noun_of
from dissensus.findings.record import paragraph
from pages.overview import analysis
from pages.widgets import cached, items, show, state, text
from pages.widgets.items import Items

MOST_BARS = 12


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


def example(dataset: Dataset, outline: Outline) -> None:
    """A real item, and its votes."""
    item, noun = outline.example, noun_of(dataset)
    votes = dataset.votes().loc[item]
    divided = outline.items()

    def find(_: object = None) -> Items:
        title = f"This {noun}, and then all on which someone is outvoted."
        return Items(title, dataset, [item, *divided])

    words, picture = st.columns(2, gap="large")
    with words:
        items.post(dataset, item)
        text.say(overview.example_step(dataset, outline).headline)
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


def how_often(dataset: Dataset, outline: Outline, step: Step) -> None:
    """The share of each label that is outvoted."""
    table = outline.labels
    if table.empty:
        _tell(step, "data", "See what this data can support")
        return
    table = table[table.index.isin(table["votes"].nlargest(MOST_BARS).index)]

    def find(point: dict[str, Any]) -> Items:
        label = table.index[point["point_index"]]
        return Items(f'Where "{label}" is outvoted.', dataset, outline.items(label=label))

    colours = figures.band_colours(dataset.scale)[list(table.index)].tolist()
    with _tell(step, "agreement", "See how far people agree"):
        figure = figures.outvoted_bars(table, "How often each label is outvoted", colours)
        items.chart(figure, "outvoted-by-label", find)


def whom(dataset: Dataset, outline: Outline, evidence: ReleaseEvidence | None, step: Step) -> None:
    """The groups that the test told apart; failing that, the annotators one by one."""
    if evidence is None or dataset.anonymous or outline.votes.empty:
        _tell(step, "data", "See what this data can support")
    elif trait := unequal_trait(evidence):
        words, picture = st.columns(2, gap="large")
        with words:
            _say(step)
            if st.button("Compare the groups", type="tertiary", icon=":material/arrow_forward:"):
                state.remember("trait", trait)
                st.switch_page("pages/agreement/page.py", query_params=state.address())
        with picture:
            _groups_chart(dataset, outline, trait, list(step.headline.groups))
    else:
        with _tell(step, "agreement", "Look at each annotator"):
            _annotators_chart(dataset, outline)


def _groups_chart(dataset: Dataset, outline: Outline, trait: str, named: list[str]) -> None:
    groups = dataset.groups(trait)
    table = outline.by_group(groups)
    table = table[table.index.isin([*named, *table["votes"].nlargest(MOST_BARS).index])]

    def find(point: dict[str, Any]) -> Items:
        group = table.index[point["point_index"]]
        members = list(groups.index[groups == group])
        title = f'Where annotators whose "{trait}" is "{group}" are outvoted.'
        return Items(title, dataset, outline.items(members), members)

    colours = style.group_colours(table.index)
    title = f'How often each group is outvoted, by "{style.literal(trait)}"'
    figure = figures.outvoted_bars(table, title, [colours[group] for group in table.index])
    items.chart(figure, "outvoted-by-group", find)


def _annotators_chart(dataset: Dataset, outline: Outline) -> None:
    shares = outline.by_annotator["share"]

    def find(point: dict[str, Any]) -> Items:
        members = list(shares.index[figures.share_bins(shares) == point["point_index"]])
        title = f"Where the majority outvotes the {count(len(members), 'annotator')} in this bar."
        return Items(title, dataset, outline.items(members), members)

    if len(shares) > 1:
        items.chart(figures.annotator_histogram(shares), "outvoted-by-annotator", find)


def camps(dataset: Dataset, outline: Outline) -> Step | None:
    """The clusters, if they passed the checks. Returns what was found, if it was looked for."""
    if reason := overview.why_no_camps(dataset, outline):
        _tell(reason, "data", "See what this data can support")
        return None
    if not (found := analysis.camps(dataset)):
        text.say(f"Among {len(dataset.annotators):,} annotators, checking for camps takes minutes.")
        text.link("clusters", "Look for camps")
        return None
    clustering, verdict = found
    step = overview.camps_step(clustering, verdict)
    if verdict.kind == "none":
        with _tell(step, "clusters", "See the checks"):
            show.chart(figures.pool_bar(len(dataset.annotators)), "cluster-sizes")
        return step
    if careless := careless_finding(clustering, cached.read_annotators(dataset)):
        step = step._replace(details=(*step.details, careless))
    are_camps = step.headline.verdict == "found"
    with _tell(step, "clusters", "Meet the camps" if are_camps else "See who is stricter"):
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
    data_button("Use your own data", "Import", "end", icon=":material/upload:")


def next_button(evidence: ReleaseEvidence | None, key: str, **look: Any) -> None:
    """Leads to where the advice is carried out."""
    label, tab = ("Export the labels", "Export") if evidence else ("Import labels", "Import")
    data_button(label, tab, key, **look)


def data_button(label: str, tab: str, key: str, **look: Any) -> None:
    """Opens a tab of the Data page, which a plain link can't."""
    if st.button(label, f"overview:{key}", **look):
        st.session_state["data:tab"] = tab
        st.switch_page("pages/data/page.py", query_params=state.address())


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
