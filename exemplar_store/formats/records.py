"""Rows that bring their own column names: Python's dicts, and the objects of JSON Lines."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from exemplar_store.core import limits
from exemplar_store.core.batch import MISSING, Batch, Rejected, folded
from exemplar_store.core.errors import InputError
from exemplar_store.core.roles import Roles
from exemplar_store.formats.columns import check_width, column_names, storable
from exemplar_store.formats.reading import Reading, Request
from exemplar_store.formats.values import LISTS, SET_SEPARATOR, cells_of

# Each cell is an object of its own until its batch is made, so these batches are smaller.
_BATCH_CELLS = limits.BATCH_CELLS // 5


class _Shape(NamedTuple):
    """The rows that have the same keys in the same order, with their values end to end."""

    names: list[str]
    rows: list[int]
    values: list[object]


class Records:
    """Collects rows whose keys may differ.

    `sets` holds separators by folded name. Without it, any column may hold lists.
    """

    def __init__(self, sets: Mapping[str, str] | None) -> None:
        self._sets = sets
        self._names: dict[str, str] = {}
        self._shapes: dict[tuple[object, ...], _Shape] = {}
        self._lines: list[int] = []
        self._rejected: list[Rejected] = []

    def __len__(self) -> int:
        return len(self._lines) + len(self._rejected)

    @property
    def full(self) -> bool:
        return len(self._lines) * (len(self._names) or 1) >= _BATCH_CELLS

    def add(self, number: int, row: Mapping[Any, object]) -> None:
        keys = tuple(row)
        shape = self._shapes.get(keys) or self._new_shape(keys)
        shape.rows.append(len(self._lines))
        shape.values.extend(row.values())
        self._lines.append(number)

    def reject(self, number: int, reason: str, text: str) -> None:
        self._rejected.append(Rejected(number, reason, text))

    def take(self) -> Batch:
        """Hand over the rows added so far."""
        columns, faults = {}, {}
        for name, values in self._values().items():
            separator = SET_SEPARATOR if self._sets is None else self._sets.get(folded(name))
            columns[name], reasons = cells_of(name, values, separator)
            faults.update(reasons)
        batch = Batch(columns, np.array(self._lines, np.int64), tuple(self._rejected))
        self._shapes, self._lines, self._rejected = {}, [], []
        return storable(batch.reject(faults.items()))

    def _new_shape(self, keys: tuple[object, ...]) -> _Shape:
        names = column_names(map(str, keys))
        shape = _Shape([self._names.setdefault(folded(name), name) for name in names], [], [])
        check_width(len(self._names))
        self._shapes[keys] = shape
        return shape

    def _values(self) -> dict[str, list[object]]:
        columns: dict[str, list[object]] = {}
        for names, rows, values in self._shapes.values():
            for place, name in enumerate(names):
                if len(self._shapes) == 1:
                    columns[name] = values[place :: len(names)]
                    continue
                if name not in columns:
                    columns[name] = [MISSING] * len(self._lines)
                for row, value in zip(rows, values[place :: len(names)], strict=True):
                    columns[name][row] = value
        return columns


def from_dicts(
    rows: Sequence[Mapping[str, object]],
    first_line: int = 1,
    *,
    sets: Mapping[str, str] | None = None,
) -> Batch:
    """Make one batch of these rows.

    Given the separators of a memory's `sets`, a list is joined by its column's, and is rejected
    in any other column. Otherwise every list is joined by `SET_SEPARATOR`.
    """
    records = Records(sets and {folded(name): separator for name, separator in sets.items()})
    for number, row in enumerate(rows, first_line):
        records.add(number, as_mapping(number, row))
    return records.take()


def as_mapping(number: int, row: object) -> Mapping[Any, object]:
    if not isinstance(row, dict | Mapping):
        raise InputError(
            f"Row {number} is a {type(row).__name__}. Give a dict of column names and values."
        )
    return row


def declared_sets(listed: Iterable[str], request: Request) -> tuple[dict[str, str], Roles]:
    """Give every separator by folded name, and the roles of the columns that hold lists."""
    own = {name: request.sets.get(folded(name), SET_SEPARATOR) for name in column_names(listed)}
    return {**request.sets, **{folded(name): own[name] for name in own}}, Roles(sets=own)


def lists_in(row: Mapping[Any, object]) -> list[str]:
    """The columns in which a row has a list. Roles are wanted at once, so the first row decides."""
    return [str(name) for name, value in row.items() if isinstance(value, LISTS)]


def read_dicts(source: Iterable[Any], request: Request) -> Reading:
    rows = iter(source)
    try:
        first = next(rows)
    except StopIteration:
        return Reading(iter([from_dicts([])]), keyed=True)
    sets, roles = declared_sets(lists_in(as_mapping(1, first)), request)
    size = len(source) if isinstance(source, Sequence) else None
    done = 0

    def batches() -> Iterator[Batch]:
        nonlocal done
        records = Records(sets)
        for done, row in enumerate(chain([first], rows), 1):
            records.add(done, as_mapping(done, row))
            if records.full:
                yield records.take()
        if records:
            yield records.take()

    return Reading(batches(), roles, keyed=True, fraction=lambda: size and done / size)
