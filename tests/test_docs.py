import re
from pathlib import Path

import pytest

import dissensus
from dissensus.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_example_runs(tiny_encoder, inline_jobs, capsys):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.S)[1]
    exec(example.replace("Settings(", f"Settings(encoder={tiny_encoder!r}, "), {})
    assert "post-" in capsys.readouterr().out


def test_every_public_name_exists_and_is_documented():
    page = (ROOT / "docs" / "python.md").read_text()
    assert [
        name for name in dissensus.__all__ if f"`{getattr(dissensus, name).__name__}`" not in page
    ] == []


def test_every_command_is_documented():
    page = (ROOT / "docs" / "cli.md").read_text()
    assert [c.name for c in app.registered_commands if f"`dissensus {c.name}" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
