"""Patterns, the distinct rows of a memory, and the counts that follow from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from exemplar_store.core.arrays import Array, Bools, Ints, Ragged, offsets_of, sum_by

NEVER = 2**62
"""The first position of what no exemplar holds."""

_HASHED_AT_ONCE = 200_000
_PAIRS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Patterns:
    """Distinct combinations of feature values and outcome."""

    ids: Ints
    values: Ragged
    frequency: Ints
    first: Ints
    """The position of the earliest exemplar that counts toward the frequency."""

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.ids for part in parts]),
            Ragged.stack([part.values for part in parts]),
            np.concatenate([part.frequency for part in parts]),
            np.concatenate([part.first for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Ints) -> "Patterns":
        return Patterns(
            self.ids[rows], self.values.take(rows), self.frequency[rows], self.first[rows]
        )

    def keep(self, wanted: Bools) -> "Patterns":
        return self if wanted.all() else self.take(np.flatnonzero(wanted))

    def recounted(self, rows: Ints, frequency: Ints, positions: Ints) -> "Patterns":
        """Count afresh from exemplars, each given by the row of its pattern here."""
        counted = frequency > 0
        first = earliest(rows[counted], positions[counted], len(self))
        return Patterns(self.ids, self.values, sum_by(rows, frequency, len(self)), first)


def earliest(groups: Ints, positions: Ints, size: int) -> Ints:
    first = np.full(size, NEVER)
    np.minimum.at(first, groups, positions)
    return first


def digests(rows: Ragged) -> Ints:
    """Hash each row to 64 bits, whatever its order. Stored, so the mixing must never change."""
    if len(rows.values) > _HASHED_AT_ONCE and rows.size > 1:
        return np.concatenate([digests(half) for half in rows.halves()])
    mixed = rows.values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return np.diff(offsets_of(mixed.view(np.int64))[rows.offsets])


class Pairs(NamedTuple):
    """The cells of a sparse matrix of counts, with value ids for its rows and columns."""

    left: Ints
    right: Ints
    counts: Ints


@dataclass(frozen=True)
class Counts:
    """How often each value occurs, where it first does, and how often with each outcome."""

    frequency: Ints
    first: Ints
    cue_outcome: Pairs


class Incidence:
    """Which patterns hold which values: the 0/1 matrix behind every count."""

    def __init__(self, rows: Ragged, is_outcome: Bools) -> None:
        from scipy.sparse import csr_array

        ones = np.ones(len(rows.values), np.bool_)
        shape = (rows.size, len(is_outcome))
        matrix = csr_array((ones, rows.values, rows.offsets), shape, copy=True)
        # A value that a set repeats counts once.
        matrix.sum_duplicates()
        self._by_pattern = matrix
        self._by_value = matrix.T.tocsr()
        self._is_outcome = is_outcome

    @property
    def holders(self) -> Ragged:
        """For each value, the rows that hold it, ascending."""
        return Ragged(self._by_value.indptr, self._by_value.indices)

    def counts(self, frequency: Ints, first: Ints) -> Counts:
        holders, size = self.holders, len(self._is_outcome)
        owners = holders.owners
        outcomes = np.flatnonzero(self._is_outcome)
        product = (self._weighted(frequency) @ self._by_pattern[:, outcomes]).tocoo()
        cue = ~self._is_outcome[product.row]
        return Counts(
            sum_by(owners, frequency[holders.values], size),
            earliest(owners, first[holders.values], size),
            Pairs(product.row[cue], outcomes[product.col[cue]], product.data[cue]),
        )

    def cue_pairs(self, frequency: Ints, presence: Ints) -> Iterator[tuple[Pairs, Ints]]:
        """Sum two amounts over the rows that hold each pair of cues, the lower id on the left.

        The pairs come in blocks, so that a caller can give up before they fill the memory.
        """
        # One complex product gives both sums, exactly, in one sparsity pattern.
        weighted = self._weighted(frequency + 1j * presence)
        cues = np.flatnonzero(~self._is_outcome)
        reach = (self._by_value @ np.diff(self._by_pattern.indptr).astype(np.int64))[cues]
        blocks = np.cumsum(np.minimum(reach, len(self._is_outcome))) // _PAIRS_AT_ONCE
        for block in np.split(cues, np.flatnonzero(np.diff(blocks)) + 1):
            product = (weighted[block] @ self._by_pattern).tocoo()
            left, right = block[product.row], product.col
            kept = (left <= right) & ~self._is_outcome[right]
            sums = product.data[kept]
            pairs = Pairs(left[kept], right[kept], sums.real.astype(np.int64))
            yield pairs, sums.imag.astype(np.int64)

    def _weighted(self, weights: Array) -> Any:
        matrix = self._by_value
        return type(matrix)((weights[matrix.indices], matrix.indices, matrix.indptr), matrix.shape)
