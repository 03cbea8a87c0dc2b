"""What any sound dataset looks like, and the objections to a reading that doesn't."""

from dataclasses import dataclass

import pandas as pd

from dissensus.data import PAIR
from dissensus.data.wording import count, quoted
from dissensus.importing.guesses import chance, contents, keys
from dissensus.importing.guesses.draft import Draft
from dissensus.importing.guesses.layouts.headings import PERSON
from dissensus.importing.names import named_as
from dissensus.importing.values import all_numbers, to_number, unify_spellings

MOST_ROWS = 100_000
NO_AGREEMENT = 0.03


@dataclass(frozen=True)
class Objection:
    """A way in which a reading is unlike a sound dataset.

    Attributes:
        decisive: whether it rules a guess out, rather than only making another worth trying.
    """

    sentence: str
    decisive: bool = True


def sample_labels(draft: Draft) -> pd.DataFrame:
    """The first task's `item`, `annotator` and `label`, under the rows' own index.

    Of a large file, it holds the first items. Anonymous votes each get an annotator of their own.
    """
    recipe, frame = draft.recipe, draft.frame
    item = contents.key_of(frame, recipe.item or ())
    frame = frame[item <= item.max() * MOST_ROWS / len(frame)]
    return pd.DataFrame(
        {
            "item": item[frame.index],
            "annotator": frame[recipe.annotator] if recipe.annotator else frame.index,
            "label": unify_spellings(frame[recipe.columns_for(["label"])[0]])[0],
        }
    ).dropna()


def objections(
    draft: Draft, labels: pd.DataFrame, agreement: chance.AgreementTest, *, could_be_counts: bool
) -> list[Objection]:
    """Everything that speaks against a draft, given its `sample_labels` and their agreement."""
    found = [_no_agreement(draft, agreement)]
    if draft.recipe.annotator:
        found += [_labels_not_shared(draft, labels), _many_repeats(draft, labels)]
        found.append(_no_overlap(labels))
    if draft.recipe.layout == "wide":
        found.append(_like_names(draft, labels))
    if draft.recipe.layout == "wide" and not _headings_name_people(draft):
        found.append(_like_counts(labels["label"]))
        if could_be_counts and agreement.size < 0 and (labels["label"] == "0").any():
            found.append(Objection("The columns tend to disagree, as numbers of votes would."))
    return [objection for objection in found if objection]


def _no_agreement(draft: Draft, agreement: chance.AgreementTest) -> Objection | None:
    if agreement.is_below_chance:
        return Objection("The labels of an item agree less often than random labels would.")
    guessed = draft.recipe.layout == "wide" and not _headings_name_people(draft)
    if guessed and max(agreement.size, agreement.error) < NO_AGREEMENT:
        return Objection("The columns agree no more than random labels would.")
    return None


def _headings_name_people(draft: Draft) -> bool:
    return all(map(PERSON.search, draft.long.columns))


def _labels_not_shared(draft: Draft, labels: pd.DataFrame) -> Objection | None:
    """Object to an annotator with a scale of their own: another question, or a timing."""
    values = labels["label"].unique()
    if len(values) > contents.MOST_GUESSED_LABELS and all_numbers(values):
        return None  # on a slider, nobody need pick another's number
    own = labels.groupby("label")["annotator"].transform("nunique") == 1
    each = labels.assign(own=own).groupby("annotator")
    apart = (each["own"].mean() >= contents.NEARLY_ALL) & (each["label"].nunique() > 1)
    apart &= each.size() >= keys.FEWEST_ROWS
    if len(apart) < 2 or not apart.any():
        return None
    who = "an annotator" if draft.recipe.pseudonym_key else quoted(apart.index[apart], most=3)
    return Objection(f"The labels of {who} are used by no other annotator.")


def _many_repeats(draft: Draft, labels: pd.DataFrame) -> Objection | None:
    """Object to repeats, unless they are rounds. `check_doubts` asks about the worst."""
    if draft.recipe.keep or named_as("condition", draft.frame):
        return None
    repeats = keys.repeats(labels["label"], contents.key_of(labels, PAIR))
    if not repeats.many:
        return None
    return Objection(
        f"{repeats.lost:,} of {count(len(labels), 'label')} repeat an annotator and an item, "
        "often with another answer.",
        decisive=False,
    )


def _no_overlap(labels: pd.DataFrame) -> Objection | None:
    if labels["item"].duplicated().any():
        return None
    return Objection("No item has more than one label.", decisive=False)


def _like_names(draft: Draft, labels: pd.DataFrame) -> Objection | None:
    for name in draft.recipe.label or ():
        cells = draft.frame.loc[labels.index, name].dropna()
        if chance.chance_of_so_few_repeats(cells, labels["item"][cells.index]) < 0.01:
            return Objection("An item hardly ever gets a label twice, as if the labels were names.")
    return None


def _like_counts(labels: pd.Series) -> Objection | None:
    """Object to many whole numbers, of which 0 is the commonest and the largest are rare."""
    times = labels.value_counts()
    if len(times) <= 11 or not all(map(str.isdecimal, times.index)):
        return None
    by_size = times.sort_index(key=lambda values: values.map(to_number))
    if times.index[0] == "0" and by_size.iloc[-3:].sum() < 0.03 * len(labels):
        return Objection("The labels look like counts: mostly 0, with a few large numbers.")
    return None
