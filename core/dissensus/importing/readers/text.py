"""Bytes to text."""

import re

from charset_normalizer import from_bytes

from dissensus.data.errors import DissensusError
from dissensus.importing.source import Source

# What spreadsheets and survey tools write, most common first. A few accented letters often fit
# several code pages equally well, so the order settles it and the import names its choice.
ENCODINGS = [
    "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1250", "cp1251", "cp1253",
    "cp1254", "cp1255", "cp1256", "mac_roman", "gb18030", "big5", "cp932", "cp949",
]  # fmt: skip


def decode(source: Source, encoding: str | None = None) -> tuple[str, str]:
    """The file's text, and the name of its encoding."""
    encoding = encoding or detect_encoding(source)
    try:
        text = source.data.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise DissensusError(f'There is no text encoding called "{encoding}".') from error
    except UnicodeError as error:
        raise DissensusError(f"{source.name} is not {encoding} text: {error}.") from error
    if "\0" in text:
        raise _not_text(source)
    return text, encoding.replace("_", "-").upper()


def detect_encoding(source: Source) -> str:
    """The likeliest of the `ENCODINGS`."""
    if b"\0" not in source.data[:1000]:
        try:
            source.data.decode("utf_8")
        except UnicodeDecodeError:
            pass
        else:
            return "utf_8"
    matches = from_bytes(source.data, cp_isolation=ENCODINGS, preemptive_behaviour=False)
    best = matches.best()
    if best is None:
        raise _not_text(source)
    as_good = {
        name
        for match in matches
        if match.chaos <= best.chaos + 0.02
        for name in match.could_be_from_charset
    }
    # Cyrillic can pass for Greek, but for a final sigma in the middle of words.
    if best.encoding == "cp1253" and re.search(r"ς\w", str(best)):
        return "cp1251"
    return next((name for name in ENCODINGS[:6] if name in as_good), best.encoding)


def _not_text(source: Source) -> DissensusError:
    return DissensusError(
        f"{source.name} is not text in any common encoding, nor another format that can be read. "
        "Save it as CSV (UTF-8) and try again."
    )
