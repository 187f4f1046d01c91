"""Array types, and the few operations on them that NumPy lacks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


def offsets_of(lengths: Ints | Bools) -> Ints:
    """Give the bounds of consecutive runs of these lengths."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def spans(starts: Ints, lengths: Ints) -> Ints:
    """Concatenate `range(start, start + length)` for each pair."""
    offsets = offsets_of(lengths)
    indices: Ints = (starts - offsets[:-1]).repeat(lengths) + np.arange(offsets[-1])
    return indices


def blocks(size: int, length: int) -> Iterator[Ints]:
    """Split `range(size)` into one or more blocks of about this length."""
    length = max(1, length)
    return (np.arange(start, min(start + length, size)) for start in range(0, size or 1, length))


def sum_by(groups: Ints, amounts: Array, size: int = 0) -> Ints:
    """Add up whole amounts by group. The limit on tokens keeps the doubles exact."""
    return np.bincount(groups, amounts, size).astype(np.int64)


def row_keys(columns: Iterable[Ints], size: int) -> Ints:
    """Give each row one integer that sorts and compares as the row does."""
    keys = np.zeros(size, np.int64)
    bound = 1
    for column in columns if size > 1 else ():
        low = int(column.min())
        radix = int(column.max()) - low + 1
        if radix > size:
            levels, column = np.unique(column, return_inverse=True)
            low, radix = 0, len(levels)
        if bound * radix >= 2**63:
            levels, keys = np.unique(keys, return_inverse=True)
            bound = len(levels)
        keys *= radix
        keys += column - low
        bound *= radix
    return keys


def group_rows(columns: Iterable[Ints], size: int) -> tuple[Ints, Ints]:
    """Group equal rows, in sorted order. Return each group's first row and each row's group."""
    if size < 2:
        return np.zeros(size, np.int64), np.zeros(size, np.int64)
    keys = row_keys(columns, size)
    order = np.argsort(keys)
    keys = keys[order]
    opens = np.ones(size, np.bool_)
    opens[1:] = keys[1:] != keys[:-1]
    groups = np.empty(size, np.int64)
    groups[order] = np.cumsum(opens) - 1
    return np.minimum.reduceat(order, np.flatnonzero(opens)), groups


class Ragged(NamedTuple):
    """Rows of differing lengths: row i is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: Ints
    values: Ints

    @classmethod
    def of(cls, matrix: Ints) -> Self:
        rows, width = matrix.shape
        return cls(np.arange(rows + 1) * width, matrix.ravel())

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(offsets_of(lengths), np.concatenate([part.values for part in parts]))

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def owners(self) -> Ints:
        """The row of each value."""
        return np.arange(self.size).repeat(self.lengths)

    @property
    def lasts(self) -> Ints:
        """The last value of each row, which for a pattern is its outcome."""
        return self.values[self.offsets[1:] - 1]

    def matrix(self) -> Ints | None:
        """The rows as a matrix, if they are equally long."""
        lengths = self.lengths
        if self.size and (lengths == lengths[0]).all():
            return self.values.reshape(self.size, lengths[0])
        return None

    def padded(self, filler: float) -> Ints:
        """The rows as a matrix, with the shorter ones filled out."""
        if (matrix := self.matrix()) is None:
            lengths = self.lengths
            matrix = np.full((self.size, lengths.max(initial=0)), filler)
            matrix[self.owners, spans(np.zeros_like(lengths), lengths)] = self.values
        return matrix

    def halves(self) -> tuple["Ragged", "Ragged"]:
        middle = self.size // 2
        cut = self.offsets[middle]
        first = Ragged(self.offsets[: middle + 1], self.values[:cut])
        return first, Ragged(self.offsets[middle:] - cut, self.values[cut:])

    def first_equals(self) -> Ints:
        """For each row, the first row that is equal to it."""
        firsts, lengths = np.empty(self.size, np.int64), self.lengths
        for length in np.flatnonzero(np.bincount(lengths)):
            rows = np.flatnonzero(lengths == length)
            first, groups = group_rows(self.take(rows).padded(0).T, len(rows))
            firsts[rows] = rows[first[groups]]
        return firsts

    def within(self, other: "Ragged") -> Bools:
        """Whether each value is also in the same row of the other. Values are below 2**31."""
        if (matrix := other.matrix()) is not None and len(self.values) < 20 * other.size:
            owners, present = self.owners, np.zeros(len(self.values), np.bool_)
            for column in matrix.T:
                present |= column[owners] == self.values
            return present
        keys = [rows.owners.astype(np.int64) << 31 | rows.values for rows in (self, other)]
        known = np.append(np.sort(keys[1]), -1)
        found: Bools = known[np.searchsorted(known[:-1], keys[0])] == keys[0]
        return found

    def take(self, rows: Ints) -> "Ragged":
        if len(rows) * 8 > self.size and (matrix := self.matrix()) is not None:
            return Ragged.of(matrix[rows])
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        return Ragged(offsets_of(lengths), self.values[spans(starts, lengths)])

    def keep(self, wanted: Bools) -> "Ragged":
        """Drop the values that are not wanted, keeping every row."""
        return Ragged(offsets_of(wanted)[self.offsets], self.values[wanted])
