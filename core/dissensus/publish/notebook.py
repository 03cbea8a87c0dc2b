"""What a notebook shows of each `Result`: the findings, the table and the chart of its page."""

from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from typing import Any, NamedTuple

import pandas as pd
import plotly.graph_objects as go

from dissensus.agreement.coefficients import Coefficients
from dissensus.agreement.exclusion import Exclusion
from dissensus.agreement.groups import GroupComparison
from dissensus.agreement.kappa import Agreement
from dissensus.agreement.plan import Plan
from dissensus.agreement.rounds import Rounds
from dissensus.agreement.screening import Screening
from dissensus.bias.audit import Audit
from dissensus.bias.terms import TermRates
from dissensus.clustering.clusters import Clustering
from dissensus.clustering.verdict import Verdict
from dissensus.data import Dataset, DissensusError
from dissensus.data.result import Result
from dissensus.data.wording import without_options
from dissensus.evaluation.comparison import Comparison
from dissensus.evaluation.fitness import Fitness
from dissensus.figures import agreement as agreement_charts
from dissensus.figures import bars, curation
from dissensus.figures.audit import judges_among_annotators
from dissensus.figures.bias import term_rate_bars
from dissensus.figures.clusters import dendrogram, trait_bars
from dissensus.figures.models import score_bars
from dissensus.findings import agreement, audit, bias, cleaning, clusters, coefficients, health
from dissensus.findings.fitness import USES, fitness_table
from dissensus.findings.groups import anova_finding, means_finding
from dissensus.findings.models import comparison_finding
from dissensus.findings.plan import forecast_table, plan_findings
from dissensus.findings.record import Sentence
from dissensus.findings.release import Release, release_verdict
from dissensus.findings.rounds import rounds_findings
from dissensus.importing.build.datasets import Imported
from dissensus.publish.bundle import Bundle

MOST_ROWS = 20


class Display(NamedTuple):
    """A result's sentences, the first of which leads; its table; and how to draw its chart."""

    sentences: Sequence[Sentence | None]
    table: pd.DataFrame | None
    figure: Callable[[], go.Figure | None]


def html_of(result: Result) -> str:
    """The findings and the table. Users' text in them stays text."""
    sentences, table, _ = DISPLAYS[type(result)](result)
    lead, *rest = (escape(without_options(str(each))) for each in sentences if each)
    parts = [f"<p><b>{lead}</b></p>", *(f"<p>{each}</p>" for each in rest)]
    if table is not None and len(table):
        parts.append(table.to_html(max_rows=MOST_ROWS, na_rep="–", float_format="{:.3f}".format))
    # Jupyter would typeset whatever stands between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def figure_of(result: Result) -> go.Figure:
    """The chart, or an error if the result has nothing to draw."""
    figure = DISPLAYS[type(result)](result).figure()
    if figure is None:
        raise DissensusError("This result has nothing to draw. Its finding says why.")
    return figure


def _dataset(dataset: Dataset) -> Display:
    shares = dataset.label_shares().to_frame("Labels").T
    sentences = [f"{dataset.describe()}.", f"The scale is {dataset.scale.describe()}."]
    return Display(sentences, None, lambda: bars.label_bars(shares, dataset.scale))


def _imported(result: Imported) -> Display:
    sentences, _, figure = _dataset(result.dataset)
    return Display([*sentences, *result.warnings], result.columns.set_index("column"), figure)


def _health(result: health.Health) -> Display:
    lead = health.support_finding("The dataset", result)
    return Display([lead], result.analyses, lambda: bars.labels_each(result.per_item, "item"))


def _coefficients(result: Coefficients) -> Display:
    table = coefficients.coefficient_table(result).set_index("Coefficient")
    sentences = coefficients.coefficient_findings(result)
    return Display(sentences, table, lambda: curation.coefficient_dots(result))


