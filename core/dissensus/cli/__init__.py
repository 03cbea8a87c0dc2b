"""The `dissensus` command. Each subcommand parses, calls the library and prints."""

import sys

import typer

from dissensus.cli import (
    agreement,
    api,
    audit,
    bias,
    clusters,
    curation,
    evaluation,
    importing,
    policies,
    predict,
    publish,
    queues,
    rationales,
    serve,
    training,
    workspace,
)
from dissensus.data import DissensusError
from dissensus.jobs.process import tune_process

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
app.command("prepare")(serve.prepare)
app.command("import")(importing.import_)
app.command("corpora")(importing.corpora)
app.command("list")(workspace.list_)
app.command("delete")(workspace.delete)
app.command("agreement")(agreement.agreement)
app.command("cluster")(clusters.cluster)
app.command("clean")(curation.clean)
app.command("plan")(curation.plan)
app.command("rounds")(curation.rounds)
app.command("labels")(publish.labels)
app.command("release")(publish.release)
app.command("train")(training.train)
app.command("resume")(training.resume)
app.command("evaluate")(evaluation.evaluate)
app.command("compare")(evaluation.compare)
app.command("audit")(audit.audit)
app.command("predict")(predict.predict)
app.command("routing")(policies.routing)
app.command("queue")(queues.queue)
app.command("decisions")(queues.decisions)
app.command("api")(api.api)
app.command("rationales")(rationales.rationales)
app.command("highlight")(rationales.highlight)
app.command("bias")(bias.bias)
app.command("report")(publish.report)
app.command("export")(workspace.export)
app.command("load")(workspace.load)


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends it with one message and no traceback."""
    tune_process()
    try:
        app(arguments, prog_name="dissensus")
    except DissensusError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
