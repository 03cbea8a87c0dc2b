"""What became of each of the files' columns, and why one isn't a trait."""

from collections.abc import Sequence

import pandas as pd

from dissensus.importing.guesses.draft import Draft
from dissensus.importing.names import FILE_SPLIT, ROW, SOURCE
from dissensus.importing.recipe import ROLES

MADE_BY_LAYOUTS = ("item", "annotator", "label", ROW)


def column_outcomes(
    draft: Draft, of_item: Sequence[str], of_annotation: Sequence[str]
) -> pd.DataFrame:
    """The `outcome` and its `reason` for each `column`, given the extra ones that are stored."""
    recipe, frame = draft.recipe, draft.frame
    outcomes = {}
    for name in dict.fromkeys([*draft.headings, *frame, *draft.profiles]):
        if name in MADE_BY_LAYOUTS and name not in draft.headings and draft.long.columns:
            continue
        roles = [role for role in ROLES if name in recipe.columns_for([role])]
        not_a_trait = draft.not_traits.get(name)
        reason = f"not a trait: {not_a_trait}" if not_a_trait else ""
        if name in draft.long.columns or name in draft.log.unpacked:
            outcomes[name] = ("answers", "it holds the labels of several people or items")
        elif roles:
            outcomes[name] = (" and ".join(roles), "")
        elif name in (recipe.traits or ()):
            outcomes[name] = ("trait", "")
        elif name in (SOURCE, FILE_SPLIT, ROW) and name not in draft.headings:
            continue
        elif name in draft.folded:
            outcomes[name] = ("merged", f'read as part of "{draft.folded[name]}"')
        elif name in of_item:
            outcomes[name] = ("stored with items", reason)
        elif name in of_annotation:
            outcomes[name] = ("stored with labels", reason)
        else:
            outcomes[name] = ("left out", _why_left_out(draft, name) or reason)
    rows = [(name, *outcome) for name, outcome in outcomes.items()]
    return pd.DataFrame(rows, columns=["column", "outcome", "reason"])


def _why_left_out(draft: Draft, name: str) -> str:
    if name not in draft.frame and name not in draft.profiles:
        return f"the {draft.recipe.layout} layout doesn't store it"
    if draft.cells(name).isna().all():
        return "it is empty"
    if name in draft.unused:
        return "it looks like e-mail or IP addresses"
    return "" if name in draft.not_traits else "it differs between the rows of an item"
