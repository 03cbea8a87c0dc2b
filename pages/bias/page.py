"""Bias: whether annotators or a model treat mentions of some social groups differently."""

from collections.abc import Callable

import streamlit as st

from dissensus.bias import lexicon
from dissensus.findings.bias import next_step, terms_finding
from pages.bias import choices
from pages.bias.sections import Sections
from pages.widgets import state, text, view
from pages.widgets.show import tabs

dataset = view.dataset()
state.require_text(dataset, "Terms are looked for in")
headline = st.container()
if not dataset.scale.positive:
    choices.choose_positive(dataset.scale)
page = Sections.of(dataset)
with headline:
    lead = terms_finding(page.rates, view.task_to_name(dataset.task))
    text.finding(lead)
    text.say(next_step(lead))

sections: dict[str, Callable[[], None]] = {}
if len(page.rates.counts):
    sections = {
        "Terms": lambda: page.terms(lead),
        "Disagreement": page.disagreement,
        "Model errors": page.errors,
        "Swap test": page.swaps,
        "Stereotypes": page.stereotypes,
    }
sections["Annotators' ratings"] = page.ratings
choices.restore_tab(sections)
tabs(sections, "bias")

built_in = page.wanted is lexicon.TERMS, page.dictionaries is lexicon.DICTIONARIES
with st.expander("Use your own terms or dictionaries", expanded=not all(built_in)):
    for column, name in zip(st.columns(2), ("terms", "dictionaries"), strict=True):
        with column:
            choices.upload(name)
if any(built_in):
    text.note(lexicon.PROVENANCE)
