"""The subcommands, by job. A command's module is imported only when that command is asked for."""

import ast
import shutil
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperGroup

from dissensus.cli.serve import by_default
from dissensus.cli.terminal import printable

# For each command, its module in this package and its function there.
JOBS = {
    "Look at the data": {
        "import": "importing.import_",
        "corpora": "importing.corpora",
        "agreement": "agreement.agreement",
        "cluster": "clusters.cluster",
    },
    "Curate the labels": {
        "clean": "curation.clean",
        "plan": "curation.plan",
        "rounds": "curation.rounds",
        "labels": "publish.labels",
        "release": "publish.release",
    },
    "Check a model": {
        "train": "training.train",
        "resume": "training.resume",
        "evaluate": "evaluation.evaluate",
        "compare": "evaluation.compare",
        "audit": "audit.audit",
        "rationales": "rationales.rationales",
        "highlight": "rationales.highlight",
        "bias": "bias.bias",
    },
    "Moderate posts": {
        "predict": "predict.predict",
        "routing": "policies.routing",
        "queue": "queues.queue",
        "decisions": "queues.decisions",
    },
    "Serve and present": {
        "serve": "serve.serve",
        "prepare": "prepare.prepare",
        "api": "api.api",
        "report": "publish.report",
    },
    "Keep the workspace": {
        "list": "workspace.list_",
        "export": "workspace.export",
        "load": "workspace.load",
        "delete": "workspace.delete",
    },
}
COMMANDS = {name: place for commands in JOBS.values() for name, place in commands.items()}
NAME_WIDTH = max(map(len, COMMANDS))


class LazyCommands(Mapping[str, Any]):
    """Each command by its name, imported as it is looked up."""

    def __getitem__(self, name: str) -> Any:
        module, function = COMMANDS[name].split(".")
        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        single.command(name)(getattr(import_module(f"dissensus.cli.{module}"), function))
        return typer.main.get_command(single)

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)


class CommandsByJob(TyperGroup):
    """The top command. Its help lists the others under their jobs, and imports none of them."""

    def __init__(self, **settings: Any) -> None:
        settings["commands"] = LazyCommands()
        super().__init__(**settings)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            if hasattr(error, "message"):  # a usage error, which Typer prints by itself
                error.message = printable(error.message)
            raise

    def format_help(self, ctx: Any, formatter: Any) -> None:
        # Typer never goes under 50 columns.
        formatter.width = min(formatter.width, shutil.get_terminal_size().columns - 1)
        super().format_help(ctx, formatter)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, commands in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(NAME_WIDTH), summary(name)) for name in commands])


def summary(name: str) -> str:
    """The first line of a command's docstring, read from its source."""
    module, function = COMMANDS[name].split(".")
    source = ast.parse(Path(__file__).with_name(f"{module}.py").read_bytes())
    functions = {node.name: node for node in source.body if isinstance(node, ast.FunctionDef)}
    return (ast.get_docstring(functions[function]) or "").partition("\n")[0]


app = typer.Typer(
    cls=CommandsByJob,
    help="See whom the majority label leaves out, and train models that keep every perspective. "
    "With no command, opens the dashboard.",
    epilog="For a command's options: dissensus COMMAND --help",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.callback(invoke_without_command=True)(by_default)
