"""Which way each trait pushes, with the posts that show it."""

from functools import partial

import streamlit as st

from dissensus.data import Dataset
from dissensus.data.wording import count, quoted, shorten
from dissensus.evaluation.directions import Direction, directions
from dissensus.figures.rationales import MOST_TRAITS, direction_bars
from dissensus.findings import rationales as findings
from dissensus.workspace.run import Run
from pages.rationales.details import rationales_of
from pages.widgets import cached, items, text
from pages.widgets.items import Items

MOST_CARDS = 4
LONGEST_EXAMPLE = 150  # characters


def show(run: Run, dataset: Dataset) -> None:
    """A card for each trait that clearly matters, and then every trait in one chart."""
    found = _directions(run, dataset)[:MOST_TRAITS]
    if not found:
        text.inform("Too few annotators share a trait's values to say which way it pushes.")
        return
    cards = [each for each in found if each.passes][:MOST_CARDS]
    for start in range(0, len(cards), 2):
        for column, direction in zip(st.columns(2, border=True), cards[start:], strict=False):
            with column:
                _card(direction, dataset)
    items.chart(
        direction_bars(found, in_points=found[0].in_points),
        "directions",
        lambda point: _posts(found[round(point["y"])], dataset),
    )
    text.note(
        "Each bar compares two groups' labels on the same posts; left of zero, the first group is "
        "lower. A diamond at zero means that the model ignores the trait. Click a bar for posts."
    )
    if blanks := findings.blanks_finding(rationales_of(run)):
        text.say(blanks)
    if rest := found[len(cards) :]:
        with st.expander("The other traits, in words" if cards else "Each trait, in words"):
            for direction in rest:
                text.say(findings.direction_finding(direction))
                _button(direction, dataset)


def _card(direction: Direction, dataset: Dataset) -> None:
    text.say(findings.direction_finding(direction))
    texts = dataset.items["text"].reindex(direction.gaps.index[direction.gaps > 0]).dropna()
    if len(texts):
        said = "Labels" if direction.in_points else f"Who said {quoted([direction.toward])}"
        votes = findings.votes_by_group(dataset, direction)[texts.index[0]]
        with st.container(gap="xsmall"):
            text.note("The post that splits them most:")
            post = shorten(texts.iloc[0], LONGEST_EXAMPLE)
            items.quote(f"“{post}”")
            text.note(f"{said}: {votes}.")
    _button(direction, dataset)


def _button(direction: Direction, dataset: Dataset) -> None:
    if len(direction.gaps):
        label = f"Read the {count(len(direction.gaps), 'post')}"
        items.button(label, partial(_posts, direction, dataset), f"way:{direction.trait}")


def _posts(direction: Direction, dataset: Dataset) -> Items:
    more = findings.votes_by_group(dataset, direction).to_frame()
    title = str(findings.direction_finding(direction))
    return Items(title, dataset, direction.gaps.index, direction.members, more)


@cached.cached("Comparing the groups")
def _directions(run: Run, dataset: Dataset) -> list[Direction]:
    return directions(rationales_of(run), dataset)
