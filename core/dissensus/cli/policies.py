"""`dissensus routing`."""

from dataclasses import asdict
from typing import Annotated, Any

from typer import Option

from dissensus.agreement.violations import flagged_labels
from dissensus.cli.evaluation import task_to_name
from dissensus.cli.options import Flag, Json, RunName, only_if_given, split_list
from dissensus.cli.output import reply
from dissensus.data import DissensusError
from dissensus.findings import policy as findings
from dissensus.findings.record import Sentence, paragraph
from dissensus.findings.review import routing_finding
from dissensus.review.guarantee import PolicyChoice, Team
from dissensus.review.policy import Policy
from dissensus.workspace.judge_run import JudgeRun
from dissensus.workspace.run import Run
from dissensus.workspace.workspace import Workspace

USUAL_BUDGET = 0.2


def _share(help: str) -> Any:
    return Option(metavar="SHARE", help=help, callback=only_if_given, show_default=False)


def routing(
    name: RunName,
    budget: Annotated[float | None, _share("Of the posts, for people to review.")] = USUAL_BUDGET,
    max_missed: Annotated[float | None, _share("Of the violations, to allow at most.")] = None,
    max_wrongful: Annotated[float | None, _share("Of the removals, to be fine at most.")] = None,
    posts_a_day: Annotated[int | None, Option(help="With the next two, sets the budget.")] = None,
    reviewers: Annotated[int | None, Option(help="How many people review.")] = None,
    pace: Annotated[int | None, Option(help="The decisions that each makes in a day.")] = None,
    flag: Flag = None,
    allow_below: Annotated[float | None, _share("By hand: allow under this.")] = Policy.allow_below,
    remove_from: Annotated[float | None, _share("By hand: remove from this.")] = Policy.remove_from,
    review_from: Annotated[float | None, Option(help="Review from this uncertainty.")] = None,
    policy: Annotated[str | None, Option(help="Show this saved policy instead.")] = None,
    save: Annotated[str | None, Option(help="Save the policy under this name.")] = None,
    json: Json = False,
) -> None:
    """Choose a policy that keeps a ceiling on mistakes, and see what reviewing catches."""
    workspace = Workspace()
    run = workspace.runs.get(name)
    team = _team(budget, posts_a_day, reviewers, pace)
    budget = team.budget if team else budget
    has_ceiling = max_missed is not None or max_wrongful is not None
    given = {"allow_below": allow_below, "remove_from": remove_from, "review_from": review_from}
    by_hand = {threshold: value for threshold, value in given.items() if value is not None}
    if sum([has_ceiling, bool(by_hand), policy is not None]) > 1:
        raise DissensusError("Give ceilings, thresholds or a saved policy, and not two of those.")

    flagged = flagged_labels(run.card().scale, split_list(flag))
    rule, choice, feasible, lines = None, None, None, list[Sentence]()
    if policy is not None:
        rule = workspace.policies.get(run, policy)
    elif by_hand:
        rule = Policy(flagged, **by_hand)
    elif flagged or has_ceiling or save:
        choice = run.choose_policy(
            max_missed=max_missed,
            max_wrongful=max_wrongful,
            budget=USUAL_BUDGET if budget is None and not has_ceiling else budget,
            flagged=flagged,
        )
        rule, feasible = choice.policy, choice.feasible
        lead, *more = findings.choice_findings(choice, team)
        note = findings.TIME_FOR_CHECKS if team else None
        lines.append(paragraph(lead.on_task(task_to_name(run)), *more, note))
    outcome = _tried(workspace, run, rule, choice, lines) if rule else None
    if outcome and feasible is None:
        posts = outcome["allow"] + outcome["review"] + outcome["remove"]
        feasible = budget is None or bool(outcome["review"] <= budget * posts)
    caught = None if budget == 0 else _caught(run, budget or USUAL_BUDGET, lines)
    if rule and save:
        workspace.policies.save(run, save, rule)
        lines.append(f'Saved the policy "{save}".')
    outcome = outcome and outcome | {"feasible": feasible}
    reply(json, {"caught": caught, "policy": outcome, "feasible": feasible}, *lines)


def _team(budget: float | None, *sizes: int | None) -> Team | None:
    given = [size for size in sizes if size is not None]
    if given and (len(given) < len(sizes) or budget is not None):
        raise DissensusError("Give --posts-a-day, --reviewers and --pace together, or a --budget.")
    return Team(*given) if given else None


def _tried(
    workspace: Workspace,
    run: Run,
    policy: Policy,
    choice: PolicyChoice | None,
    lines: list[Sentence],
) -> dict[str, Any]:
    """A policy's thresholds and what it does on the held-out posts. It adds to the lines."""
    held_out = run.held_out()
    tried = policy.tried_on(held_out)
    lines += [policy.describe(), findings.guarantee_finding(policy, choice)]
    lines.append(paragraph(*findings.policy_findings(tried)))
    if isinstance(run, JudgeRun):
        lines.append(paragraph(run.policy_in_its_terms(policy)))
    lines += findings.mistake_findings(policy, held_out, workspace.runs.dataset_of(run))
    return {
        **asdict(policy),
        **tried.counts.sum(axis=1).to_dict(),
        "violations": tried.counts["violations"].sum(),
        "wrongful_removals": len(tried.wrongful_removals),
        "missed_violations": len(tried.missed_violations),
        "unfamiliar": int(tried.posts["unfamiliar"].sum()),
    }


def _caught(run: Run, budget: float, lines: list[Sentence]) -> dict[str, Any] | None:
    """The model's errors that a budget catches, which also adds to the lines."""
    try:
        routed = run.routing()
    except DissensusError as error:
        lines.append(str(error))
        return None
    at = routed.at(budget)
    lines.append(routing_finding(routed, at).on_task(task_to_name(run)))
    return dict(zip(("uncertainty", "softmax", "random", "doubt"), at.caught, strict=True)) | {
        "interval": at.interval,
        "doubt_interval": at.doubt_interval,
        "softmax_on_its_own_errors": at.baseline_alone,
    }
