"""`dissensus predict`, `queue`, `decisions` and `routing`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Argument, Option

from dissensus.agreement.violations import flagged_labels
from dissensus.cli.evaluation import task_to_name
from dissensus.cli.options import Json, Out, Ray, RunName, Safe, check_out, split_list
from dissensus.cli.output import progress_bar, reply, warn
from dissensus.data import DissensusError
from dissensus.data.wording import count, quoted
from dissensus.findings.models import new_posts_note
from dissensus.findings.record import paragraph
from dissensus.findings.review import (
    policy_findings,
    progress_finding,
    routing_finding,
    unfamiliar_finding,
)
from dissensus.importing.posts import Headings, read_posts, stream_posts
from dissensus.models.cut_posts import CutPosts
from dissensus.models.progress import Progress
from dissensus.publish.table_files import check_destination, write_pieces, write_table
from dissensus.review.policy import Policy
from dissensus.review.scoring import NO_TEXT, Aim, column_warnings, posts_of, unknown_annotators
from dissensus.workspace.judge_run import JudgeRun
from dissensus.workspace.workspace import Workspace

NAMED = 3
ORDER_HELP = (
    "Rank by uncertainty (how much people would disagree), doubt (the chance that the model has "
    "their majority wrong) or harm."
)
Flag = Annotated[str | None, Option(metavar="LABEL,…", help="The labels that are violations.")]
Sheet = Annotated[str | None, Option(help="Which sheet of a workbook.")]
Text = Annotated[str | None, Option(metavar="COLUMN", help="The posts; by default as imported.")]
Context = Annotated[str | None, Option(metavar="COLUMN", help="What they reply to; '' for none.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Of a text file, such as cp1250.")]


def predict(
    name: RunName,
    file: Annotated[Path, Argument(help="A table with text, and maybe context and annotator.")],
    out: Out,
    text: Text = None,
    context: Context = None,
    annotator: Annotated[
        str | None, Option(metavar="COLUMN", help="Whose label to predict; '' for the majority.")
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    aim: Annotated[Aim, Option(help="Decide for least error, or for best F1.")] = "error",
    policy: Annotated[str | None, Option(help="Also apply this saved policy.")] = None,
    ray: Ray = None,
    safe: Safe = False,
    json: Json = False,
) -> None:
    """Add a prediction, with its probability, uncertainty and doubt, to each row of posts."""
    check_out(out, file)
    workspace = Workspace()
    run = workspace.runs.get(name)
    rule = None if policy is None else workspace.policies.get(run, policy)
    check_destination(out)
    chosen = {"text": text, "context": context, "annotator": annotator, "encoding": encoding}
    headings, card = Headings(run.spec.headings, chosen), run.card()
    header, has_context, rows, empty, unfamiliar = pd.DataFrame(), False, 0, 0, 0
    cut = CutPosts(card, run.encoder)
    unseen: set[str] = set()

    def read() -> Iterator[pd.DataFrame]:
        nonlocal header, has_context
        for piece in stream_posts(file, sheet, headings, warn):
            header, posts = piece.head(0), posts_of(piece, headings)
            has_context = has_context or bool(posts["context"].notna().any())
            cut.add(posts)
            if len(unseen) < NAMED + 1:
                unseen.update(unknown_annotators(card.voters, posts))
            yield piece

    def scored(progress: Progress) -> Iterator[pd.DataFrame]:
        nonlocal rows, empty, unfamiliar
        for piece in run.predict_pieces(
            read(), chosen=chosen, aim=aim, policy=rule, ray=ray, progress=progress
        ):
            rows, empty = rows + len(piece), empty + int(piece["prediction"].isna().sum())
            unfamiliar += int(piece["unfamiliar"].sum())
            yield piece
        if empty == rows:
            raise DissensusError(NO_TEXT)

    with progress_bar() as progress:
        write_pieces(scored(progress), out, safe=safe)
    for warning in (*column_warnings(card, header, headings, has_context), *cut.warnings()):
        warn(warning)
    if unfamiliar:
        warn(unfamiliar_finding(unfamiliar))
    if unseen and run.spec.judge:
        warn("An outside judge knows no annotator, so every row gets its own label.")
    elif unseen and not card.voters.voter_of:
        warn("The run learnt from anonymous votes, so every row gets the predicted majority.")
    elif unseen:
        names = quoted(sorted(unseen)[:NAMED]) + (" among others" if len(unseen) > NAMED else "")
        warn(f"The run doesn't know {names}; their rows get the predicted majority.")
    if run.spec.simulated:
        warn("This run learnt from simulated labels. Don't act on its predictions.")
    if empty:
        warn(f"No prediction for {count(empty, 'row')} without a text.")
    done = f"Wrote {count(rows, 'row')} to {out}."
    reply(
        json,
        {"rows": rows},
        done,
        _columns_read(headings.find(header.columns)),
        new_posts_note(run.spec.splitting),
    )


def queue(
    run: RunName,
    name: Annotated[str, Option(help="A name for the queue.")],
    file: Annotated[Path | None, Argument(help="New posts; else the run's held-out items.")] = None,
    flag: Flag = None,
    text: Text = None,
    context: Context = None,
    annotator: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Affects no prediction: a queue predicts the majority."),
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    order: Annotated[str, Option(help=ORDER_HELP)] = "uncertainty",
    out: Annotated[Path | None, Option(help="Also write the ranked posts to this file.")] = None,
    safe: Safe = False,
    json: Json = False,
) -> None:
    """Score posts, and queue them for the dashboard's Review page."""
    check_out(out, file)
    if out:
        check_destination(out)
    workspace = Workspace()
    scorer = workspace.runs.get(run)
    chosen = {"text": text, "context": context, "annotator": annotator, "encoding": encoding}
    if not file and (given := [option for option, value in chosen.items() if value is not None]):
        raise DissensusError(f"--{given[0]} describes a file of new posts, and none is given.")
    posts = read_posts(file, sheet, Headings(scorer.spec.headings, chosen), warn) if file else None
    made = workspace.queues.create(
        name,
        scorer,
        posts,
        flagged=split_list(flag),
        text=text,
        context=context,
        order=order,
        warn=warn,
    )
    with progress_bar() as progress:
        size = len(made.wait(progress).posts)
    if posts is not None and len(posts) > size:
        warn(f"Left out {count(len(posts) - size, 'row')} without a text.")
    if unfamiliar := int(made.posts["unfamiliar"].sum()):
        warn(unfamiliar_finding(unfamiliar))
    lines = [f'Queued {count(size, "post")} as "{name}".']
    if file:
        lines.append(_columns_read(made.spec.columns | {"annotator": ""}))
    if out:
        write_table(made.ranked().reset_index(), out, safe=safe)
        lines.append(f"Wrote them to {out}, ranked by {order}.")
    reply(json, {"posts": size}, *lines)


