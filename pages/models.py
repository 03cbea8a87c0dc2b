"""Models: train on the annotators' labels, and compare on held-out items."""

from pages.widgets import run_comparison, run_list, state, text, training_form

dataset = state.page_dataset()
state.require_text(dataset)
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
for folder in state.workspace().runs.unreadable():
    text.warn(f"The run in {folder} is damaged and can't be read.")
run_list.unfinished([run for run in runs if run not in finished])
with text.errors_as_messages():
    training_form.show(first=not runs)
if finished:
    run_list.details(finished)
