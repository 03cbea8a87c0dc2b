"""The `dissensus` command. Each subcommand parses, calls the library and prints.

Nothing that is slow to import belongs at the top of this file: `main` must already be running to
answer a Ctrl-C.
"""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from dissensus.cli.terminal import note, prepare_streams
from dissensus.jobs.process import tune_process

STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends it with one message and no traceback."""
    try:
        with _stopping_cleanly():
            prepare_streams()
            tune_process()
            from dissensus.cli.commands import app

            # Windows leaves `*.csv` for the program to expand. Only `import` takes several files,
            # and elsewhere that would alter a name or a post.
            app(arguments, prog_name="dissensus", windows_expand_args=sys.argv[1:2] == ["import"])
    except Exception as error:
        note(_describe(error))
        sys.exit(1)


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """On Ctrl-C, `kill` or a closed terminal, let `finally` blocks run, and end without a word."""
    received = []

    def stop(number: int, frame: FrameType | None) -> None:
        received.append(number)
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit

    heeded = [each for each in STOP_SIGNALS if signal.getsignal(each) not in (signal.SIG_IGN, None)]
    earlier = {each: signal.signal(each, stop) for each in heeded}
    try:
        yield
    except BaseException:
        # A library that is interrupted while it loads may raise some other error instead.
        if received:
            sys.exit(128 + received[0])
        raise
    finally:
        for each, handler in earlier.items():
            signal.signal(each, handler)


def _describe(error: Exception) -> str:
    """The message for what a user can act on, and the traceback of anything else."""
    import traceback

    from dissensus.data import DissensusError

    if isinstance(error, DissensusError):
        return f"Error: {error}"
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"Error: Can't use {error.filename}: {error.strerror}."
    return "".join(traceback.format_exception(error)).rstrip()