def _agreement(result: Agreement) -> Display:
    sentences, table, overall = _coefficients(result.coefficients)

    def figure() -> go.Figure | None:
        if result.kappa.empty:
            return overall()
        return agreement_charts.kappa_histogram(result.kappa, result.chance_kappa)

    return Display([agreement.majority_finding(result), *sentences], table, figure)


def _groups(result: GroupComparison) -> Display:
    def figure() -> go.Figure | None:
        return agreement_charts.kappa_by_group(result, None) if len(result.groups) else None

    return Display([means_finding(result), anova_finding(result)], result.groups, figure)


def _release(result: Release) -> Display:
    sentences: list[Sentence] = [release_verdict(result), *result.left_out]
    return Display(sentences, result.traits, lambda: agreement_charts.firmness_bar(result.counts))


def _screening(result: Screening) -> Display:
    sentences = [cleaning.screening_finding(result), cleaning.checks_note(result)]
    table = cleaning.reasons(result).to_frame()
    return Display(sentences, table, lambda: curation.flag_bars(result))


def _exclusion(result: Exclusion) -> Display:
    sentences, table = cleaning.exclusion_findings(result), cleaning.before_and_after(result)
    return Display(sentences, table, lambda: curation.exclusion_bars(result))


def _rounds(result: Rounds) -> Display:
    return Display(rounds_findings(result), result.agreement, lambda: curation.change_dots(result))


def _plan(result: Plan) -> Display:
    table = forecast_table(result)
    return Display(plan_findings(result), table, lambda: curation.allocation_bars(result))


def _clustering(result: Clustering) -> Display:
    sentences: list[Sentence] = [
        clusters.sizes_finding(result),
        "judge_clusters says whether they are real.",
    ]
    return Display(sentences, result.traits, lambda: dendrogram(result))


def _verdict(result: Verdict) -> Display:
    lead, traits = clusters.KINDS[result.kind], result.traits
    sentences: list[Sentence] = [
        lead,
        clusters.checks_finding(result),
        *clusters.link_findings(result),
    ]
    return Display(sentences, traits, lambda: trait_bars(traits) if len(traits) else None)


def _audit(result: Audit) -> Display:
    sentences = [audit.stand_in_finding(each) for each in result.judges.values()]
    table = audit.audit_table(result)
    return Display(sentences, table, lambda: judges_among_annotators(result, None))


def _terms(result: TermRates) -> Display:
    measure = result.main_measure
    rates, title = getattr(result, measure), bias.rate_title(result, measure)
    overall = result.items[measure].mean()
    sentences = [bias.terms_finding(result)]
    return Display(sentences, rates, lambda: term_rate_bars(rates, title, overall))


def _comparison(result: Comparison) -> Display:
    table = result.scores[result.headline]
    sentences = [comparison_finding(result)]
    return Display(sentences, table, lambda: score_bars(result, result.main_metric))


def _fitness(result: Fitness) -> Display:
    names = ["found", "wrong_flags", "in_top_fifth"] if result.flagged else ["right", "guessing"]
    shares = {name.replace("_", " "): getattr(result, name) for name in names}
    rows = {name: (each.share, each.low, each.high) for name, each in shares.items()}
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["share", "low", "high"])
    draw = partial(bars.interval_dots, table, "share", "Share of posts", shown_as=".0%")
    return Display([f"Good for: {USES[result.use]}."], fitness_table({"This run": result}), draw)


def _bundle(result: Bundle) -> Display:
    return Display([*result.findings, result.methods], None, lambda: None)


DISPLAYS: dict[type, Callable[[Any], Display]] = {
    Dataset: _dataset,
    Imported: _imported,
    health.Health: _health,
    Coefficients: _coefficients,
    Agreement: _agreement,
    GroupComparison: _groups,
    Release: _release,
    Screening: _screening,
    Exclusion: _exclusion,
    Rounds: _rounds,
    Plan: _plan,
    Clustering: _clustering,
    Verdict: _verdict,
    Audit: _audit,
    TermRates: _terms,
    Comparison: _comparison,
    Fitness: _fitness,
    Bundle: _bundle,
}
