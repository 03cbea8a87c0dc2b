"""How posts that mention social groups are labelled and predicted. It takes no encoder."""

from collections.abc import Iterator

from dissensus.bias import lexicon, studies
from dissensus.bias.terms import TermRates, disagreement_contrasts, measure_terms, term_errors
from dissensus.data import Dataset, DissensusError
from dissensus.data.wording import quoted
from dissensus.figures.bias import BARS_NOTE, term_rate_bars
from dissensus.findings import bias as findings
from dissensus.publish.report.blocks import Block, Bullets, Chart, Facts, Text, or_why_not
from dissensus.publish.report.inputs import ReportInputs


def bias_section(inputs: ReportInputs) -> Iterator[Block]:
    """The built-in terms' rates, the main run's errors on them, and the annotators' ratings."""
    inputs.require_text()
    scale = inputs.dataset.scale
    positive = scale.upper_half if scale.kind == "ordinal" else None
    rates = measure_terms(inputs.dataset, positive=positive)
    lead = findings.terms_finding(rates, inputs.task_to_name)
    yield Text(lead, "finding")
    yield Text(findings.next_step(lead))
    if len(rates.counts):
        yield Text(findings.mentions_finding(rates))
        yield from _chart(rates, rates.main_measure)
        contrasts = findings.contrast_findings(disagreement_contrasts(rates), rates.dataset.ties)
        if rates.main_measure != "disagreement":
            yield Text(findings.rate_finding(rates, "disagreement"))
            yield from _chart(rates, "disagreement")
        if contrasts:
            yield Text(contrasts)
        yield from or_why_not(_errors(inputs, positive))
    if rates.dataset.ratings is not None:
        yield from or_why_not(_ratings(rates.dataset))
    yield Text(
        f"{findings.NO_CAUSE} That test and a text model's stereotypes are on the Bias page.",
        "note",
    )
    yield Facts(
        {
            "Terms": f"{len(lexicon.TERMS)}. {lexicon.PROVENANCE}",
            "Counted as positive": quoted(positive or filter(None, [scale.positive])) or "none",
            "Seed": 0,
        }
    )


def _errors(inputs: ReportInputs, positive: tuple[str, ...] | None) -> Iterator[Block]:
    if inputs.dataset.scale.kind == "nominal":
        raise DissensusError(
            "To count a model's errors by term, choose positive labels on the Bias page."
        )
    if inputs.judges and not inputs.runs:
        raise DissensusError("An outside judge's errors by term are in its audit, above.")
    if not inputs.runs:
        raise DissensusError("To count a model's errors by term, train one on the Models page.")
    run = inputs.main_run
    errors = term_errors(run.results.model, lexicon.TERMS, positive)
    yield Bullets(
        f"Where {quoted([run.name])} errs on unseen posts", findings.error_findings(errors)
    )


def _ratings(dataset: Dataset) -> Iterator[Block]:
    effects = findings.effect_findings(studies.annotator_study(dataset), findings.A_POINT)
    yield Bullets("The annotators' own ratings of social groups", effects)


def _chart(rates: TermRates, measure: str) -> Iterator[Block]:
    title, overall = findings.rate_title(rates, measure), rates.items[measure].mean()
    if figure := term_rate_bars(getattr(rates, measure), title, overall):
        yield Chart(figure, BARS_NOTE)
