"""`dissensus queue` and `decisions`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from typer import Argument, Option

from dissensus.cli import options
from dissensus.cli.options import Json, Safe, check_out, only_if_given, split_list
from dissensus.cli.output import progress_bar, reply, warn
from dissensus.cli.predict import columns_read
from dissensus.data import DissensusError
from dissensus.data.wording import count
from dissensus.findings import quality
from dissensus.findings.record import Sentence, paragraph
from dissensus.findings.review import STATES, progress_finding, receipt_finding, unfamiliar_finding
from dissensus.importing.posts import Headings, read_posts
from dissensus.importing.readers.text import decode
from dissensus.importing.source import load
from dissensus.publish.table_files import check_destination, write_table
from dissensus.review.checks import UNCHECKED, QueueSettings
from dissensus.workspace.queue import Queue
from dissensus.workspace.workspace import Workspace

ORDER_HELP = (
    "Rank by uncertainty (how much people would disagree), doubt (the chance that the model has "
    "their majority wrong), harm, or a column of the posts."
)


def queue(
    run: options.RunName,
    name: Annotated[str, Option(help="A name for the queue.")],
    file: Annotated[Path | None, Argument(help="New posts; else the run's held-out items.")] = None,
    policy: Annotated[str | None, Option(help="Queue only what this saved policy sends.")] = None,
    append: Annotated[
        bool, Option("--append", help="Add the file to the queue, or change its settings.")
    ] = False,
    empty: Annotated[bool, Option("--empty", help="Start it without posts.")] = False,
    guidelines: Annotated[Path | None, Option(help="A text file to show reviewers.")] = None,
    reasons: Annotated[str | None, Option(metavar="CODE,…", help="For decisions.")] = None,
    sample: Annotated[
        float | None, Option(help="The share of all posts to check the policy on; at first 0.05.")
    ] = None,
    second_opinions: Annotated[
        float | None,
        Option(help="The share of uncontested posts to review twice; with a policy, at first 0.1."),
    ] = None,
    one_reviewer: Annotated[bool, Option("--one-reviewer", help="Review no post twice.")] = False,
    flag: options.Flag = None,
    text: options.Text = None,
    context: options.ReplyTo = None,
    annotator: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Affects no prediction: a queue predicts the majority."),
    ] = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    order: Annotated[str | None, Option(help=ORDER_HELP, callback=only_if_given)] = "uncertainty",
    out: Annotated[Path | None, Option(help="Also write all its posts, ranked, here.")] = None,
    safe: Safe = False,
    json: Json = False,
) -> None:
    """Score posts, pass them through a policy, and queue them for the dashboard's Review page."""
    check_out(out, file, guidelines)
    if out:
        check_destination(out)
    workspace = Workspace()
    scorer, queues = workspace.runs.get(run), workspace.queues
    chosen = {"text": text, "context": context, "annotator": annotator, "encoding": encoding}
    if not file and (given := [option for option, value in chosen.items() if value is not None]):
        raise DissensusError(f"--{given[0]} describes a file of new posts, and none is given.")
    if empty and (file or append):
        raise DissensusError("--empty starts a new queue, without a file.")
    earlier = _to_append_to(queues.get(name), scorer.id, flag, order) if append else None
    headings = Headings(earlier.headings(scorer) if earlier else scorer.spec.headings, chosen)
    posts = read_posts(file, sheet, headings, warn) if file else None

    changes: dict[str, Any] = {"policy": policy, "reasons": split_list(reasons), "sample": sample}
    changes |= {"guidelines": guidelines and _read(guidelines), "second_opinions": second_opinions}
    usual = earlier.settings if earlier else QueueSettings() if policy else UNCHECKED
    settings = replace(usual, **{key: value for key, value in changes.items() if value is not None})
    settings = replace(settings, second_opinions=None) if one_reviewer else settings
    if earlier:
        queues.configure(name, settings)
        if posts is not None:
            queues.add(name, posts, text=text, context=context, warn=warn)
    else:
        queues.create(
            name,
            scorer,
            pd.DataFrame() if empty else posts,
            flagged=split_list(flag),
            text=text,
            context=context,
            order=order or "uncertainty",
            settings=settings,
            warn=warn,
        )
    made = queues.get(name)
    lines: list[Sentence] = []
    document: dict[str, Any] = {}
    if file or not (append or empty):
        document = _receipt(made, posts, lines)
    lines.append(f'Queue "{name}" has {count(len(made.posts), "post")} for people.')
    if posts is not None:
        lines.append(columns_read(headings.find(posts.columns) | {"annotator": ""}))
    if out:
        write_table(made.ranked().reset_index(), out, safe=safe)
        lines.append(f"Wrote all its posts to {out}, ranked by {made.spec.order}.")
    reply(json, {"posts": len(made.posts)} | (document if policy or append else {}), *lines)


