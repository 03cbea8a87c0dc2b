"""Bias: whether annotators or a model treat mentions of some social groups differently."""

import streamlit as st

from dissensus.findings.bias import terms_finding
from pages.bias.sections import choose
from pages.widgets import state, text, view
from pages.widgets.show import tabs

dataset = view.dataset()
state.require_text(dataset, "Terms are looked for in")
headline = st.container()
page = choose(dataset)
with headline:
    text.finding(terms_finding(page.rates))

sections = {
    "Terms": page.terms,
    "Stereotypes": page.stereotypes,
    "Model errors": page.errors,
    "Swap test": page.swaps,
}
tabs((sections if len(page.rates.counts) else {}) | {"Annotators' ratings": page.ratings}, "bias")
