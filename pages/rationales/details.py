"""The rationales by value, by post and by task, and what they mean for recruiting."""

from dataclasses import replace
from functools import partial

import streamlit as st

from dissensus.data import Dataset, DissensusError
from dissensus.data.traits import MISSING, with_missing
from dissensus.data.wording import quoted
from dissensus.evaluation import recruiting
from dissensus.evaluation.rationales import Rationales, side_by_side
from dissensus.evaluation.splits import Splitting
from dissensus.figures.rationales import PASSES, PASSES_NOTE, importance_bars, push_bars, task_grid
from dissensus.findings import rationales as findings
from dissensus.findings.models import new_posts_note
from dissensus.models.catalog import MODELS
from dissensus.workspace.run import Run
from pages.widgets import cached, highlights, items, state, text, training, view
from pages.widgets.items import Items
from pages.widgets.show import chart, percent, pick_row, table

POSTS_LISTED = 500
rationales_of = cached.cached("Opening the rationales")(Run.rationales)
AWARE = [name for name, entry in MODELS.items() if entry.gives_rationales]


def ranking(runs: dict[str, Run], chosen: str, dataset: Dataset) -> None:
    """Every method's ranking. A click opens the posts on which the chosen one uses the trait."""
    methods = {model: rationales_of(run) for model, run in runs.items()}
    result, importance = methods[chosen], side_by_side(methods)
    if blanks := findings.blanks_finding(result):
        text.say(blanks)
    items.chart(
        importance_bars(methods),
        "importance",
        lambda point: _moved(result, dataset, importance.index[round(point["y"])]),
    )
    text.note(f"{findings.IMPORTANCE} With several seeds, lines span them. {PASSES_NOTE}")
    table(importance.join(result.traits[["from_missing", "p"]]), "importance")


def by_value(result: Rationales, dataset: Dataset) -> None:
    """Which way each value of a trait pushes, and on which posts."""
    traits = list(result.traits.index)
    trait = next((each for each in traits if each == state.chosen("trait")), traits[0])
    box = state.bound("trait", trait, partial(state.remember, "trait"))
    st.selectbox("Trait", traits, width=320, **box)
    values = result.by_value(dataset, trait)
    text.say(findings.push_finding(result, trait, dataset))
    left, right = st.columns(2, gap="large")
    toward = quoted(values["toward"].iloc[:1])
    with left:
        title = f"How far the model moves the chance of {toward}"
        if dataset.scale.kind == "ordinal":
            title = f"Points by which the model moves toward {toward}"
        items.chart(
            push_bars(values["push"].head(30), title, by_group=True),
            "pushes",
            lambda point: _moved(result, dataset, trait, values.index[round(point["y"])]),
        )
    with right:
        table(values.drop(columns="toward"), "values")
        text.note(
            "Push is the model's. Observed is how far the group's own labels lie from those of "
            "others on the same posts."
        )
    moved = partial(_moved, result, dataset, trait)
    items.button("Read the posts where this trait moves the model most", moved, "moved")


def _moved(result: Rationales, dataset: Dataset, trait: str, group: str | None = None) -> Items:
    """The held-out posts on which a trait, or one of its values, moves the model most."""
    groups = with_missing(dataset.groups(trait))
    about = groups[groups != MISSING if group is None else groups == group]
    value = quoted([trait]) if group is None else f"{quoted([trait])} being {quoted([group])}"
    try:
        posts = result.posts(dataset.groups(trait), about.index)
    except DissensusError as error:
        return Items(str(error), dataset, [])
    more = posts[["votes", "push"]].rename(columns={"votes": "by_group"})
    title = f"The unseen posts on which {value} moves the model most."
    return Items(title, dataset, posts.index, list(about.index), more)


def one_label(result: Rationales) -> None:
    """The traits that were kept for one annotator on one post."""
    posts = result.most_moved().head(POSTS_LISTED)
    left, right = st.columns([3, 1])
    item = left.selectbox(
        "Post",
        posts.index,
        format_func=lambda item: items.option(posts, item, 110),
    )
    said = result.labels_on(item)
    annotator = right.selectbox("Annotator", said.index, format_func=lambda a: f"{a}: {said[a]}")
    items.quote(posts.at[item, "text"], posts.loc[item].get("context"))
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
    text.note(
        f"How much {model} relies on each trait. {PASSES} clearly goes with that task's labels."
    )
    table(side_by_side(tasks), "tasks", verbatim=True)


def recruit(result: Rationales, dataset: Dataset) -> None:
    """Under-represented groups along the traits that pass, and a balanced panel."""
    traits = st.multiselect("Traits to balance", result.traits.index, result.passing)
    if not traits:
        reason = "" if result.passing else "No trait clearly goes with the labels. "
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
            post = posts.loc[item]
            highlights.show(
                run, post["text"], post.get("context"), item, blurred=state.blurs_text()
            )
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
