"""Choosing the panel. At first, every seat goes to the group that departs most from the rest."""

import pandas as pd
import streamlit as st

from dissensus.data import Dataset, DissensusError
from dissensus.data.wording import count
from dissensus.review.dividing import Division, widest_division
from dissensus.review.jury import eligible, held_out_flips
from dissensus.workspace.run import Run
from pages.widgets import cached, state, text

MOST_GROUPS, SEATS = 12, 12


def choose_trait(run: Run, dataset: Dataset) -> str:
    """The trait that was chosen on any page; else the one that divides the annotators most."""
    widest = None
    if state.chosen("trait") not in dataset.traits:
        usable = [trait for trait in dataset.traits if len(seatable(run, dataset, trait))]
        widest = max(usable, key=lambda trait: division(run, dataset, trait).gap, default=None)
    return state.choose_trait("Seats by", dataset, default=widest) or ""


def choose_seats(run: Run, dataset: Dataset, trait: str) -> dict[str, int]:
    """A number of seats for each group. The one that is seated at first leads the list."""
    sizes, first = seatable(run, dataset, trait).value_counts(), opening_seats(run, dataset, trait)
    listed = sizes[sizes > 0].sort_index().items()
    return {
        name: st.number_input(
            text.literal(f"Seats for {trait}: {name} ({count(size, 'person', 'people')})"),
            0,
            100,
            first.get(name, 0),
            key=f"seats:{run.id}:{trait}:{name}",
        )
        for name, size in sorted(listed, key=lambda pair: pair[0] not in first)
    }


def opening_seats(run: Run, dataset: Dataset, trait: str) -> dict[str, int]:
    """The panel that the page opens with."""
    group = division(run, dataset, trait).group
    return {group: min(SEATS, int((seatable(run, dataset, trait) == group).sum()))}


@cached.cached("Listing who can sit", most=128)
def seatable(run: Run, dataset: Dataset, trait: str) -> pd.Series:
    """The members of the largest groups that every fold's model can speak for."""
    groups, cards = dataset.groups(trait), run.cards()[: run.spec.splitting.fits_a_repeat]
    members = eligible(cards[0].voters, groups)
    for card in cards[1:]:
        members = members[members.isin(eligible(card.voters, groups))]
    return members[members.isin(members.value_counts().nlargest(MOST_GROUPS).index)]


@cached.cached("Looking for posts that divide people", most=128)
def division(run: Run, dataset: Dataset, trait: str) -> Division:
    """The group that departs most from the rest. This needs no model, so it is quick."""
    if (members := seatable(run, dataset, trait)).empty:
        raise DissensusError(f'This run knows nobody\'s "{trait}". Choose another trait.')
    return widest_division(cached.results(run).held_out, members)


@cached.cached("Putting the test posts before this panel", most=128)
def flips(
    run: Run, dataset: Dataset, trait: str, seats: dict[str, int], among: list[str] | None = None
) -> pd.DataFrame:
    """The test posts, or those `among` some, that a panel would decide unlike the whole pool."""
    posts = cached.results(run).held_out.dataset.items
    folds = cached.opened(run).models_for(posts if among is None else posts.loc[among])
    return held_out_flips(folds, dataset.groups(trait), seats)
