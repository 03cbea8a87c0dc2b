"""How much the annotators agree, and whether the majority label can stand for them."""

from collections.abc import Iterator

import numpy as np
import plotly.graph_objects as go

from dissensus.agreement import findings
from dissensus.agreement.firmness import FIRM
from dissensus.agreement.significance import MIN_GROUP
from dissensus.agreement.summary import Agreement
from dissensus.figures.firmness import firmness_bar
from dissensus.figures.kappa_histogram import BINS, kappa_histogram
from dissensus.figures.report.blocks import Block, Bullets, Chart, Facts, Text, names_any
from dissensus.figures.report.subject import Subject
from dissensus.wording import quoted


def blocks(subject: Subject) -> Iterator[Block]:
    """The advice on release, then alpha and the kappas."""
    result, release = subject.agreement, subject.release
    yield Text(f"Can the majority label be released? {release.answer}", "finding")
    yield Chart(
        firmness_bar(release.counts),
        f"A majority is firm if it holds in {FIRM:.0%} of resamples of the item's votes.",
    )
    yield from _left_out(subject)
    yield Bullets("What this data can't tell", release.cannot_tell)
    yield Text("Agreement with each other and with the majority", "heading")
    yield Text(findings.alpha_finding(result.alpha))
    if 0 < len(result.kappa) < MIN_GROUP:
        yield Text(findings.overruled_finding(result))
        yield Text(f"Kappa is withheld: fewer than {MIN_GROUP} annotators have one.", "withheld")
    else:
        yield Text(findings.majority_finding(result))
    if len(result.kappa) >= MIN_GROUP:
        yield Chart(_histogram(result), "How well the majority label represents the annotators.")
    yield Facts(
        {
            "Tied items": f"{result.tied_items:,}, left out of the kappas",
            "Own vote": "counts towards the majority",
            "Fewest items for a kappa": result.rules.min_items,
            "Seed": 0,
        }
    )


def _left_out(subject: Subject) -> Iterator[Block]:
    with_kappa, sentences = subject.agreement.kappa.index, subject.release.left_out
    hidden = {name: trait.hidden_among(with_kappa) for name, trait in subject.traits.items()}
    private = {
        sentence: name
        for name, groups in hidden.items()
        for sentence in sentences
        if sentence.startswith(f"By {quoted([name])}") and names_any(sentence, groups)
    }
    public = [
        f"By {quoted([private[sentence]])}, a group is left out; the details are withheld."
        if sentence in private
        else sentence
        for sentence in sentences
    ]
    yield Bullets("Who is left out", public)


def _histogram(result: Agreement) -> go.Figure:
    """The page's figure holds every annotator's kappa, in order of id; this one, only the bars."""
    figure = kappa_histogram(result.kappa, result.chance_kappa)
    bins = np.floor(np.sort(figure.data[0].x) / BINS["size"] + 1e-9)
    centres = ((bins + 0.5) * BINS["size"]).round(3)
    figure.update_traces(x=centres.tolist())
    tallest = int(np.unique_counts(bins).counts.max())
    figure.update_yaxes(range=[0, 1.15 * tallest])
    return figure.update_xaxes(range=[min(centres[0], 0) - 0.06, 1.06])
