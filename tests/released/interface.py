"""What programs rely on: arguments with their defaults, options, and JSON keys."""

import io
import json
import shlex
from contextlib import redirect_stdout, suppress
from inspect import signature

import typer

import dissensus
from dissensus import cli
from dissensus.agreement.screening import Screening
from dissensus.cli.commands import app
from dissensus.publish.bundle import Bundle
from dissensus.workspace.clusterings import Clusterings
from dissensus.workspace.datasets import Datasets
from dissensus.workspace.policies import Policies
from dissensus.workspace.queue import Queue
from dissensus.workspace.queues import Queues
from dissensus.workspace.run import Run
from dissensus.workspace.runs import Runs

METHODS = {
    dissensus.Dataset: "binarised groups only_items votes",
    dissensus.Policy: "tried_on",
    dissensus.Recipe: "from_json to_json",
    dissensus.SavedClustering: "of",
    dissensus.Selection: "apply",
    dissensus.Settings: "preset",
    dissensus.Workspace: "copies_of delete_copies open",
    Datasets: "delete exclude load names save",
    Bundle: "plot write zipped",
    Screening: "chosen flagged",
    Clusterings: "all as_traits delete get save",
    Runs: "all delete estimate export get load resume save_judge start start_classifier",
    Run: "cancel choose_policy evaluate held_out highlight predict rationales routing status wait",
    Policies: "all delete get save",
    Queues: "add add_to_dataset all configure create delete get",
    Queue: "decide decisions escalate history wait",
}
# In the recorded workspace, from a folder with posts.csv.
COMMANDS = """
list
agreement 'Démo / part' --version 1 --by 'targeted online'
cluster 'Démo / part' --version 1 --method kpca -k 2
labels 'Démo / part' --out labels.csv
release 'Démo / part' --out release.csv
import release.csv --name again
evaluate pooled --by 'targeted online'
compare pooled majority
predict pooled posts.csv --out scored.csv
export pooled --out run.zip
load run.zip
queue pooled --name another
decisions 'held out'
routing pooled
rationales aware-hard
highlight pooled 'get lost'
bias demo
clean 'Démo / part' --lowest-kappa 2
plan 'Démo / part' --budget 20 --by age
rounds 'Démo / part'
audit demo
"""


def read_signatures():
    public = {name: getattr(dissensus, name) for name in dissensus.__all__}
    del public["DissensusError"]  # which takes what any exception does
    for owner, names in METHODS.items():
        public |= {f"{owner.__name__}.{name}": getattr(owner, name) for name in names.split()}
    commands = typer.main.get_command(app).commands
    return {name: arguments(function) for name, function in public.items()} | {
        f"dissensus {name}": options(command) for name, command in commands.items()
    }


def arguments(function):
    found = {}
    for place, each in enumerate(signature(function).parameters.values()):
        default = getattr(each.default, "__name__", repr(each.default))
        if each.default is each.empty:
            default = "required"
        found[each.name] = default if each.kind == each.KEYWORD_ONLY else f"{place}: {default}"
    return found


def options(command):
    found = {}
    for place, each in enumerate(command.params):
        for name in (*each.opts, *each.secondary_opts):
            key = name if name.startswith("-") else f"argument {place}"
            found[key] = "required" if each.required else repr(each.default)
    return found


def read_json_keys():
    keys = {}
    for arguments in map(shlex.split, COMMANDS.strip().splitlines()):
        with redirect_stdout(out := io.StringIO()), suppress(SystemExit):
            cli.main([*arguments, "--json"])
        keys[arguments[0]] = " ".join(sorted(keys_of(json.loads(out.getvalue()))))
    return keys


def keys_of(value, path=""):
    """Paths such as `anova.p`. A mapping from annotators counts as one."""
    if isinstance(value, list):
        return {path}.union(*(keys_of(each, path) for each in value))
    if isinstance(value, dict) and path != "clusters":
        paths = {f"{path}.{key}".lstrip(".").replace(" ", "_"): each for key, each in value.items()}
        return {path}.union(*(keys_of(each, inner) for inner, each in paths.items()))
    return {path}
