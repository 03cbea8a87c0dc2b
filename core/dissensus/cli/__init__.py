"""The `dissensus` command. Each subcommand parses, calls the library and prints."""

import sys

import typer

from dissensus.cli import (
    agreement,
    bias,
    clusters,
    data,
    evaluation,
    importing,
    labels,
    predict,
    prepare,
    rationales,
    report,
    review,
    serve,
    training,
    transfer,
)
from dissensus.errors import DissensusError
from dissensus.runtime import tune_process

app = typer.Typer(
    help="See whom the majority label leaves out, and train models that keep every perspective. "
    "With no command, opens the dashboard.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.callback(invoke_without_command=True)(serve.by_default)
app.command("serve")(serve.serve)
app.command("prepare")(prepare.prepare)
app.command("import")(importing.import_)
app.command("corpora")(importing.corpora)
app.command("list")(data.list_)
app.command("delete")(data.delete)
app.command("agreement")(agreement.agreement)
app.command("cluster")(clusters.cluster)
app.command("labels")(labels.labels)
app.command("release")(labels.release)
app.command("train")(training.train)
app.command("resume")(training.resume)
app.command("evaluate")(evaluation.evaluate)
app.command("compare")(evaluation.compare)
app.command("predict")(predict.predict)
app.command("queue")(review.queue)
app.command("decisions")(review.decisions)
app.command("routing")(review.routing)
app.command("rationales")(rationales.rationales)
app.command("highlight")(rationales.highlight)
app.command("bias")(bias.bias)
app.command("report")(report.report)
app.command("export")(transfer.export)
app.command("load")(transfer.load)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends it with one message and no traceback."""
    tune_process()
    try:
        app(arguments, prog_name="dissensus")
    except DissensusError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
