"""A table of a result: bare numbers for programs, and rounded ones for people."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

from exemplar_store.core.errors import ExemplarError
from exemplar_store.reports.text import harmless

if TYPE_CHECKING:
    import pandas

Value = str | int | float | bool | None

_NOTEBOOK_ROWS, _NOTEBOOK_COLUMNS = 30, 20


class Shown(NamedTuple):
    """A table as people read it."""

    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    cut: str
    """Says what was left out, if anything was."""


@dataclass(frozen=True)
class Table:
    """A tidy table: one observation a row, with bare numbers, and None where there is no value.

    >>> Table("accuracy", "Accuracy", ["model", "accuracy"], [["ib1", 0.948]],
    ...       formats={"accuracy": ".2%"})
    """

    name: str
    """Names its files, and picks it in `--table` and `to_frame`: lower case and underscores."""
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Value]] = field(repr=False)
    note: str = ""
    _: KW_ONLY
    formats: Mapping[str, str] = field(default_factory=dict)
    """How people see a column's numbers, as in `.2%` or `.2g`. By default `,` or `.3f`."""
    spread: tuple[str, str] | None = None
    """Shows it to people as a matrix: the column that gives the heads, and that of the cells."""
    detail: bool = False
    """The terminal only names it, unless `--table` asks for it."""

    def records(self) -> Iterator[dict[str, Value]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows)

    def to_frame(self) -> "pandas.DataFrame":
        return data_frame(self.rows, columns=list(self.columns))

    def to_csv(self) -> str:
        return "".join(csv_lines([self.columns, *self.rows]))

    def to_latex(self) -> str:
        """A `table` for the booktabs package."""
        from exemplar_store.reports.latex import latex_table

        return latex_table(self)

    def to_html(
        self, most_rows: int = _NOTEBOOK_ROWS, most_columns: int = _NOTEBOOK_COLUMNS
    ) -> str:
        shown = self.shown(most_rows, most_columns)

        def row(tag: str, cells: list[str]) -> str:
            sides = ("right" if numeric else "left" for numeric in shown.numeric)
            parts = (
                f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>'
                for side, cell in zip(sides, cells, strict=True)
            )
            return f"<tr>{''.join(parts)}</tr>\n"

        note = escape(harmless(f"{self.note} {shown.cut}".strip()))
        # The classes keep a notebook from reading $ as the start of a formula.
        return (
            '<div class="table tex2jax_ignore mathjax_ignore">'
            f"<table><caption>{escape(harmless(self.title))}</caption>\n"
            f"<thead>{row('th', shown.header)}</thead>"
            f"<tbody>{''.join(row('td', cells) for cells in shown.rows)}</tbody></table>"
            f"{note and f'<p><small>{note}</small></p>'}</div>"
        )

    def _repr_html_(self) -> str:
        return self.to_html()

    def shown(self, most_rows: int | None = None, most_columns: int | None = None) -> Shown:
        """The first rows and columns as text, spread out if it is a matrix."""
        specs = [self.formats.get(column) for column in self.columns]
        header, rows, count = list(self.columns), self.rows[:most_rows], len(self.rows)
        if self.spread:
            head, cell = map(header.index, self.spread)
            keys = [place for place in range(len(header)) if place not in (head, cell)]
            matrix: dict[tuple[Value, ...], dict[Value, Value]] = {}
            for row in self.rows:
                matrix.setdefault(tuple(row[key] for key in keys), {})[row[head]] = row[cell]
            heads = list(dict.fromkeys(row[head] for row in self.rows))
            header = [header[key] for key in keys] + [_text(h, specs[head]) for h in heads]
            specs = [specs[key] for key in keys] + [specs[cell]] * len(heads)
            rows = [
                [*key, *map(cells.get, heads[:most_columns])]
                for key, cells in list(matrix.items())[:most_rows]
            ]
            count = len(matrix)
        places = range(len(header))[:most_columns]
        parts = [
            f"{kept:,} of {whole:,} {what}"
            for kept, whole, what in (
                (len(rows), count, "rows"),
                (len(places), len(header), "columns"),
            )
            if kept < whole
        ]
        return Shown(
            [harmless(header[place]) for place in places],
            [[_text(row[place], specs[place]) for place in places] for row in rows],
            [not any(isinstance(row[place], str | bool) for row in rows) for place in places],
            f"These are the first {' and '.join(parts)}." if parts else "",
        )


def csv_lines(rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    from exemplar_store.formats import csv_cell

    text = lru_cache(10_000)(csv_cell)

    def cell(value: Any) -> str:
        if isinstance(value, str):
            return text(value)
        return "" if value is None else str(value).lower()

    return (",".join(map(cell, row)) + "\n" for row in rows)


def data_frame(data: Any, **options: Any) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError as error:
        raise ExemplarError("A data frame needs pandas. Run: pip install pandas") from error
    return pandas.DataFrame(data, **options)


def _text(value: Value, spec: str | None) -> str:
    if value is None:
        return "–"
    if isinstance(value, str):
        return harmless(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return format(value, f"z{spec or ',.3f'}")
    return format(value, spec or ",")
