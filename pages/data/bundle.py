"""The release bundle: its choices, what it holds, and its download."""

from dataclasses import replace

import streamlit as st

from dissensus.data import Dataset
from dissensus.data.dataset import CONFIDENTIAL
from dissensus.data.files import readable_name
from dissensus.findings.exports import FORMS
from dissensus.publish.bundle import other_columns
from dissensus.workspace.bundles import make_bundle
from pages.widgets import state, text, view
from pages.widgets.show import file_button

ORDER = "The first is kept most fully. Later ones are withheld where they would single people out."
UNZIP = "Unzip it, and finish its card, README.md, before you publish it."


def show(dataset: Dataset) -> None:
    """A button that makes the bundle, and then one that downloads it."""
    st.subheader("Release", anchor=False)
    if dataset.confidential:
        text.inform(f"{CONFIDENTIAL} Each post's totals are below.")
        return
    text.say(FORMS["bundle"])
    if dataset.annotations.empty:
        return
    wanted, traits = replace(view.wanted(), task=None), None
    with st.expander("What goes in"):
        if dataset.traits and st.toggle("Choose the traits"):
            traits = st.multiselect("Traits", dataset.traits, placeholder="None", help=ORDER)
        columns = st.multiselect("More columns", other_columns(dataset), placeholder="None")
        licence = st.text_input("Licence", placeholder="Such as cc-by-4.0").strip() or None
    about = wanted, dataset.fingerprint, traits, columns, licence
    made_about, bundle = st.session_state.get("bundle", (None, None))
    place = st.empty()
    if made_about != about:
        if not place.button("Make the bundle", icon=":material/package_2:"):
            return
        with st.spinner("Making the bundle…"):
            bundle = make_bundle(
                wanted, traits=traits, columns=columns, licence=licence, workspace=state.workspace()
            )
        st.session_state["bundle"] = about, bundle
    file = f"{readable_name(wanted.dataset) or 'dataset'}.zip"
    with place:
        file_button("Download the bundle", bundle.zipped, file, "bundle", type="primary")
    text.note(UNZIP)
    for finding in bundle.findings:
        text.say(finding)
    with st.expander("The methods paragraph"):
        st.code(bundle.methods, language=None, wrap_lines=True)
