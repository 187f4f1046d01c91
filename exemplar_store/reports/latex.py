"""Tables for an article."""

from exemplar_store.reports.table import Table
from exemplar_store.reports.text import harmless

_MOST_ROWS, _MOST_COLUMNS = 200, 30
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
            _escaped(cell).replace("-", "$-$") if number else _escaped(cell)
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


def _escaped(text: str) -> str:
    # Two hyphens, as in a syllable with neither onset nor coda, would make a dash.
    return text.translate(_ESCAPES).replace("--", "-{}-").replace("--", "-{}-")
