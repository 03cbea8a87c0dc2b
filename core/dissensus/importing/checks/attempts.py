"""Trying each layout on some files: the one that is clearly right is used, or the user is asked."""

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
class Attempt:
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
        """Whether it finds votes but no annotators. One that finds both is preferred."""
        return self.draft is not None and self.draft.long.anonymous

    @property
    def is_ruled_out(self) -> bool:
        """Whether an objection to it is decisive."""
        return any(objection.decisive for objection in self.objections)

    @property
    def size(self) -> tuple[int, ...]:
        """How many labels, items and annotators it finds."""
        return () if self.labels is None else (len(self.labels), *self.labels.nunique())

    def overrules(self, likelier: "Attempt") -> bool:
        """Whether its evidence is enough to set aside a layout that fits better."""
        if self.fit >= Fit.NAMED:
            return True
        if not (self.draft and self.agreement.is_clear):
            return False
        if self.fit < Fit.SHAPED and likelier.fit >= Fit.NAMED and not likelier.is_ruled_out:
            return False
        # Annotators favour some labels, so a transposed table shows agreement too.
        if {self.layout, likelier.layout} == {"wide", "survey"}:
            return False
        named = mentions_annotators(self.draft.recipe.annotator or "") and self.layout == "long"
        return named or likelier.is_ruled_out or not likelier.agreement.is_clear


def choose_draft(
    tables: Sequence[Table],
    recipe: Recipe,
    annotators: Sequence[Table] = (),
    items: Sequence[Table] = (),
) -> Draft:
    """The draft of the recipe's layout, or else of the one that is clearly right.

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

    def read(name: str, **choices: Any) -> Attempt:
        try:
            draft = draft_import(name, tables, replace(recipe, **choices), annotators, items)
        except DissensusError as error:
            return Attempt(name, fit.get(name, Fit.NO), error=error)
        return _tested(draft, fit)

    tried: list[Attempt] = []
    plausible = [name for name in fit if fit[name] > Fit.OFFERED]
    for _, names in groupby(sorted(plausible, key=lambda name: -fit[name]), fit.get):
        tier = list(map(read, names))
        if not tried and (tier[0].fit == Fit.SIGNATURE or _is_broken(tier[0])):
            return _use(tier[0], read)
        if (winner := _only_sound(tier)) and all(map(winner.overrules, tried)):
            return _use(winner, read)
        tried += tier
    offered = [name for name in fit if fit[name] == Fit.OFFERED]
    return _use_best_or_ask(lead, tried, offered, read)


def _only_sound(tier: list[Attempt]) -> Attempt | None:
    """The one sound reading among layouts that fit equally. Those that read the same are one."""
    if not (tier[0].is_sound or tier[0].objections):
        return None  # the first only lacks an answer from the user, so it isn't beaten
    sound = [each for each in tier if each.is_sound]
    sound = [each for each in sound if not each.is_anonymous] or sound
    if _wide_and_survey(sound):
        return None
    sound = [each for each in sound if each.agreement.is_clear] or sound
    return sound[0] if len({each.size for each in sound}) == 1 else None


def _tested(draft: Draft, fits: Mapping[str, Fit]) -> Attempt:
    recipe, layout = draft.recipe, draft.recipe.layout or ""
    attempt = Attempt(layout, fits.get(layout, Fit.NO), draft)
    if recipe.annotator is None or not recipe.item or not recipe.label:
        return attempt
    labels = sample_labels(draft)
    agreement = chance.agreement(labels["label"], labels["item"])
    found = objections(draft, labels, agreement, could_be_counts=bool(fits.get("counts")))
    return replace(attempt, labels=labels, agreement=agreement, objections=found)


def _is_broken(attempt: Attempt) -> bool:
    return attempt.error is not None and not isinstance(attempt.error, Question)


def _wide_and_survey(attempts: Sequence[Attempt]) -> bool:
    return {"wide", "survey"} <= {attempt.layout for attempt in attempts}


def _use(attempt: Attempt, read: Callable[..., Attempt]) -> Draft:
    """A reading's draft, warning of what speaks against it. Its own question is passed on."""
    if isinstance(question := attempt.error, Question):
        question.candidates = [
            _candidate(
                read(each.choices.get("layout", attempt.layout), **each.choices),
                each.choices,
                each.summary,
            )
            for each in question.candidates
        ]
    if attempt.draft is None:
        raise attempt.error or DissensusError("The files can't be read.")
    for objection in attempt.objections:
        if objection.decisive:
            attempt.draft.log.warn(f"{objection.sentence} Check the layout and the columns.")
    return attempt.draft


