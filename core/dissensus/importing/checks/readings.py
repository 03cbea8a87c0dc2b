"""Choosing among the ways to read some files: one clear survivor is used, or the user is asked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import pandas as pd

from dissensus.data import DissensusError, unknown
from dissensus.data.wording import count, listing, quoted
from dissensus.importing.checks.soundness import Objection, objections, sample_labels
from dissensus.importing.guesses import chance, files
from dissensus.importing.guesses.draft import Draft, draft_import
from dissensus.importing.guesses.layouts import LAYOUTS, fits
from dissensus.importing.guesses.layouts.base import Fit
from dissensus.importing.names import mentions_annotators
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Candidate, Question, Recipe

SHOWN_ROWS, SHOWN_NAMES = 6, 8
MOST_CANDIDATES = 3
EVIDENCE = {
    "long": "The headings name a label or an annotator.",
    "wide": "Several columns hold the same few labels.",
    "survey": "Several columns hold the same few labels.",
    "counts": "Several columns hold whole numbers that behave like numbers of votes.",
    "votes": "A column lists labels, which repeat within a cell as one person's choices don't.",
}
PACKED = "A row holds several answers, each beside something that recurs as a person's id does."


@dataclass(frozen=True)
class Reading:
    """The files as one layout reads them, and how sound the result looks.

    Attributes:
        draft: None if the layout raised an `error`, which may be a question.
        labels: a sample of what was read; None if the item, annotator or label is unknown.
    """

    layout: str
    fit: Fit
    draft: Draft | None = None
    error: DissensusError | None = None
    labels: pd.DataFrame | None = None
    agreement: chance.AgreementTest = field(default_factory=chance.AgreementTest)
    objections: Sequence[Objection] = ()

    @property
    def is_sound(self) -> bool:
        """Whether it is complete, and nothing speaks against it."""
        return self.labels is not None and not self.objections

    @property
    def is_anonymous(self) -> bool:
        """Whether it finds votes but no annotators, and so gives way to one that finds both."""
        return self.draft is not None and self.draft.long.anonymous

    @property
    def is_ruled_out(self) -> bool:
        """Whether an objection to it is decisive."""
        return any(objection.decisive for objection in self.objections)

    @property
    def size(self) -> tuple[int, ...]:
        """How many labels, items and annotators it finds."""
        return () if self.labels is None else (len(self.labels), *self.labels.nunique())

    def overrules(self, likelier: "Reading") -> bool:
        """Whether its evidence is enough to set aside a layout that fits better."""
        if self.fit >= Fit.NAMED:
            return True
        if not (self.draft and self.agreement.is_clear):
            return False
        if self.fit < Fit.SHAPED and likelier.fit >= Fit.NAMED and not likelier.is_ruled_out:
            return False
        # People have habits, so a table also shows agreement when it is read sideways.
        if {self.layout, likelier.layout} == {"wide", "survey"}:
            return False
        named = mentions_annotators(self.draft.recipe.annotator or "") and self.layout == "long"
        return named or likelier.is_ruled_out or not likelier.agreement.is_clear


def choose_reading(
    tables: Sequence[Table],
    recipe: Recipe,
    annotators: Sequence[Table] = (),
    items: Sequence[Table] = (),
) -> Draft:
    """The draft of the recipe's layout, or else of the one that earns its place.

    Layouts are tried from the best fit down, until one gives a sound dataset.

    Raises:
        Question: no reading is clearly right. It carries the candidates.
    """
    if not tables:
        raise DissensusError("There is no file to import.")
    if recipe.layout is not None and recipe.layout not in LAYOUTS:
        raise unknown("layout", recipe.layout, LAYOUTS)
    lead = files.lead_table(tables, recipe)
    fit = {recipe.layout: Fit.SIGNATURE} if recipe.layout else fits(lead, recipe)

    def read(name: str, **choices: Any) -> Reading:
        try:
            draft = draft_import(name, tables, replace(recipe, **choices), annotators, items)
        except DissensusError as error:
            return Reading(name, fit.get(name, Fit.NO), error=error)
        return _tested(draft, fit)

    tried: list[Reading] = []
    plausible = [name for name in fit if fit[name] > Fit.OFFERED]
    for _, names in groupby(sorted(plausible, key=lambda name: -fit[name]), fit.get):
        tier = list(map(read, names))
        if not tried and (tier[0].fit == Fit.SIGNATURE or _is_broken(tier[0])):
            return _use(tier[0], read)
        standing = [each for each in tier if each.is_sound]
        standing = [each for each in standing if not each.is_anonymous] or standing
        if not _either_way_round(standing):
            standing = [each for each in standing if each.agreement.is_clear] or standing
        if not (tier[0].is_sound or tier[0].objections):  # it only lacks an answer, and goes first
            standing.insert(0, tier[0])
        same = len({each.size for each in standing}) == 1 and not _either_way_round(standing)
        if same and standing[0].is_sound and all(map(standing[0].overrules, tried)):
            return _use(standing[0], read)
        tried += tier
    offered = [name for name in fit if fit[name] == Fit.OFFERED]
    return _settle(lead, tried, offered, read)


def _tested(draft: Draft, fits: Mapping[str, Fit]) -> Reading:
    recipe, layout = draft.recipe, draft.recipe.layout or ""
    reading = Reading(layout, fits.get(layout, Fit.NO), draft)
    if recipe.annotator is None or not recipe.item or not recipe.label:
        return reading
    labels = sample_labels(draft)
    agreement = chance.agreement(labels["label"], labels["item"])
    found = objections(draft, labels, agreement, could_be_counts=bool(fits.get("counts")))
    return replace(reading, labels=labels, agreement=agreement, objections=found)


def _is_broken(reading: Reading) -> bool:
    return reading.error is not None and not isinstance(reading.error, Question)


def _either_way_round(readings: Sequence[Reading]) -> bool:
    return {"wide", "survey"} <= {reading.layout for reading in readings}


def _use(reading: Reading, read: Callable[..., Reading]) -> Draft:
    """A reading's draft, warning of what speaks against it. Its own question is passed on."""
    if isinstance(question := reading.error, Question):
        question.candidates = [
            _candidate(
                read(each.choices.get("layout", reading.layout), **each.choices),
                each.choices,
                each.summary,
            )
            for each in question.candidates
        ]
    if reading.draft is None:
        raise reading.error or DissensusError("The files can't be read.")
    for objection in reading.objections:
        if objection.decisive:
            reading.draft.log.warn(f"{objection.sentence} Check the layout and the columns.")
    return reading.draft


