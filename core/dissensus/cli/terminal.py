"""Text that is safe to print, whatever users wrote in it and wherever it goes."""

import io
import os
import re
import shlex
import subprocess
import sys
import warnings

# All but the tab and the line feed; and those that reorder the text after them.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """The text without any character that could steer a terminal."""
    return CONTROL.sub("\ufffd", str(text))


def note(text: object) -> None:
    """Print a line that is no result, such as progress or an error, to stderr."""
    print(printable(text), file=sys.stderr)


def as_typed(*words: str) -> str:
    """These arguments, quoted for this system's shell."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def prepare_streams() -> None:
    """Let stdout and stderr take any text, and make Python's warnings `printable`.

    A file or a pipe gets UTF-8, where Windows would choose a code page. In an encoding that the
    terminal or `$PYTHONIOENCODING` dictates, a character that it lacks is escaped.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            dictated = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            encoding = stream.encoding if dictated else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    warnings.formatwarning = _format_warning


def _format_warning(message: Warning | str, *origin: object, **more: object) -> str:
    return f"Warning: {printable(message)}\n"
