"""Text and tables as Markdown and as LaTeX, in which users' words stay words."""

import re

import pandas as pd

MARKDOWN = re.compile(r"[\\`*_\[\]<>|#&~$]|(?<=:)/(?=/)")
LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "–": "--",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "×": r"$\times$",
    "…": r"\dots{}",
}


def markdown(text: object) -> str:
    """Text on one line that Markdown shows as it is."""
    return MARKDOWN.sub(lambda found: f"\\{found[0]}", " ".join(str(text).split()))


def markdown_table(table: pd.DataFrame) -> str:
    """A table without its index."""
    head, *body = (map(markdown, row) for row in (table.columns, *table.to_numpy()))
    rows = [head, ["---"] * len(table.columns), *body]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def latex(text: object) -> str:
    """Text that LaTeX sets as it is, with its own quotation marks."""
    escaped = " ".join(str(text).split()).translate(str.maketrans(LATEX))
    return re.sub(r'"([^"]*)"', r"``\1''", escaped)


def latex_table(table: pd.DataFrame, caption: str, label: str) -> str:
    """A table without its index, for the `booktabs` package."""
    return (
        table.map(latex)
        .rename(columns=latex)
        .to_latex(
            index=False,
            caption=latex(caption),
            label=label,
            position="t",
            column_format="l" + "r" * (len(table.columns) - 1),
        )
    )