def _settle(
    table: Table, tried: list[Reading], offered: list[str], read: Callable[..., Reading]
) -> Draft:
    """With no survivor, go on with the best fit if only its columns are in doubt; else ask."""
    best, *others = tried
    rivals = [each for each in others if each.is_sound]
    contested = any(each.fit == best.fit or each.agreement.is_clear for each in rivals)
    if isinstance(question := best.error, Question) and "counts" in offered:
        # Whatever is unclear about columns of small numbers, they may be numbers of votes.
        question.candidates.append(Candidate({"layout": "counts"}, ""))
        question.options += ["counts"] if question.field == "layout" else []
    if best.labels is None:
        draft = _use(best, read)
        if draft.recipe.annotator is None:
            candidates = _complete([read(name, layout=name) for name in offered])
            draft = replace(draft, alternatives=[_candidate(each) for each in candidates])
        return draft
    if best.fit >= Fit.NAMED and best.layout == "long":
        return _use(best, read)
    if not (best.is_ruled_out or best.is_sound or (contested and not _either_way_round(tried))):
        return _use(best, read)
    if best.is_ruled_out:
        rivals = _complete([*(read(name, layout=name) for name in offered[::-1]), *rivals])
    readings = [best, *sorted(rivals, key=lambda each: not each.is_sound)][:MOST_CANDIDATES]
    message = _layout_question(table, readings)
    readings.sort(key=lambda each: each.is_ruled_out)
    layouts = [each.layout for each in readings]
    raise Question(message, "layout", layouts, [_candidate(each) for each in readings])


def _complete(readings: list[Reading]) -> list[Reading]:
    """Those that are worth offering: an item has one aggregated label, or else several."""
    worth_offering = []
    for each in readings:
        if each.labels is not None and not (each.draft and _leaves_answers_packed(each.draft)):
            one_each = each.labels["item"].is_unique
            if one_each if each.layout == "aggregated" else not one_each:
                worth_offering.append(each)
    return worth_offering


def _leaves_answers_packed(draft: Draft) -> bool:
    return any(cells.head(1).str.startswith("[{").any() for _, cells in draft.frame.items())


def _layout_question(table: Table, readings: list[Reading]) -> str:
    best, sentences = readings[0], []
    if table.headerless:
        first_row = listing([cell for cell in table.frame.iloc[0] if cell])
        sentences.append(f"The first row ({first_row}) looks like labels, not headings.")
    if _either_way_round(readings) and best.is_sound:
        sentences.append(
            f"Is each row of {table.name} an item, with a column for each annotator (wide), or an "
            "annotator, with a column for each item (survey)?"
        )
    else:
        if best.objections:
            sentences.append(
                f"{table.name} looks like the {best.layout} layout, but then something is wrong."
            )
        sentences += [objection.sentence for objection in best.objections]
        sentences.append(f"How is {table.name} arranged?")
    return " ".join(sentences)


def _candidate(
    reading: Reading, choices: Mapping[str, Any] | None = None, title: str = ""
) -> Candidate:
    """A reading as the user is shown it."""
    choices = choices or {"layout": reading.layout}
    title = title or LAYOUTS[reading.layout].title
    if reading.draft is None or reading.labels is None:
        return Candidate(choices, f"{title}.")
    recipe, frame = reading.draft.recipe, reading.draft.frame
    shown = {
        "annotator": "" if recipe.pseudonym_key else recipe.annotator,
        "label": recipe.columns_for(["label"])[0],
        "item": recipe.text or recipe.columns_for(["item"])[0],
    }
    top = frame.loc[reading.labels.sort_values("item", kind="stable").index[:SHOWN_ROWS]]
    rows = pd.DataFrame({role: top[name] for role, name in shown.items() if name})
    items = count(frame.groupby(list(recipe.item or ()), dropna=False).ngroups, "item")
    people = count(frame[recipe.annotator].nunique(), "annotator") if recipe.annotator else ""
    if people and not recipe.pseudonym_key:
        people += f" ({listing(frame[recipe.annotator].dropna().unique(), most=SHOWN_NAMES)})"
    labels = quoted(reading.labels["label"].value_counts().index)
    own = EVIDENCE.get(reading.layout, PACKED)
    evidence = [own] if Fit.POSSIBLE <= reading.fit < Fit.SIGNATURE else []
    if reading.agreement.is_clear:
        evidence.append("The labels of an item agree more often than random labels would.")
    return Candidate(
        choices,
        f"{title}. That gives {items}{people and f' and {people}'}. The labels are {labels}.",
        evidence,
        [objection.sentence for objection in reading.objections],
        rows.reset_index(drop=True),
    )
