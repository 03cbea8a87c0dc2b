"""The rationales by value, by post and by task, and what they mean for recruiting."""

from dataclasses import replace

import streamlit as st

from dissensus.data import Dataset, DissensusError
from dissensus.data.wording import quoted, shorten
from dissensus.evaluation import recruiting
from dissensus.evaluation.rationales import Rationales, side_by_side
from dissensus.evaluation.splits import Splitting
from dissensus.figures.rationales import PASSES, PASSES_NOTE, importance_bars, push_bars, task_grid
from dissensus.findings import rationales as findings
from dissensus.findings.models import new_posts_note
from dissensus.models.catalog import MODELS
from dissensus.workspace.run import Run
from pages.widgets import cached, highlights, text, training, view
from pages.widgets.show import chart, percent, pick_row, table

POSTS_LISTED = 500
rationales_of = cached.cached("Opening the rationales")(Run.rationales)
AWARE = [name for name, entry in MODELS.items() if entry.gives_rationales]


def ranking(runs: dict[str, Run]) -> None:
    """Every method's ranking."""
    methods = {model: rationales_of(run) for model, run in runs.items()}
    chart(importance_bars(methods), "importance")
    text.note(f"{findings.IMPORTANCE} With several seeds, lines span them. {PASSES_NOTE}")
    p = next(iter(methods.values())).traits["p"]
    table(side_by_side(methods).assign(p=p), "importance")


def by_value(result: Rationales, dataset: Dataset) -> None:
    """Which way each value of a trait pushes, and on which posts."""
    trait = st.selectbox("Trait", result.traits.index, width=320)
    values = result.by_value(dataset, trait)
    text.say(findings.push_finding(result, trait, dataset))
    if warning := findings.chance_warning(result, trait):
        text.warn(warning)
    left, right = st.columns(2, gap="large")
    unit = "points" if dataset.scale.kind == "ordinal" else "probability"
    with left:
        title = f"Push toward {quoted(values['toward'].iloc[:1])}, in {unit}"
        chart(push_bars(values["push"].head(30), title, by_group=True), "pushes")
    with right:
        table(values.drop(columns="toward"), "values")
        text.note("Observed is how far a group's labels lie from their co-annotators'.")
    try:
        posts = result.posts(dataset.groups(trait))
    except DissensusError as error:
        text.inform(str(error))
        return
    text.note("The held-out posts on which it moves the prediction most, with the actual votes.")
    table(posts, "trait-posts", column_order=["push", "text", "votes", "context"])


def one_label(result: Rationales) -> None:
    """The traits that were kept for one annotator on one post."""
    posts = result.most_moved().head(POSTS_LISTED)
    left, right = st.columns([3, 1])
    item = left.selectbox(
        "Post",
        posts.index,
        format_func=lambda item: f"{shorten(posts.at[item, 'text'], 110)} ({item})",
    )
    said = result.labels_on(item)
    annotator = right.selectbox("Annotator", said.index, format_func=lambda a: f"{a}: {said[a]}")
    text.post(posts.at[item, "text"], posts.loc[item].get("context"))
    traits = result.of_label(item, annotator)
    kept = traits[traits["kept"]]
    text.say(findings.kept_finding(list(kept.index), item, annotator))
    if len(kept):
        names = [f"{trait}: {value}" for trait, value in kept["value"].fillna("missing").items()]
        title = f"Push toward their own label, {quoted([said[annotator]])}"
        chart(push_bars(kept["push"].set_axis(names), title), "kept")


def across_tasks(model: str) -> None:
    """One method on each task that it has been trained on."""
    runs = {task: newest(task).get(model) for task in view.task_names()}
    tasks = {task: rationales_of(run) for task, run in runs.items() if run}
    if missing := [task for task in runs if task not in tasks]:
        text.inform(f"{model} isn't trained on {quoted(missing)}. Train it on all tasks, below.")
    chart(task_grid(tasks), "tasks")
    text.note(f"Importance under {model}. {PASSES} passes the test, corrected within each task.")
    table(side_by_side(tasks), "tasks", verbatim=True)


def recruit(result: Rationales, dataset: Dataset) -> None:
    """Under-represented groups along the traits that pass, and a balanced panel."""
    traits = st.multiselect("Along", result.traits.index, result.passing)
    if not traits:
        reason = "" if result.passing else "No trait passes the test. "
        text.inform(f"{reason}Pick some to go by.")
        return
    groups = recruiting.recruiting_needs(dataset, traits)
    text.say(findings.recruiting_finding(groups))
    left, right = st.columns(2, gap="large")
    with left:
        table(groups, "recruiting", {"share": percent("Share of labels")})
        text.note("Too few is under five annotators, or under half of an even share.")
    with right:
        most = len(dataset.annotators)
        size = st.number_input("A balanced panel of", 1, most, min(12, most), width=200)
        table(recruiting.balanced_panel(dataset, traits, size), "panel", verbatim=True)


def words(runs: list[Run]) -> None:
    """Any post under any run."""
    left, right = st.columns([1, 2])
    with left:
        run = view.choose_run(runs)
    typed = right.text_input("Type a post", placeholder="Or pick a held-out one below")
    card = st.container(border=True)
    held_out = cached.results(run).held_out
    posts = held_out.dataset.items.filter(["text", "context"])
    posts = posts.assign(uncertainty=held_out.uncertainty).nlargest(POSTS_LISTED, "uncertainty")
    item = pick_row(posts, "posts", height=300)
    with card:
        if not typed.strip():
            highlights.show(run, posts.at[item, "text"], posts.loc[item].get("context"), item)
            return
        highlights.show(run, typed)
        if which := new_posts_note(run.spec.splitting):
            text.note(which)


def newest(task: str | None = None) -> dict[str, Run]:
    """The newest finished run of each method, with plain `aware` last."""
    runs = {run.spec.settings.model: run for run in view.finished_runs(task)}
    return {model: runs[model] for model in [*AWARE[1:], AWARE[0]] if model in runs}


@st.fragment
def show_training(*, first: bool) -> None:
    """The methods, the number of seeds, and the button that queues them."""
    box = st.container(border=True) if first else st.expander("Train again, or on other tasks")
    with box, text.errors_as_messages():
        models = [name for name in AWARE if training.tick(name, name != "aware")]
        seeds = st.number_input("Seeds", 1, 20, 3, help="Each is one more fit.", width=160)
        tasks = view.task_names()
        everywhere = len(tasks) > 1 and st.checkbox(f"On all {len(tasks)} tasks")
        with st.popover("Settings"):
            common = training.choose_settings()
        chosen = [replace(common, model=model) for model in models]
        training.launch(chosen, Splitting(repeats=seeds), tasks if everywhere else None)
