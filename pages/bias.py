"""Bias: whether annotators or a model treat mentions of some social groups differently."""

import streamlit as st

from dissensus.bias.findings import terms_finding
from pages.widgets import state, text
from pages.widgets.bias.choices import choose
from pages.widgets.bias.sections import Sections
from pages.widgets.show import tabs

dataset = state.page_dataset()
state.require_text(dataset, "Terms are looked for in")
headline = st.container()
page = Sections(dataset, choose(dataset))
with headline:
    text.finding(terms_finding(page.rates))

sections = {
    "Terms": page.terms,
    "Stereotypes": page.stereotypes,
    "Model errors": page.errors,
    "Swap test": page.swaps,
}
tabs((sections if len(page.rates.counts) else {}) | {"Annotators' ratings": page.ratings}, "bias")
