"""A table of a result: bare numbers for programs, and rounded ones for people."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from exemplar_store.core.errors import ExemplarError
from exemplar_store.reports.grid import Grid
from exemplar_store.reports.text import harmless

if TYPE_CHECKING:
    import pandas

Value = str | int | float | bool | None

P_VALUE = "p"
"""The format of a p-value: two digits, or a bound where the digits mean nothing."""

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
    """How people see a column's numbers, as in `.2%` or `P_VALUE`. By default `,` or `.3f`."""
    spread: tuple[str, str] | None = None
    """Shows it to people as a matrix: the column that gives the heads, and that of the cells."""
    detail: bool = False
    """The terminal only names it, unless `--table` asks for it."""
    bars: bool = False
    """The terminal draws the last column as bars too."""

    def records(self) -> Iterator[dict[str, Value]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows)

    def to_frame(self) -> "pandas.DataFrame":
        if isinstance(self.rows, Grid) and self.rows:
            return data_frame(dict(zip(self.columns, self.rows.columns(), strict=True)))
        return data_frame(list(self.rows), columns=list(self.columns))

    def to_csv(self) -> str:
        return "".join(csv_lines(chain([self.columns], self.rows)))

    def to_latex(self) -> str:
        """A `table` for the booktabs package."""
        from exemplar_store.reports.latex import latex_table

        return latex_table(self)

    def to_html(
        self, most_rows: int = _NOTEBOOK_ROWS, most_columns: int = _NOTEBOOK_COLUMNS
    ) -> str:
        from html import escape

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
        heads, rows, count = self._laid_out(most_rows, most_columns)
        kept = list(enumerate(heads[:most_columns]))
        sizes = ((len(rows), count, "rows"), (len(kept), len(heads), "columns"))
        cuts = [f"{some:,} of {whole:,} {what}" for some, whole, what in sizes if some < whole]
        return Shown(
            [harmless(head) for _, (head, _) in kept],
            [[_text(row[at], self.formats.get(of)) for at, (_, of) in kept] for row in rows],
            [not any(isinstance(row[at], str | bool) for row in rows) for at, _ in kept],
            f"These are the first {' and '.join(cuts)}." if cuts else "",
        )

    def _laid_out(
        self, most_rows: int | None, most_columns: int | None
    ) -> tuple[list[tuple[str, str]], Sequence[Sequence[Value]], int]:
        """Each head with the column that its cells are of, the first rows, and the count of all."""
        columns, own = self.columns, [(column, column) for column in self.columns]
        if isinstance(grid := self.rows, Grid):
            heads = [own[0], *((" → ".join(head), columns[-1]) for head in grid.heads)]
            values = grid.values[:most_rows, :most_columns].tolist()
            rows = [[key, *cells] for key, cells in zip(grid.keys, values, strict=False)]
            return heads, rows, len(grid.keys)
        if not self.spread:
            return own, self.rows[:most_rows], len(self.rows)
        head, cell = map(columns.index, self.spread)
        keys = [place for place in range(len(columns)) if place not in (head, cell)]
        matrix: dict[tuple[Value, ...], dict[Value, Value]] = {}
        for row in self.rows:
            matrix.setdefault(tuple(row[key] for key in keys), {})[row[head]] = row[cell]
        found = list(dict.fromkeys(row[head] for row in self.rows))
        heads = [own[key] for key in keys]
        heads += [(_text(each, self.formats.get(columns[head])), columns[cell]) for each in found]
        first = islice(matrix.items(), most_rows)
        return heads, [[*k, *map(row.get, found[:most_columns])] for k, row in first], len(matrix)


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
    if spec == P_VALUE:
        return "< 1e-15" if value < 1e-15 else f"{value:.2g}"
    if isinstance(value, float):
        return format(value, f"z{spec or ',.3f'}")
    return format(value, spec or ",")
