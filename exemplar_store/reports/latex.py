"""Tables for an article."""

import re

from exemplar_store.reports.table import Table
from exemplar_store.reports.text import harmless

_MOST_ROWS, _MOST_COLUMNS = 200, 30
_POWER = re.compile(r"([-< .0-9]+)e([-+][0-9]+)")
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "'": r"\textquotesingle{}",
        "`": r"\textasciigrave{}",
        # At the start of a row, these would be read as part of the line break before it.
        "[": "{[}",
        "*": "{*}",
    }
)


def latex_table(table: Table) -> str:
    shown = table.shown(_MOST_ROWS, _MOST_COLUMNS)

    def row(cells: list[str], numeric: list[bool]) -> str:
        parts = (
            _number(cell) if number else _escaped(cell)
            for cell, number in zip(cells, numeric, strict=True)
        )
        return " & ".join(parts) + r" \\"

    caption = harmless(f"{table.title}. {table.note} {shown.cut}".strip())
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escaped(caption)}}}",
        rf"\label{{tab:{table.name}}}",
        rf"\begin{{tabular}}{{{''.join('lr'[number] for number in shown.numeric)}}}",
        r"\toprule",
        row(shown.header, [False] * len(shown.header)),
        r"\midrule",
        *(row(cells, shown.numeric) for cells in shown.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "".join(f"{line}\n" for line in lines)


def _number(text: str) -> str:
    if found := _POWER.fullmatch(text):
        return rf"${found[1]} \times 10^{{{int(found[2])}}}$"
    return _escaped(text).replace("-", "$-$")


def _escaped(text: str) -> str:
    # Two hyphens, as in a syllable with neither onset nor coda, would make a dash.
    return text.translate(_ESCAPES).replace("--", "-{}-").replace("--", "-{}-")
