"""The errors that users see. Each message names the cause and, where there is one, the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class DissensusError(Exception):
    """A problem that the user can act on; shown as its message, never as a traceback.

    Example:
        >>> workspace.datasets.load("deno")
        Traceback (most recent call last):
        dissensus.data.errors.DissensusError: No dataset "deno". Did you mean "demo"? ...
    """

    absent: tuple[str, list[str]] | None = None  # from `unknown`: the name, and those that exist


def unknown(kind: str, name: str, known: Iterable[str], *, where: str = "") -> DissensusError:
    """The error for a name that doesn't exist, with the nearest one that does."""
    names = list(known)
    message = f'No {kind} "{name}"' + (f" in {where}." if where else ".")
    by_case = {candidate.casefold(): candidate for candidate in names}
    if nearest := get_close_matches(name.casefold(), by_case, n=1):
        message += f' Did you mean "{by_case[nearest[0]]}"?'
    shown = ", ".join(names[:30]) + (", …" if len(names) > 30 else "")
    error = DissensusError(
        f"{message} " + (f"Choose from: {shown}." if names else "There are none.")
    )
    error.absent = name, names
    return error


def require_known(kind: str, names: Iterable[str], known: Iterable[str], where: str = "") -> None:
    """Raise `unknown` for the first of these names that doesn't exist."""
    known = list(known)
    if absent := sorted(set(names) - set(known)):
        raise unknown(kind, absent[0], known, where=where)
