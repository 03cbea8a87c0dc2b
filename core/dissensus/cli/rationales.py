"""`dissensus rationales` and `highlight`."""

from typing import Annotated, Any

from typer import Argument, Option

from dissensus.cli.evaluation import task_to_name
from dissensus.cli.options import Json, RunName
from dissensus.cli.output import print_json, print_table, records, say
from dissensus.data import DissensusError
from dissensus.evaluation import recruiting
from dissensus.evaluation.rationales import side_by_side
from dissensus.findings import rationales as findings
from dissensus.findings.models import new_posts_note
from dissensus.findings.record import Sentence, paragraph
from dissensus.workspace.workspace import Workspace


def rationales(
    name: RunName,
    beside: Annotated[
        list[str] | None, Option(metavar="RUN", help="Another method, or task.")
    ] = None,
    trait: Annotated[str | None, Option(help="Show the posts where it matters most.")] = None,
    item: Annotated[str | None, Option(help="With --annotator: one label's rationale.")] = None,
    annotator: Annotated[str | None, Option(help="With --item.")] = None,
    panel: Annotated[
        int | None, Option(min=1, metavar="SIZE", help="Draw a balanced panel.")
    ] = None,
    json: Json = False,
) -> None:
    """Rank the annotator traits that an aware, aware-hard or aware-soft run leans on."""
    if (item is None) != (annotator is None):
        raise DissensusError("--item and --annotator go together.")
    workspace = Workspace()
    runs = workspace.runs
    run = runs.get(name)
    result, pool = run.rationales(), runs.dataset_of(run)
    values = {each: result.by_value(pool, each) for each in result.traits.index}
    described = [each for each in values if each in result.passing or each == trait]
    sentences: list[Sentence] = [findings.rationale_finding(result, task_to_name(run))]
    sentences += [findings.push_finding(result, each, pool) for each in described]
    sentences += filter(None, [findings.blanks_finding(result), findings.next_step(result)])
    tables = {"traits": result.traits}
    if beside:
        if any(runs.get(other).spec.dataset != run.spec.dataset for other in beside):
            raise DissensusError(f'--beside takes other runs on "{run.spec.dataset}".')
        others = {other: runs.get(other).rationales() for other in beside}
        tables["beside"] = side_by_side({name: result} | others)
    if trait:
        tables["posts"] = result.posts(pool.groups(trait)).head(10)
    if item and annotator:
        tables["kept"] = result.of_label(item, annotator)
    if result.passing:
        tables["recruiting"] = recruiting.recruiting_needs(pool, result.passing)
        sentences.append(findings.recruiting_finding(tables["recruiting"]))
    if panel:
        tables["panel"] = recruiting.balanced_panel(pool, result.passing, panel)
    caution = (
        f"{findings.CAUTION} The labels are simulated." if run.spec.simulated else findings.CAUTION
    )
    lines = [*map(str, sentences), caution]
    if json:
        document: dict[str, Any] = {key: records(table) for key, table in tables.items()}
        for row in document["traits"]:
            row["values"] = records(values[row["trait"]])
        print_json(document | {"findings": lines, "simulated": run.spec.simulated})
        return
    say("\n".join(lines))
    for title, table in tables.items():
        say(f"\n{title.capitalize()}:")
        print_table(table)
    if len(result.fits) == 1:
        say("For the spread over seeds, train with --repeats 5.")


def highlight(
    name: RunName,
    text: Annotated[str, Argument(help="A post.")],
    context: Annotated[str | None, Option(help="What it replies to.")] = None,
    json: Json = False,
) -> None:
    """Show which words of a post move a run's prediction, and which its disagreement."""
    run = Workspace().runs.get(name)
    result = run.highlight(text, context)
    if json:
        totals = {"prediction": result.prediction, "disagreement": result.disagreement}
        print_json(totals | {"words": result.pieces.to_dict("records")})
        return
    say(paragraph(result.describe(), new_posts_note(run.spec.splitting)))
    print_table(result.pieces.set_index("word")[["prediction", "disagreement"]])
