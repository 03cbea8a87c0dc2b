"""Each walk-through in docs/ is run as a reader would run it, and must show real output.

In a `console` block, a line that starts with `$ dissensus` is a command, and what follows is its
output. That may be wrapped anywhere, and a line `…` stands for whatever is left out.
"""

import re
import shlex
from pathlib import Path

import pytest

from dissensus import DissensusError
from dissensus.models import encoders
from tests.helpers import unavailable

# The workshop's has no commands that end. `browser/test_room.py` holds it to what the screens show.
PAGES = [
    Path(__file__).parents[1] / "docs" / f"walkthrough-{user}.md"
    for user in ("curator", "moderation")
]
NUMBER = re.compile(r"(?<![\w-])(\d+(?:,\d{3})*(?:\.\d+)?)")  # but not the digits of "sim-35"


def steps(page):
    """Each command's arguments, with the passages of output that are shown for it."""
    for block in re.findall(r"```console\n(.*?)```", page, re.S):
        for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, _, shown = step.partition("\n")
            program, *arguments = shlex.split(command)
            assert program == "dissensus", command
            passages = re.split(r"^…$", shown, flags=re.M)
            yield arguments, [passage for passage in passages if passage.strip()]


def is_close(shown, printed):
    """Within one in the last digit, or 3%, which is what one test post does to a share of 64."""
    last_digit = 10 ** -len(shown.partition(".")[2])
    shown, printed = (float(number.replace(",", "")) for number in (shown, printed))
    return round(abs(shown - printed), 9) <= max(last_digit, 0.03 * shown)


def is_same(shown, printed, *, trained):
    """Whether two words match. Another CPU trains a slightly different model."""
    if not trained:
        return shown == printed
    shown, printed = NUMBER.split(shown), NUMBER.split(printed)
    return shown[::2] == printed[::2] and all(map(is_close, shown[1::2], printed[1::2]))


def first_missing(passages, output, *, trained):
    """The first passage that isn't in the output, word for word and after those before it."""
    printed, position = output.replace("─", "").split(), 0
    for passage in passages:
        words = passage.replace("─", "").split()
        for start in range(position, len(printed) - len(words) + 1):
            pairs = zip(words, printed[start : start + len(words)], strict=True)
            if all(is_same(*pair, trained=trained) for pair in pairs):
                position = start + len(words)
                break
        else:
            return passage
    return None


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_walkthrough_shows_what_its_commands_print(page, cli, inline_jobs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = list(steps(page.read_text()))
    assert commands
    trained = False
    for arguments, passages in commands:
        if arguments[0] in {"train", "prepare"}:
            trained = True
            try:
                encoders.identify(encoders.ENGLISH)
            except DissensusError as error:
                unavailable(str(error))
        output = cli.text(*arguments)
        missing = first_missing(passages, output, trained=trained)
        assert missing is None, f"{shlex.join(arguments)} no longer prints\n{missing}\nin\n{output}"


def test_a_block_is_read_as_commands_and_passages():
    page = '```console\n$ dissensus plan "a b"\none\ntwo\n…\nthree\n$ dissensus list\n…\n```'
    assert list(steps(page)) == [(["plan", "a b"], ["one\ntwo\n", "\nthree\n"]), (["list"], [])]


@pytest.mark.parametrize(
    ("passages", "exactly", "once_trained"),
    [
        (["It finds 44 of\n64 (69%)", "Not for sim-35."], True, True),
        (["It finds 43 of 64 (67%) under 19.5%, in 1,153 posts."], False, True),
        (["It finds 41 of 64"], False, False),
        (["(64%)"], False, False),
        (["under 21.0%,"], False, False),
        (["It misses 44 of 64"], False, False),
        (["Not for sim-36."], False, False),
        (["posts. for sim-35."], False, False),
        (["Not for sim-35.", "It finds"], False, False),
    ],
)
def test_only_a_trained_models_last_digits_may_differ(passages, exactly, once_trained):
    output = "It finds 44 of 64 (69%) under 19.4%, in 1,147 posts.\n ─── \nNot for sim-35.\n"
    assert (first_missing(passages, output, trained=False) is None) == exactly
    assert (first_missing(passages, output, trained=True) is None) == once_trained
