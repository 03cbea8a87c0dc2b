"""Prolific's demographics, read as an annotator file."""

import pandas as pd

from dissensus.importing.names import named

BOOKKEEPING = (
    "submission id", "status", "custom study tncs accepted at", "started at", "completed at",
    "reviewed at", "archived at", "time taken", "completion code", "total approvals",
)  # fmt: skip
VOID = ("REJECTED", "RETURNED", "TIMED-OUT", "SCREENED OUT")


def without_bookkeeping(profiles: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Plain profiles, and the people whose work doesn't stand. Other files pass through."""
    if not (named(profiles, ["submission id"]) and (status := named(profiles, ["status"]))):
        return profiles, []
    void = profiles[status[0]].str.upper().isin(VOID)
    rejected = profiles.index[void].difference(profiles.index[~void])
    return profiles[~void].drop(columns=named(profiles, BOOKKEEPING)), list(rejected)
