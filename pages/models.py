"""Models: train on the annotators' labels, and compare on held-out items."""

from pages.widgets import run_comparison, run_list, state, text, training_form

dataset = state.page_dataset()
if not dataset.has_text:
    text.needs(
        "Models learn from the items' texts, and this dataset has none.",
        "data",
        "Import it again with a text column",
    )
runs = state.workspace().runs.on(dataset)
finished = [run for run in runs if run.status().state == "done"]

if finished:
    with text.errors_as_messages():
        run_comparison.show(finished)
elif not runs:
    text.finding(
        "No model has been trained on this dataset yet. Train the majority baseline beside models "
        "that keep the annotators apart, and see which predicts them better."
    )
run_list.unfinished([run for run in runs if run not in finished])
with text.errors_as_messages():
    training_form.show(first=not runs)
if finished:
    run_list.details(finished)
