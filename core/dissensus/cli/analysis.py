"""`dissensus agreement` and `cluster`."""

from typing import Annotated

from typer import Option

from dissensus.agreement import findings
from dissensus.agreement.groups import compare_groups, tukey
from dissensus.agreement.majority import Ties
from dissensus.agreement.summary import measure_agreement
from dissensus.cli.options import DatasetName, Json, Task
from dissensus.cli.output import print_json, print_table, records, say
from dissensus.clustering.clusters import cluster_annotators
from dissensus.clustering.findings import clusters_finding
from dissensus.clustering.representations import METHODS
from dissensus.workspace.workspace import Workspace

LEAST_REPRESENTED = 10


def agreement(
    name: DatasetName,
    by: Annotated[str | None, Option(metavar="TRAIT", help="Compare this trait's groups.")] = None,
    ties: Annotated[Ties, Option(help="Leave tied items out, or count them positive.")] = "drop",
    leave_own_vote_out: Annotated[
        bool, Option("--leave-own-vote-out", help="Compare each with the others' majority.")
    ] = False,
    min_items: Annotated[int, Option(min=1, help="The fewest items for a kappa.")] = 10,
    task: Task = None,
    json: Json = False,
) -> None:
    """Show how well the majority label represents each annotator and group."""
    dataset = Workspace().datasets.load(name, task)
    result = measure_agreement(
        dataset, ties=ties, own_vote=not leave_own_vote_out, min_items=min_items
    )
    groups = compare_groups(result.kappa, dataset.groups(by)) if by else None
    if json:
        print_json(
            {
                "alpha": result.alpha.value,
                "alpha_undefined": result.alpha.undefined,
                "raw_agreement": result.alpha.raw_agreement,
                "tied_items": result.tied_items,
                "annotators": records(result.annotators),
                "groups": records(groups.groups) if groups else [],
                "anova": {"f": groups.f if groups else None, "p": groups.p if groups else None},
                "tukey": tukey(groups).to_dict("records") if groups else [],
                "simulated": dataset.simulated,
            }
        )
        return
    say(f"{dataset.describe()}.")
    say(findings.majority_finding(result))
    say(findings.alpha_finding(result.alpha))
    if len(result.kappa):
        say("\nLeast represented by the majority:")
        print_table(result.annotators.nsmallest(LEAST_REPRESENTED, "kappa").iloc[:, :3].dropna())
    if groups:
        say(findings.anova_finding(groups))
        print_table(groups.groups)


def cluster(
    name: DatasetName,
    method: Annotated[str, Option(help=f"One of: {', '.join(METHODS)}.")] = "alpha",
    k: Annotated[int | None, Option("-k", help="How many clusters; by default, chosen.")] = None,
    task: Task = None,
    json: Json = False,
) -> None:
    """Cluster annotators by their labels, and compare the clusters with their traits."""
    dataset = Workspace().datasets.load(name, task)
    result = cluster_annotators(dataset, method, k)
    if json:
        print_json(
            {
                "k": result.k,
                "clusters": result.clusters.to_dict(),
                "traits": records(result.traits),
                "simulated": dataset.simulated,
            }
        )
        return
    say(f"{dataset.describe()}.")
    say(clusters_finding(result))
    members = [", ".join(result.members(number)) for number in result.sizes.index]
    print_table(result.sizes.to_frame().assign(members=members))
    if dataset.traits:
        print_table(result.traits)
