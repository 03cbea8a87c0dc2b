"""Testing a run on another dataset."""

import streamlit as st

from dissensus.dataset import Dataset
from dissensus.evaluation.comparison import Comparison, comparison_finding
from dissensus.evaluation.other_data import shared_ids_note, suggested_labels
from dissensus.evaluation.results import compare_results
from dissensus.workspace.run import Run
from pages.widgets import cached, state, text
from pages.widgets.models import comparison


def show(run: Run) -> None:
    """The choice of dataset and labels, then the comparison there."""
    datasets, card = state.workspace().datasets, run.card()
    names = [name for name in datasets.names() if name != state.dataset_name()]
    row = st.container(horizontal=True)
    name = row.selectbox("Test on", names, index=None, placeholder="Another dataset", width=320)
    if name is None:
        text.note("Any imported dataset with texts will do, even one with only aggregated labels.")
        return
    tasks = datasets.info(name).task_names
    task = row.selectbox("Its task", tasks, width=240) if len(tasks) > 1 else None
    dataset, ours = datasets.load(name, task), card.scale.labels
    with st.container(horizontal=True):
        labels = {
            theirs: st.selectbox(
                text.literal(f'Its "{theirs}" means'),
                ours,
                index=None if guess is None else ours.index(guess),
                key=f"map:{run.folder.name}:{dataset.fingerprint}:{theirs}",
                width=200,
            )
            for theirs, guess in suggested_labels(dataset.scale, card.scale).items()
        }
    note = shared_ids_note(dataset, card)
    new = bool(note) and st.checkbox("Its annotators are other people", help=note)
    asked = run.name, dataset.fingerprint, labels, new
    if st.button("Test", type="primary", disabled=None in labels.values()):
        st.session_state["tested"] = asked
    if st.session_state.get("tested") == asked:
        result = _tested(run, dataset, {k: str(label) for k, label in labels.items()}, new)
        text.say(comparison_finding(result))
        comparison.show(result, f'the posts of "{name}" that it was not trained on', "other")


@cached.cached("Predicting its posts")
def _tested(run: Run, dataset: Dataset, labels: dict[str, str], new: bool) -> Comparison:
    return compare_results({run.name: run.results_on(dataset, labels, new)})
