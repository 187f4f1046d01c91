"""Whole columns in and out of either database, with no Python object per row where possible."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import orjson
import sqlalchemy as sa

from exemplar_store.core.arrays import Ints, Ragged, offsets_of
from exemplar_store.store.tables import IdList

Column = Ints | Sequence[str | None] | int
"""The cells to write. A single integer stands for the same in every row."""

# The widest table stays within the 32,766 variables that SQLite has allowed since 3.32.
_STATEMENT_ROWS = (2_000, 50, 1)
_ROWS_AT_ONCE = 50_000


def is_sqlite(connection: sa.Connection) -> bool:
    return connection.dialect.name == "sqlite"


def to_json(values: Ints | Sequence[Any]) -> str:
    if isinstance(values, np.ndarray):
        values = np.ascontiguousarray(values)
    return orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def id_lists(rows: Ragged) -> list[str]:
    """Write each row, none of them empty, as a JSON array."""
    marked = np.insert(rows.values, rows.offsets[1:-1], -1)
    return to_json(marked).replace(",-1,", "] [").split() if rows.size else []


def _integers(text: str) -> Ints:
    return np.fromstring(text, np.int64, sep=",") if text else np.zeros(0, np.int64)


def _ragged(text: str) -> Ragged:
    marked = _integers(text.replace("[", "-1,").replace("]", "")).astype(np.int32)
    starts = np.flatnonzero(marked < 0)
    return Ragged(offsets_of(np.diff(starts, append=len(marked)) - 1), marked[marked >= 0])


def fetch(connection: sa.Connection, query: sa.Select[Any]) -> list[Any]:
    """Run a query and give its columns, with the rows in no promised order.

    Integers (never NULL) come as arrays, id lists as a `Ragged` and texts as lists. The database
    joins each column into one string, which is several times faster than fetching rows.
    """
    packed, kinds = _packed(query, is_sqlite(connection))
    joined = connection.execute(packed).one()
    return [
        _ragged(text or "")
        if isinstance(kind, IdList)
        else orjson.loads(text or "[]")
        if isinstance(kind, sa.Text)
        else _integers(text)
        for text, kind in zip(joined, kinds, strict=True)
    ]


def _packed(query: sa.Select[Any], sqlite: bool) -> tuple[sa.Select[Any], list[Any]]:
    def joined(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
        if isinstance(column.type, sa.Text):
            array = sa.func.json_group_array(column) if sqlite else sa.func.json_agg(column)
            return sa.cast(array, sa.Text)
        return sa.func.aggregate_strings(sa.cast(column, sa.Text), ",")

    columns = list(query.subquery().c)
    return sa.select(*map(joined, columns)), [column.type for column in columns]


def unpacked(
    connection: sa.Connection, array: Any, kind: Any = sa.BigInteger
) -> tuple[sa.FromClause, sa.ColumnElement[Any]]:
    """The elements of a JSON array as a table to select from, and its one column."""
    if is_sqlite(connection):
        table = sa.func.json_each(array).table_valued(sa.column("value", kind))
        return table, table.c.value
    table = sa.func.json_array_elements_text(sa.cast(array, sa.JSON)).table_valued("value")
    return table, sa.cast(table.c.value, kind)


def among(
    connection: sa.Connection, column: sa.ColumnElement[Any], values: Ints | Sequence[str]
) -> sa.ColumnElement[bool]:
    """`column IN (...)` for any number of values, sent as one parameter."""
    table, element = unpacked(connection, sa.literal(to_json(values)), column.type)
    elements = sa.select(element).select_from(table)
    if is_sqlite(connection):
        return column.in_(elements)
    # As an array, the values go to the index even where the table's statistics are stale.
    return column == sa.func.any(sa.func.array(elements.scalar_subquery()))


def insert(
    connection: sa.Connection,
    table: sa.Table,
    columns: Mapping[str, Column],
    *,
    add: Sequence[str] = (),
    replace: Sequence[str] = (),
) -> int:
    """Write rows, and give their number.

    Where a key exists, add to the columns in `add` and set those in `replace`.
    """
    constants = {name: str(cells) for name, cells in columns.items() if isinstance(cells, int)}
    varying = {name: cells for name, cells in columns.items() if not isinstance(cells, int)}
    head = f"INSERT INTO {table.name} ({', '.join([*constants, *varying])})"
    changes = [f"{name} = {table.name}.{name} + excluded.{name}" for name in add]
    changes += [f"{name} = excluded.{name}" for name in replace]
    key = ", ".join(column.name for column in table.primary_key)
    tail = f"ON CONFLICT ({key}) DO UPDATE SET {', '.join(changes)}" if changes else ""
    statements = _values if is_sqlite(connection) else _arrays
    size = len(next(iter(varying.values())))
    for start in range(0, size, _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        chunk = {table.c[name]: cells[part] for name, cells in varying.items()}
        for rows, parameters in statements(list(constants.values()), chunk):
            connection.exec_driver_sql(f"{head} {rows} {tail}", parameters)
    return size


def _values(constants: list[str], columns: Mapping[Any, Any]) -> Iterator[tuple[str, Any]]:
    """SQLite is fastest with long statements, in few lengths since it keeps each one compiled."""
    width, size = len(columns), len(next(iter(columns.values())))
    flat: list[Any] = [None] * (width * size)
    for place, cells in enumerate(columns.values()):
        flat[place::width] = cells.tolist() if isinstance(cells, np.ndarray) else cells
    row, done = f"({', '.join([*constants, *'?' * width])})", 0
    for rows in _STATEMENT_ROWS:
        step = rows * width
        starts = range(done, len(flat) - step + 1, step)
        if starts:
            yield "VALUES " + ", ".join([row] * rows), [tuple(flat[s : s + step]) for s in starts]
            done = starts[-1] + step


def _arrays(constants: list[str], columns: Mapping[Any, Any]) -> Iterator[tuple[str, Any]]:
    """PostgreSQL takes each column as one array. Unlike COPY, this can update existing rows."""
    sources, parameters = [], []
    for column, cells in columns.items():
        if isinstance(column.type, sa.Integer):
            sources.append("unnest(%s::bigint[])")
            parameters.append("{" + to_json(cells)[1:-1] + "}")
        else:
            sources.append("json_array_elements_text(%s::json)")
            parameters.append(to_json(cells))
    rows = f"SELECT {', '.join([*constants, '*'])} FROM ROWS FROM ({', '.join(sources)})"
    yield rows, tuple(parameters)
