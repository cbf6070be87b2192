"""The table of runs as Markdown, LaTeX and CSV."""

import re
from typing import Any

import polars as pl

from vitdd.base.text import safe, some
from vitdd.output.spreadsheets import csv_text
from vitdd.results.table import SCORES, Group

LATEX_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
NAMES_SHOWN = 3
# A table that is wider than the text shrinks to it. Without graphicx it still compiles, at its own width.
LATEX_FIT = r"""{\setlength{\tabcolsep}{3pt}\providecommand{\resizebox}[3]{#3}\noindent
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"""


def as_markdown(groups: list[Group]) -> str:
    """With the caption below."""
    return f"{markdown_table(_cells(groups))}\n\n{_markdown_text(_caption(groups))}\n"


def as_latex(groups: list[Group]) -> str:
    """A `tabular` for the booktabs package."""
    header, *body = [" & ".join(map(_latex_text, row)) + r" \\" for row in _cells(groups)]
    columns = "l" * (header.count(" & ") + 1 - len(SCORES)) + "r" * len(SCORES)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([f"% {safe(_caption(groups))}", LATEX_FIT, *lines, r"\end{tabular}}}", ""])


def as_csv(groups: list[Group]) -> str:
    """Numbers in full, with each standard deviation in a column of its own."""
    keys, rows = _setting_keys(groups), []
    for group in groups:
        row: dict[str, Any] = {"run": " ".join(trial.name for trial in group.trials), "model": group.trials[0].model}
        row |= {key: _setting(group, key) for key in keys}
        row |= {"runs": len(group.scored), "status": group.problems, "data": _data([group])}
        for name in SCORES:
            row[name], row[f"{name}_sd"] = group.score(name)
        rows.append(row)
    return csv_text(pl.DataFrame(rows, infer_schema_length=None))


def markdown_table(rows: list[list[str]]) -> str:
    """The first row is the header."""
    header, *body = ["| " + " | ".join(map(_markdown_text, row)) + " |" for row in rows]
    return "\n".join([header, "|---" * len(rows[0]) + "|", *body])


def _cells(groups: list[Group]) -> list[list[str]]:
    """Columns that would say the same in every row are left out."""
    columns = {"Run": [some([trial.name for trial in group.trials], NAMES_SHOWN) for group in groups]}
    for title, cells in (
        ("Model", [group.trials[0].model for group in groups]),
        ("Data", [_data([group]) for group in groups]),
    ):
        if len(set(cells) - {""}) > 1:
            columns[title] = cells
    columns |= {key: [_setting(group, key) for group in groups] for key in _setting_keys(groups)}
    columns["Runs"] = [f"{len(g.scored)} ({g.problems})" if g.problems else str(len(g.scored)) for g in groups]
    columns |= {title: [_score(*group.score(name)) for group in groups] for name, title in SCORES.items()}
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def _caption(groups: list[Group]) -> str:
    return (
        f"Data: {_data(groups) or 'none scored'}. Ranked by validation NLL; ± is the standard deviation between runs."
    )


def _data(groups: list[Group]) -> str:
    return "; ".join(sorted({trial.data for group in groups for trial in group.scored}))


def _setting_keys(groups: list[Group]) -> list[str]:
    return list(dict.fromkeys(key for group in groups for key in group.shown))


def _setting(group: Group, key: str) -> str:
    value = group.shown.get(key, "")
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return f"{value:g}" if isinstance(value, float) else str(value).replace("'", "" if isinstance(value, list) else "'")


def _score(mean: float | None, spread: float | None) -> str:
    if mean is None:
        return ""
    return f"{mean:.3f}" if spread is None else f"{mean:.3f} ± {spread:.3f}"


def _markdown_text(text: str) -> str:
    return re.sub(r"([\\|<>*`\[\]&]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", safe(text))


def _latex_text(text: str) -> str:
    """pdfLaTeX stops at characters beyond Latin-1, so those are shown by their number."""
    escaped = (LATEX_ESCAPES.get(c, c if ord(c) < 256 else f"U+{ord(c):04X}") for c in safe(text))
    return "".join(escaped).replace(r" $\pm$ ", r"$\pm$")