def _use_best_or_ask(
    table: Table, tried: list[Attempt], offered: list[str], read: Callable[..., Attempt]
) -> Draft:
    """With no clear winner, go on with the best fit if only its columns are in doubt; else ask."""
    best, *others = tried
    alternatives = [each for each in others if each.is_sound]
    if isinstance(question := best.error, Question) and "counts" in offered:
        # Whatever is unclear about columns of small numbers, they may be numbers of votes.
        question.candidates.append(Candidate({"layout": "counts"}, ""))
        if question.field == "layout":
            question.options.append("counts")
    if best.labels is None:
        draft = _use(best, read)
        if draft.recipe.annotator is None:
            candidates = _worth_offering([read(name, layout=name) for name in offered])
            draft = replace(draft, alternatives=[_candidate(each) for each in candidates])
        return draft
    if best.fit >= Fit.NAMED and best.layout == "long":
        return _use(best, read)  # the headings leave no doubt, so an objection is only a warning
    contested = any(each.fit == best.fit or each.agreement.is_clear for each in alternatives)
    slight_doubt = best.objections and not best.is_ruled_out
    if slight_doubt and (not contested or _wide_and_survey(tried)):
        return _use(best, read)
    if best.is_ruled_out:
        unlikely = [read(name, layout=name) for name in reversed(offered)]
        alternatives = _worth_offering([*unlikely, *alternatives])
    attempts = [best, *sorted(alternatives, key=lambda each: not each.is_sound)][:MOST_CANDIDATES]
    message = _layout_question(table, attempts)
    attempts.sort(key=lambda each: each.is_ruled_out)
    layouts = [each.layout for each in attempts]
    raise Question(message, "layout", layouts, [_candidate(each) for each in attempts])


def _worth_offering(attempts: list[Attempt]) -> list[Attempt]:
    """Those in which items have several labels; or, in the aggregated layout, one each."""
    found = []
    for each in attempts:
        if each.labels is not None and not (each.draft and _leaves_answers_packed(each.draft)):
            one_each = each.labels["item"].is_unique
            if one_each == (each.layout == "aggregated"):
                found.append(each)
    return found


def _leaves_answers_packed(draft: Draft) -> bool:
    return any(cells.head(1).str.startswith("[{").any() for _, cells in draft.frame.items())


def _layout_question(table: Table, attempts: list[Attempt]) -> str:
    best, sentences = attempts[0], []
    if table.headerless:
        first_row = listing([cell for cell in table.frame.iloc[0] if cell])
        sentences.append(f"The first row ({first_row}) looks like labels, not headings.")
    if _wide_and_survey(attempts) and best.is_sound:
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
    attempt: Attempt, choices: Mapping[str, Any] | None = None, title: str = ""
) -> Candidate:
    """A reading as the user is shown it."""
    choices = choices or {"layout": attempt.layout}
    title = title or LAYOUTS[attempt.layout].title
    if attempt.draft is None or attempt.labels is None:
        return Candidate(choices, f"{title}.")
    recipe, frame = attempt.draft.recipe, attempt.draft.frame
    shown = {
        "annotator": "" if recipe.pseudonym_key else recipe.annotator,
        "label": recipe.columns_for(["label"])[0],
        "item": recipe.text or recipe.columns_for(["item"])[0],
    }
    top = frame.loc[attempt.labels.sort_values("item", kind="stable").index[:SHOWN_ROWS]]
    rows = pd.DataFrame({role: top[name] for role, name in shown.items() if name})
    items = count(frame.groupby(list(recipe.item or ()), dropna=False).ngroups, "item")
    people = count(frame[recipe.annotator].nunique(), "annotator") if recipe.annotator else ""
    if people and not recipe.pseudonym_key:
        people += f" ({listing(frame[recipe.annotator].dropna().unique(), most=SHOWN_NAMES)})"
    labels = quoted(attempt.labels["label"].value_counts().index)
    own = EVIDENCE.get(attempt.layout, PACKED)
    evidence = [own] if Fit.POSSIBLE <= attempt.fit < Fit.SIGNATURE else []
    if attempt.agreement.is_clear:
        evidence.append("The labels of an item agree more often than random labels would.")
    size = f"{items} and {people}" if people else items
    return Candidate(
        choices,
        f"{title}. That gives {size}. The labels are {labels}.",
        evidence,
        [objection.sentence for objection in attempt.objections],
        rows.reset_index(drop=True),
    )
