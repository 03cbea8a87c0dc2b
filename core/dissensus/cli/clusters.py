"""`dissensus cluster`."""

from typing import Annotated

from typer import Option

from dissensus.agreement.annotators import read_annotators
from dissensus.cli import options
from dissensus.cli.output import print_json, print_table, progress_bar, records, say, warn
from dissensus.clustering.cards import camps_among, describe_clusters, make_up
from dissensus.clustering.clusters import Clustering, SavedClustering, cluster_annotators
from dissensus.clustering.representations import METHODS
from dissensus.clustering.verdict import Verdict, judge_clusters
from dissensus.data import Dataset, DissensusError
from dissensus.data.wording import count, listing
from dissensus.findings import clusters as findings
from dissensus.findings.cluster_cards import labelling_finding, who_finding
from dissensus.findings.record import paragraph
from dissensus.models.progress import Step
from dissensus.workspace.workspace import Workspace


def cluster(
    name: options.DatasetName,
    method: Annotated[str, Option(help=f"One of: {', '.join(METHODS)}.")] = "lean",
    k: Annotated[int | None, Option("-k", help="How many clusters; by default, chosen.")] = None,
    save: Annotated[str | None, Option(metavar="NAME", help="Keep them, as a trait.")] = None,
    names: Annotated[str | None, Option(metavar="NAME,…", help="For clusters 1, 2…")] = None,
    where: options.Where = None,
    exclude: options.Exclude = None,
    most_active: options.MostActive = None,
    seed: options.Seed = 0,
    task: options.Task = None,
    version: options.Version = None,
    json: options.Json = False,
) -> None:
    """Cluster annotators by their labels, and check whether the clusters are real."""
    workspace = Workspace()
    view = options.view_of(name, task, version, where, exclude, most_active=most_active)
    dataset = workspace.open(view)
    result = cluster_annotators(dataset, method, k, seed=seed)
    titles = dict(enumerate(options.split_list(names) or (), start=1))
    if titles and (not save or len(titles) != result.k):
        raise DissensusError(f"--names goes with --save, and needs {result.k} names here.")
    if save:
        stored = workspace.datasets.load(name, task, version)
        workspace.clusterings.save(stored, SavedClustering.of(save, result, titles, view.selection))
    verdict = _checked(dataset, result, seed)
    if json:
        keys = {"verdict": "kind", "shuffle_p": "shuffle_p", "stability": "stability"}
        keys["held_out_gain"] = "gain"
        print_json(
            {
                "k": result.k,
                "clusters": result.clusters.to_dict(),
                "traits": records(verdict.traits if verdict else result.traits.assign(p=None)),
                **{key: verdict and getattr(verdict, field) for key, field in keys.items()},
                "simulated": dataset.simulated,
            }
        )
        return
    say(f"{dataset.describe()}.")
    several = len(workspace.datasets.info(name, version).task_names) > 1
    task, annotators = dataset.task if several else None, read_annotators(dataset)
    meaning = findings.verdict_finding(result, verdict, dataset.scale).on_task(task)
    say(paragraph(meaning, findings.careless_finding(result, annotators)))
    for card in describe_clusters(dataset, result, camps_among(result, verdict, annotators)):
        traits = make_up(dataset, card.members, findings.linked_traits(verdict))
        who = who_finding(card, traits) if len(traits) else None
        size = count(len(card.members), "annotator")
        say(
            paragraph(
                f"Cluster {card.number}, {size}.", labelling_finding(card, dataset.scale), who
            )
        )
    checks = findings.checks_finding(verdict) if verdict and result.k > 1 else None
    say(paragraph(findings.sizes_finding(result), checks))
    members = [listing(result.members(n), most=100) for n in result.sizes.index]
    print_table(result.sizes.to_frame().assign(members=members))
    if verdict and dataset.traits and result.k > 1:
        say(paragraph(*findings.link_findings(verdict)))
        print_table(verdict.traits[["ari", "ami", "p", "reading"]])


def _checked(dataset: Dataset, result: Clustering, seed: int) -> Verdict | None:
    try:
        with progress_bar() as progress:
            progress(Step("Checking the clusters against shuffled and halved data"))
            return judge_clusters(dataset, result, seed=seed)
    except DissensusError as error:
        warn(str(error))
        return None
