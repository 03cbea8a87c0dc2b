"""The dashboard's frame: sign-in, navigation, the view, and errors as messages."""

import sys
from pathlib import Path

import streamlit as st

sys.path.insert(0, str(Path(__file__).parent))  # the pages import `pages.widgets`

from dissensus.jobs.process import tune_process
from dissensus.server.middleware import middleware_for
from pages.widgets import entry, text

WIDGETS = Path(__file__).parent / "pages" / "widgets"
SIDEBAR_PIXELS = 250
PAGES = {
    "overview": "What is going on in this data?",
    "data": "What do I keep, label next and release?",
    "agreement": "Whom does the majority leave out, and is that a group?",
    "clusters": "Which schools of thought exist, and are they real?",
    "models": "Is a model fit to use, and for whom?",
    "jury": "What would a panel of my choosing say about this post?",
    "rationales": "Which annotator traits explain the labels?",
    "bias": "Do annotators or the model treat mentions of some social groups differently?",
    "review": "What is removed, what do people review, and can we defend that?",
    "room": "What does this room learn about itself?",
}
JOBS = {
    "": ["overview"],
    "Curate the labels": ["data", "agreement", "clusters"],
    "Check a model": ["models", "jury", "rationales", "bias"],
    "Moderate posts": ["review"],
}
if entry.ACCESS.workshop:
    JOBS["Run a workshop"] = ["room"]
USE_RUNS = ("models", "review", "jury", "rationales", "bias")


def main() -> None:
    """Draw the frame and the current page."""
    menu = {
        job: [st.Page(f"pages/{name}/page.py", title=name.title(), url_path=name) for name in names]
        for job, names in JOBS.items()
    }
    first = menu[""][0]
    # A default page has no address of its own, so this one only forwards to the first.
    home = st.Page(
        lambda: forward_to(first),
        title=first.title,
        default=True,
        visibility="hidden",
    )
    page = st.navigation(menu | {"": [first, home]}, expanded=True)
    # No Material icons here or on the pages: the browser would fetch them for its tab.
    st.set_page_config(
        f"{page.title} · Dissensus",
        str(WIDGETS / "icon.svg"),
        layout="wide",
        initial_sidebar_state=SIDEBAR_PIXELS,
    )
    st.logo(str(WIDGETS / "logo.svg"), size="large")
    text.apply_style()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title(page.title, anchor=False, width="content")
        st.caption(PAGES[page.title.lower()])
        if page.title == first.title:
            preload_charts()
    if not entry.admitted():
        return
    from pages.widgets import view  # only now: it takes a second, and the title needn't wait

    with text.errors_as_messages():
        uses_runs = page.title.lower() in USE_RUNS
        view.choose()
        with text.errors_as_messages():
            view.show_in_force(uses_runs=uses_runs)
        page.run()
    view.rerun_if_deleted()


def forward_to(page: st.Page) -> None:
    """Open a page with the same view."""
    from pages.widgets import state

    st.switch_page(page, query_params=state.address())


def preload_charts() -> None:
    """Have the browser load Plotly, which takes over a second, while Overview is worked out.

    Streamlit would only ask for it once the first chart arrives.
    """
    for script in (Path(st.__file__).parent / "static/static/js").glob("PlotlyChart.*.js"):
        load = f'import(new URL("static/js/{script.name}", document.baseURI))'
        st.html(f"<script>{load}</script>", unsafe_allow_javascript=True)


tune_process()
# A callable, not a script: beside a folder called `pages`, a script would let a deep link run a
# page without this frame.
app = st.App(
    main,
    routes=entry.routes(),
    lifespan=entry.lifespan,
    middleware=middleware_for(entry.ACCESS),
    secrets=entry.provider(),
)