def _to_append_to(queue: Queue, run_id: str, flag: str | None, order: str | None) -> Queue:
    if queue.spec.run_id != run_id:
        raise DissensusError(f'Queue "{queue.name}" is scored by another run, "{queue.spec.run}".')
    if flag or order:
        raise DissensusError("--flag and --order are for a new queue.")
    return queue


def _read(guidelines: Path) -> str:
    return decode(load(guidelines))[0].strip()


def _receipt(queue: Queue, given: pd.DataFrame | None, lines: list[Sentence]) -> dict[str, Any]:
    """Wait for the scores, and say what became of the posts."""
    with progress_bar() as progress:
        receipt = queue.wait(progress).incoming.receipt()
    if not receipt:  # someone else has added another file since
        return {}
    new = receipt.allow + receipt.review + receipt.remove
    if given is not None and (blank := len(given) - new - receipt.repeats):
        warn(f"Left out {count(blank, 'row')} without a text.")
    if unfamiliar := int(queue.posts["unfamiliar"].tail(receipt.held).sum()):
        warn(unfamiliar_finding(unfamiliar))
    lines.append(receipt_finding(receipt))
    return {"added": receipt._asdict()}


def decisions(
    name: Annotated[str, Argument(metavar="QUEUE", help="A queue's name.")],
    out: Annotated[Path | None, Option(help="A .csv, .tsv, .parquet or .jsonl file.")] = None,
    history: Annotated[bool, Option("--history", help="Write every step, undos too.")] = False,
    add: Annotated[bool, Option("--add", help="Add them to a new dataset version.")] = False,
    safe: Safe = False,
    json: Json = False,
) -> None:
    """Count and check a queue's decisions, write them to a file, or add them to its dataset."""
    check_out(out)
    queues = Workspace().queues
    found = queues.get(name)
    oversight = found.oversight()
    states = oversight.standing["state"]
    document: dict[str, Any] = {"posts": len(oversight.posts), "live": None}
    document |= {state: int((states == state).sum()) for state in STATES}
    lines: list[Sentence] = [progress_finding(oversight.posts, states, found.arrivals.count())]
    if oversight.recent:
        policy, rates, _ = oversight.recent
        breaches = quality.breaches(rates, policy)
        for breach in breaches:
            warn(breach)
        status = quality.guarantee_status(rates, policy)
        lines += [
            quality.volume_finding(oversight),
            paragraph(status, *quality.rate_findings(rates)),
        ]
        document["live"] = rates.posts.to_dict() | {"guarantee_broken": bool(breaches)}
        for rate in ("missed", "wrongful", "prevalence"):
            document["live"][rate] = getattr(rates, rate)._asdict()
    if oversight.reviewers:
        lines.append(quality.second_opinions_finding(oversight))
    if out:
        check_destination(out)
        table = found.history() if history else found.decisions()
        write_table(table.reset_index(), out, safe=safe)
        lines.append(f"Wrote {count(len(table), 'row')} to {out}.")
    elif history:
        raise DissensusError("--history needs --out, the file to write it to.")
    if add:
        info = queues.add_to_dataset(name, warn=warn)
        document |= {"dataset": info.name, "version": info.version}
        lines.append(f'Saved version {info.version} of "{info.name}".')
    reply(json, document, *lines)
