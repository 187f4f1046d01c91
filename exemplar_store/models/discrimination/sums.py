"""Sums of floating-point numbers whose last bits matter."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from exemplar_store.core.arrays import Floats, Ragged
from exemplar_store.core.patterns import Pairs

Matrix = Any
"""A NumPy array or one of SciPy's sparse ones."""

# Counts are taken whole while no row adds up to more bits than this, and else in slices.
_WHOLE_BITS = 26
_SLICE_BITS = 13
# SciPy adds in the same order and faster, but takes a while to import.
_SUMS_WITHOUT_SCIPY = 4_000_000


def sum_rows(matrix: Floats, rows: Ragged) -> Floats:
    """Add rows one after another, so that an item's sum never depends on the other items."""
    if len(rows.values) * matrix.shape[1] > _SUMS_WITHOUT_SCIPY and matrix.flags.c_contiguous:
        from scipy.sparse import csr_array

        ones, shape = np.ones(len(rows.values)), (rows.size, len(matrix))
        product: Floats = csr_array((ones, rows.values, rows.offsets), shape) @ matrix
        return product
    order = np.argsort(-rows.lengths, kind="stable")
    starts, lengths = rows.offsets[order], rows.lengths[order]
    total = np.zeros((rows.size, matrix.shape[1]))
    for step in range(lengths.max(initial=0)):
        longer = np.count_nonzero(lengths > step)
        total[:longer] += matrix[rows.values[starts[:longer] + step]]
    return total if (np.diff(order) > 0).all() else total[np.argsort(order)]


def matrix_of(cells: Pairs, shape: tuple[int, int], sparse: bool) -> Matrix:
    """Cells that share a place add up."""
    if sparse:
        from scipy.sparse import csr_array

        return csr_array((cells.counts.astype(float), (cells.left, cells.right)), shape)
    places = cells.left.astype(np.int64) * shape[1] + cells.right
    sums = np.bincount(places, cells.counts, shape[0] * shape[1])
    return np.asarray(sums, np.float64).reshape(shape)


def dense(matrix: Matrix) -> Floats:
    array: Floats = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    return array


def probes(rows: int, columns: int) -> Floats:
    """Numbers between -1 and 1 in no pattern, without the cost of importing `numpy.random`."""
    return np.cos(np.arange(float(rows * columns)) ** 2).reshape(rows, columns)


class ExactCounts:
    """A matrix of counts that gives residuals with no loss from cancellation.

    Both factors are cut into slices so short that their products are exact in doubles, a method
    due to Ozaki, Ogita, Oishi and Rump.
    """

    def __init__(self, cells: Pairs, shape: tuple[int, int], sparse: bool) -> None:
        def bits(counts: Any) -> int:
            return int(np.bincount(cells.left, counts, 1).max()).bit_length()

        total = bits(cells.counts)
        width = _WHOLE_BITS if total <= _WHOLE_BITS else _SLICE_BITS
        slices = {shift: cells.counts >> shift & 2**width - 1 for shift in range(0, total, width)}
        self._slices = [
            matrix_of(cells._replace(counts=counts << shift), shape, sparse)
            for shift, counts in slices.items()
        ]
        self._bits = 52 - max(map(bits, slices.values()), default=0)
        self._exact_pieces = -(-total // self._bits)

    def residual(self, right: Floats, solution: Floats) -> Floats:
        """right − counts·solution, to within the rounding of one cell of the solution."""
        if len(self._slices) == 1 and self._exact_pieces == 1:
            head, rest = self._pieces(solution)
            difference: Floats = right - self._slices[0] @ head
            difference -= self._slices[0] @ rest
            return difference
        total, lost = right, np.zeros_like(right)
        for piece in self._pieces(solution):
            for counts in self._slices:
                # Knuth's two-sum keeps what each subtraction rounds away.
                before, term = total, counts @ piece
                total = before - term
                taken = before - total
                lost += (before - (total + taken)) + (taken - term)
        return total + lost

    def _pieces(self, numbers: Floats) -> Iterator[Floats]:
        unit = np.ldexp(1.0, np.frexp(np.abs(numbers).max(axis=0, initial=1e-200))[1])
        for _ in range(self._exact_pieces):
            unit = unit / 2**self._bits
            piece = np.rint(numbers / unit) * unit
            yield piece
            numbers = numbers - piece
        yield numbers