def _columns_read(columns: dict[str, str]) -> str:
    return "Columns: " + "; ".join(f"{role} = {name}" for role, name in columns.items() if name)


def decisions(
    name: Annotated[str, Argument(metavar="QUEUE", help="A queue's name.")],
    out: Annotated[Path | None, Option(help="A .csv, .tsv, .parquet or .jsonl file.")] = None,
    history: Annotated[bool, Option("--history", help="Write every step, undos too.")] = False,
    add: Annotated[bool, Option("--add", help="Add them to a new dataset version.")] = False,
    safe: Safe = False,
    json: Json = False,
) -> None:
    """Count a queue's decisions, write them to a file, or add them to its dataset."""
    check_out(out)
    queues = Workspace().queues
    found = queues.get(name)
    states = found.log.standing()["state"]
    document = {"posts": len(found.posts)}
    document |= {state: int((states == state).sum()) for state in ("decided", "escalated")}
    lines = [str(progress_finding(found.posts, states))]
    if out:
        check_destination(out)
        table = found.history() if history else found.decisions()
        write_table(table.reset_index(), out, safe=safe)
        lines.append(f"Wrote {count(len(table), 'row')} to {out}.")
    elif history:
        raise DissensusError("--history needs --out, the file to write it to.")
    added = {}
    if add:
        info = queues.add_to_dataset(name, warn=warn)
        added = {"dataset": info.name, "version": info.version}
        lines.append(f'Saved version {info.version} of "{info.name}".')
    reply(json, document | added, *lines)


def routing(
    name: RunName,
    budget: Annotated[float, Option(help="The share of the posts that people review.")] = 0.2,
    flag: Flag = None,
    allow_below: Annotated[float, Option(help="Allow under this harm.")] = Policy.allow_below,
    remove_from: Annotated[float, Option(help="Remove from this harm.")] = Policy.remove_from,
    review_from: Annotated[float | None, Option(help="Review from this uncertainty.")] = None,
    save: Annotated[str | None, Option(help="Save the policy under this name.")] = None,
    json: Json = False,
) -> None:
    """The errors that a review budget catches, and what a policy would do, on held-out items."""
    workspace = Workspace()
    run = workspace.runs.get(name)
    document: dict[str, object] = dict.fromkeys(["caught", "policy"])
    lines = []
    try:
        routed = run.routing()
    except DissensusError as error:
        lines.append(str(error))
    else:
        at = routed.at(budget)
        lines.append(str(routing_finding(routed, at).on_task(task_to_name(run))))
        ways = ("uncertainty", "softmax", "random", "doubt")
        document["caught"] = dict(zip(ways, at.caught, strict=True)) | {
            "interval": at.interval,
            "doubt_interval": at.doubt_interval,
            "softmax_on_its_own_errors": at.baseline_alone,
        }
    if (flagged := flagged_labels(run.card().scale, split_list(flag))) or save:
        policy = Policy(
            flagged, allow_below=allow_below, remove_from=remove_from, review_from=review_from
        )
        tried = policy.tried_on(run.held_out())
        lines += [policy.describe(), paragraph(*policy_findings(tried))]
        if isinstance(run, JudgeRun):
            lines.append(paragraph(run.policy_in_its_terms(policy)))
        document["policy"] = tried.counts.sum(axis=1).to_dict() | {
            "wrongful_removals": len(tried.wrongful_removals),
            "missed_violations": len(tried.missed_violations),
            "unfamiliar": int(tried.posts["unfamiliar"].sum()),
        }
        if save:
            workspace.policies.save(run, save, policy)
            lines.append(f'Saved the policy "{save}".')
    reply(json, document, *lines)
