"""`dissensus agreement`."""

from dataclasses import asdict
from typing import Annotated, Any

import pandas as pd
from typer import Option

from dissensus.agreement.annotators import read_annotators
from dissensus.agreement.cohesion import measure_cohesion
from dissensus.agreement.exclusion import compare_pools
from dissensus.agreement.groups import coverage, tukey
from dissensus.agreement.kappa import Rules, measure_agreement
from dissensus.agreement.majority import mean_spread
from dissensus.agreement.outvoted import compare_outvoting, measure_outvoting
from dissensus.agreement.release import TraitSplit, split_by
from dissensus.agreement.significance import MIN_GROUP
from dissensus.cli.curation import exclusion_document
from dissensus.cli.options import DatasetName, Exclude, Json, Task, TieRule, Version, Where, view_of
from dissensus.cli.output import print_json, print_largest_groups, print_table, records, say, warn
from dissensus.data import DissensusError
from dissensus.findings import agreement as findings
from dissensus.findings.cleaning import exclusion_findings
from dissensus.findings.coefficients import coefficient_findings, coefficient_table
from dissensus.findings.groups import anova_finding, assignment_warning, gap_finding, rates_finding
from dissensus.findings.outvoted import lead_findings, outvoted_finding, outvoted_gap_finding
from dissensus.findings.record import paragraph
from dissensus.findings.release import judge_release, release_verdict
from dissensus.workspace.workspace import Workspace


def agreement(
    name: DatasetName,
    by: Annotated[str | None, Option(metavar="TRAIT", help="Compare this trait's groups.")] = None,
    and_by: Annotated[str | None, Option(metavar="TRAIT", help="Cross it with this one.")] = None,
    ties: TieRule = "drop",
    leave_own_vote_out: Annotated[
        bool, Option("--leave-own-vote-out", help="Compare each with the others' majority.")
    ] = False,
    min_items: Annotated[
        int, Option(min=1, help="The fewest items for a kappa.")
    ] = Rules.min_items,
    min_group: Annotated[int, Option(min=2, help="The smallest group to test.")] = MIN_GROUP,
    where: Where = None,
    exclude: Exclude = None,
    task: Task = None,
    version: Version = None,
    json: Json = False,
) -> None:
    """Say whether the majority label can be released, and whom it leaves out."""
    if and_by and not by:
        raise DissensusError("--and-by crosses the trait given with --by, and there is none.")
    workspace, view = Workspace(), view_of(name, task, version, where, exclude, ties)
    dataset, selection = workspace.open(view), view.selection
    result = measure_agreement(dataset, own_vote=not leave_own_vote_out, min_items=min_items)
    release = judge_release(dataset, result, min_group=min_group)
    annotators = result.annotators
    if not dataset.anonymous:
        annotators = read_annotators(dataset, **vars(result.rules))
    effect = None
    if selection.exclude:
        effect = compare_pools(workspace.open(view.with_everyone()), dataset)
    split = split_by(dataset, result, release, by, and_by, min_group) if by else None
    outvoting, coefficients = measure_outvoting(dataset, result.rules), result.coefficients
    if json:
        document = {
            "task": dataset.task,
            "outvoted": records(outvoting.labels),
            "alpha": result.alpha.value,
            "alpha_interval": [result.alpha.low, result.alpha.high],
            "alpha_undefined": result.alpha.undefined,
            "raw_agreement": result.alpha.raw_agreement,
            "coefficients": coefficients.table.to_dict("index"),
            "suited_coefficient": coefficients.suited,
            "agreement_by_label": records(coefficients.labels),
            "confusions": coefficients.confusions.to_dict("records"),
            "chance_kappa": result.chance_kappa,
            "tied_items": result.tied_items,
            "spread": mean_spread(dataset),
            "annotators": records(annotators),
            "groups": [],
            "anova": {"f": None, "p": None},
            "release": {
                "form": release.form,
                "items": release.counts.to_dict(),
                "left_out": release.left_out,
                "cannot_tell": release.cannot_tell,
            },
            "traits": records(release.traits),
            "flipped_by_exclusion": sum(effect.changes["change"] == "flipped") if effect else 0,
            "exclusion": effect and exclusion_document(effect),
            "simulated": dataset.simulated,
            "anonymous": dataset.anonymous,
        }
        if split and by:
            cohesion = measure_cohesion(dataset, by, and_by, min_group=min_group)
            document |= _groups_document(split, cohesion)
            groups = dataset.groups(by, and_by)
            document["coverage"] = records(coverage(dataset, groups))
            document["outvoted_by_group"] = records(compare_outvoting(outvoting, groups, min_group))
        print_json(document)
        return
    say(f"{dataset.describe()}.")
    if effect:
        say(paragraph(*exclusion_findings(effect)))
    several = len(workspace.datasets.info(view.dataset, view.version).task_names) > 1
    named = dataset.task if several else None
    table, gap = outvoting.labels, None
    if trait := by or next(iter(release.differing), None):
        table = compare_outvoting(outvoting, dataset.groups(trait, and_by), min_group)
        tests = split or split_by(dataset, result, release, trait, None, min_group)
        gap = outvoted_gap_finding(outvoting, table, tests)
    first, *rest = lead_findings(outvoted_finding(outvoting), gap)
    say(f"\n{paragraph(first.on_task(named), *rest)}")
    if len(table):
        shares = table["share"].map("{:.0%}".format)
        table = table.filter(["annotators", "votes", "outvoted"]).assign(share=shares)
        if trait:
            print_largest_groups(table.rename_axis(index={"group": f"group by {trait}"}))
        else:
            print_table(table)
    say(release_verdict(release).on_task(named))
    if median := findings.median_finding(dataset):
        say(median)
    for heading, sentences in (
        ("Left out", release.left_out),
        ("This data can't tell", release.cannot_tell),
    ):
        say("\n  ".join([f"{heading}:", *sentences]))
    say(f"\n{findings.alpha_finding(result.alpha)}")
    say(paragraph(*coefficient_findings(coefficients, with_raw=False)))
    print_table(coefficient_table(coefficients).set_index("Coefficient"))
    say(findings.majority_finding(result))
    if len(result.kappa):
        say(findings.diagnoses_finding(annotators))
        least = annotators.loc[result.least_represented]
        print_table(least[["kappa", "raw_agreement", "items", "reading"]])
    if split:
        say(f"{gap_finding(split).on_task(named)}\n{anova_finding(split.kappas)}")
        print_largest_groups(split.kappas.groups)
        say(rates_finding(split, dataset.scale).on_task(named))
        if warning := assignment_warning(split):
            warn(warning)


def _groups_document(split: TraitSplit, cohesion: pd.DataFrame) -> dict[str, Any]:
    return {
        "groups": records(split.kappas.groups),
        "anova": {"f": split.kappas.f, "p": split.kappas.p},
        "tukey": tukey(split.kappas).to_dict("records"),
        "gap": asdict(split.gap),
        "rates": {"p": split.rates.p, "groups": records(split.rates.groups)},
        "cohesion": records(cohesion),
        "assignment": split.assignment,
    }
