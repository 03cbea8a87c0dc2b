"""Which of the annotators' traits explain their labels."""

from collections.abc import Iterator

from dissensus.agreement.anonymity import withheld
from dissensus.errors import DissensusError
from dissensus.evaluation.rationales import findings
from dissensus.evaluation.rationales.importance import Rationales
from dissensus.figures.importance import PASSES, importance_bars
from dissensus.figures.report.blocks import (
    Block,
    Chart,
    Facts,
    Table,
    Text,
    decimal,
    names_any,
    p_column,
)
from dissensus.figures.report.subject import Subject
from dissensus.wording import count, quoted


def blocks(subject: Subject) -> Iterator[Block]:
    """The newest run of each method that gives rationales."""
    subject.require_traits()
    subject.require_text()
    newest = {
        run.card.settings.model: (run.name, run.rationales)
        for run in subject.runs
        if run.rationales
    }
    if not newest:
        raise DissensusError(
            "No finished run reads the annotators' traits. Train one on the Rationales page, or "
            "with dissensus train --model aware-hard."
        )
    methods = {model: result for model, (_, result) in newest.items()}
    for model, result in methods.items():
        yield Text(f"Under {model}", "heading")
        yield Text(findings.rationale_finding(result), "finding")
        for trait in result.passing:
            yield _push(subject, model, result, trait)
        yield Table.of(result.traits, "Trait", importance=decimal("Importance"), p=p_column("p"))
    yield Chart(
        importance_bars(methods),
        f"{findings.IMPORTANCE} Only a trait marked {PASSES} passes the permutation test; the "
        "others may rank high by chance.",
    )
    yield Text(findings.CAUTION, "note")
    yield Facts(
        {
            model: f"the run {quoted([name])}, on the held-out labels of "
            f"{count(len(result.fits), 'fit')}"
            for model, (name, result) in newest.items()
        }
    )


def _push(subject: Subject, model: str, result: Rationales, trait: str) -> Text:
    values = result.by_value(subject.dataset, trait)
    sentence = findings.push_finding(values, trait, subject.dataset)
    if names_any(sentence, withheld(values["annotators"], subject.traits[trait].hidden)):
        return Text(f"Under {model}, which way {quoted([trait])} pushes isn't given.", "withheld")
    return Text(sentence)
