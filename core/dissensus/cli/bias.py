"""`dissensus bias`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import pandas as pd
from typer import Option

from dissensus.bias import lexicon, studies
from dissensus.bias.studies import Effect, stereotype_scores
from dissensus.bias.swap import swap_test
from dissensus.bias.terms import disagreement_contrasts, measure_terms, term_errors, term_table
from dissensus.cli import options
from dissensus.cli.output import print_json, print_table, records, say, warn
from dissensus.data import DissensusError
from dissensus.findings import bias as findings
from dissensus.findings.models import own_view_note
from dissensus.findings.record import Sentence
from dissensus.importing.side_tables import read_ratings
from dissensus.review.mistakes import mistakes_by_term
from dissensus.workspace.workspace import Workspace

RATES = ["label_rate", "disagreement", "false_positive_rate", "false_negative_rate"]


def bias(
    dataset: options.DatasetName,
    run: Annotated[str | None, Option(help="Add its errors by term, and the swap test.")] = None,
    policy: Annotated[
        str | None, Option(help="Count the errors of this policy of the run.")
    ] = None,
    terms: Annotated[
        str | None, Option(metavar="FILE", help="Instead of the built-in ones.")
    ] = None,
    dictionaries: Annotated[
        str | None, Option(metavar="FILE", help="Of warmth and competence.")
    ] = None,
    ratings: Annotated[
        str | None, Option(metavar="FILE", help="Annotators' ratings of groups.")
    ] = None,
    positive: Annotated[str | None, Option(metavar="LABEL,…", help="For a wider scale.")] = None,
    where: options.Where = None,
    exclude: options.Exclude = None,
    ties: options.TieRule = "drop",
    task: options.Task = None,
    version: options.Version = None,
    json: options.Json = False,
) -> None:
    """See how posts that mention social groups are labelled, and how a run predicts them."""
    workspace = Workspace()
    model = workspace.runs.get(run) if run else None
    if policy and not model:
        raise DissensusError("A policy belongs to a run. Name that too, with --run.")
    rule = workspace.policies.get(model, policy) if model and policy else None
    own_task = model.spec.task if model and model.spec.dataset == dataset else None
    view = options.view_of(dataset, task or own_task, version, where, exclude, ties)
    stored = workspace.datasets.load(dataset, view.task, version)
    data = view.apply(stored)
    wanted = lexicon.read_terms(terms) if terms else lexicon.TERMS
    high = options.split_list(positive)
    poles = lexicon.read_dictionaries(dictionaries) if dictionaries else lexicon.DICTIONARIES
    rates = measure_terms(data, wanted, high)
    rated = rates.dataset.replace(ratings=read_ratings(ratings)) if ratings else rates.dataset
    results = None
    if model:
        own = model.spec.fingerprint == stored.fingerprint
        if not own and model.card().scale != data.scale:
            raise DissensusError(f'Run "{run}" learnt from other data, with other labels.')
        if not own:
            warn(f'Run "{run}" learnt "{model.spec.task}" on "{model.spec.dataset}", not this.')
        elif not model.spec.view.filters_like(view):
            warn(own_view_note(model.name, model.spec.view, judge=bool(model.spec.judge)))
        results = model.results() if own else model.results_on(data)

    contrasts = disagreement_contrasts(rates)
    several = len(workspace.datasets.info(dataset, version).task_names) > 1
    lead = findings.terms_finding(rates, data.task if several else None)
    sentences: list[Sentence] = [lead, findings.next_step(lead)]
    if len(rates.counts):
        sentences.append(findings.mentions_finding(rates))
    sentences += findings.contrast_findings(contrasts, data.ties)
    document: dict[str, Any] = {"contrasts": records(contrasts), "effects": [], "swaps": []}

    def add(study: int, effects: list[Effect], step: str) -> None:
        document["effects"] += [{"study": study, **row} for row in findings.effect_rows(effects)]
        sentences.extend(findings.effect_findings(effects, step))

    @contextmanager
    def or_why_not() -> Iterator[None]:
        try:
            yield
        except DissensusError as error:
            if str(error) not in sentences:
                sentences.append(str(error))

    scores = errors = None
    if model and results:
        with or_why_not():
            if rule:
                errors = mistakes_by_term(rule.tried_on(results.held_out).posts, wanted)
            else:
                errors = term_errors(results.model, wanted, high)
            sentences += findings.error_findings(errors)
            folds = model.models_for(results.held_out.dataset.items)
            swaps = swap_test(folds, list(rates.counts.index), high)
            document["swaps"] = records(swaps.terms)
            sentences.append(findings.swap_finding(swaps))
    if len(rates.counts):
        with or_why_not():
            embed = workspace.text_vectors(data)
            scores = stereotype_scores(list(rates.counts.index), embed, poles)
            sentences.append(findings.caution(embed.encoder))
            add(2, studies.label_study(rates, scores), findings.AN_SD)
            if errors:
                add(3, studies.error_study(errors, scores), findings.AN_SD)
    if rated.ratings is not None:
        with or_why_not():
            add(1, studies.annotator_study(rated), findings.A_POINT)
    sentences.append(findings.NO_CAUSE)
    if not (terms and dictionaries):
        sentences.append(lexicon.PROVENANCE)
    if data.simulated:
        sentences.append("The labels are simulated, and say nothing of real groups.")

    table, lines = term_table(rates, errors, scores), list(map(str, sentences))
    if json:
        about = {"findings": lines, "simulated": data.simulated}
        print_json({"terms": records(table)} | document | about)
        return
    say("\n".join(lines))
    if len(table):
        print_table(table[["items"]].join(_with_intervals(table)))


def _with_intervals(table: pd.DataFrame) -> pd.DataFrame:
    cells = {
        name: table[name].map("{:.2f}".format, "ignore")
        + table[f"{name}_low"].map(" ({:.2f}".format, "ignore")
        + table[f"{name}_high"].map(" to {:.2f})".format, "ignore")
        for name in RATES
        if table[name].notna().any()
    }
    return pd.DataFrame(cells, table.index).fillna("")
