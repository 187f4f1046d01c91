"""Feature weights from the count tables: information gain, gain ratio, χ², shared variance."""

from dataclasses import dataclass, replace
from math import log2

import numpy as np

from exemplar_store.core.arrays import Array, Floats, Ints, group_rows, offsets_of, sum_by
from exemplar_store.models.kernels import kernel
from exemplar_store.models.mbl.differences import EPSILON

# Below this many exemplars two weights are often mathematically equal. Their last bits then
# decide who votes, so leave-one-out repeats the whole sum instead of updating it.
_FEW_EXEMPLARS = 2_000


@dataclass(frozen=True)
class Contingency:
    """The non-zero cells of one feature's table of values by outcomes, row by row.

    Values and outcomes are numbered in the order first seen, which is the order in which TiMBL
    adds them up.
    """

    values: Ints
    outcomes: Ints
    counts: Ints

    def weight(self, method: str) -> float:
        by_value, by_outcome = sum_by(self.values, self.counts), sum_by(self.outcomes, self.counts)
        table = (offsets_of(np.bincount(self.values)), self.outcomes, self.counts)
        margins = by_value, by_outcome, int(by_value.sum())
        if method in ("ig", "gr"):
            gain, split = _entropies.for_job(3 * len(self.counts))(*table, *margins)
            return float(_by_information(method, np.array(gain), np.array(split)))
        steps = 3 * len(by_value) * len(by_outcome)
        chi_square = _chi_square.for_job(steps)(*table, *margins)
        levels = min(np.count_nonzero(by_value), np.count_nonzero(by_outcome))
        return float(_by_variance(method, np.array(chi_square), by_value.sum(), np.array(levels)))

    def grouped(self, groups: Ints) -> "Contingency":
        """The table in which each value has joined its group."""
        values = groups[self.values]
        first, cells = group_rows([values, self.outcomes], len(values))
        return Contingency(values[first], self.outcomes[first], sum_by(cells, self.counts))

    def value_weights(self, method: str, by_outcome: Ints) -> Floats:
        """The weight of each value as a binary feature, among exemplars with these outcomes."""
        size, columns = by_outcome.sum(), by_outcome[self.outcomes]
        having = sum_by(self.values, self.counts)
        lacking = size - having
        informative = (having > 0) & (lacking > 0) & (np.count_nonzero(by_outcome) > 1)
        if method in ("ig", "gr"):
            split = _terms(size) - (_terms(having) + _terms(lacking))
            changes = _terms(self.counts) + _terms(columns - self.counts) - _terms(columns)
            gain = informative * (split + np.bincount(self.values, changes))
            return _by_information(method, gain / size, split / size)
        squares = np.bincount(self.values, _ratio(self.counts.astype(np.float64) ** 2, columns))
        excess = informative * np.maximum(_ratio(squares * size, having) - having, 0)
        return _by_variance(method, _ratio(excess * size, lacking), size, np.array(2))

    def weights_without(self, method: str, values: Ints, outcomes: Ints, removed: Ints) -> Floats:
        """The weight after each removal in turn of some exemplars from one cell."""
        width = int(self.outcomes.max()) + 1
        cells = np.searchsorted(self.values * width + self.outcomes, values * width + outcomes)
        distinct, groups = group_rows([cells, removed], len(cells))
        cells, removed = cells[distinct], removed[distinct]
        update = self._information_without if method in ("ig", "gr") else self._variance_without
        weights = update(method, cells, removed)
        # An update also loses its precision where most of the memory is taken away.
        left = self.counts.sum() - removed
        for case in np.flatnonzero((left < _FEW_EXEMPLARS) | (left < removed)):
            counts = self.counts.copy()
            counts[cells[case]] -= removed[case]
            weights[case] = replace(self, counts=counts).weight(method)
        return weights[groups]

    def _information_without(self, method: str, cells: Ints, removed: Ints) -> Floats:
        """Each entropy is a sum of terms n·log₂n, of which a removal changes one."""

        def total_without(counts: Ints, changed: Ints) -> Array:
            before = counts[changed]
            total: Array = _terms(counts).sum() - _terms(before) + _terms(before - removed)
            return total

        by_value, by_outcome = sum_by(self.values, self.counts), sum_by(self.outcomes, self.counts)
        left = self.counts.sum() - removed
        split = _terms(left) - total_without(by_value, self.values[cells])
        gain = (
            split
            - total_without(by_outcome, self.outcomes[cells])
            + total_without(self.counts, cells)
        )
        informative = self._levels_without(cells, removed) > 1
        return _by_information(method, informative * gain / left, split / left)

    def _variance_without(self, method: str, cells: Ints, removed: Ints) -> Floats:
        """χ² = N·(Σ cell²/(row·column) − 1), and a removal rescales one row and one column."""
        by_value, by_outcome = sum_by(self.values, self.counts), sum_by(self.outcomes, self.counts)
        terms = (
            self.counts.astype(np.float64) ** 2 / by_value[self.values] / by_outcome[self.outcomes]
        )
        values, outcomes = self.values[cells], self.outcomes[cells]
        row, column = by_value[values] - removed, by_outcome[outcomes] - removed
        rest = self.counts[cells] - removed
        total = (
            terms.sum()
            - terms[cells]
            + (np.bincount(self.values, terms)[values] - terms[cells]) * _ratio(removed, row)
            + (np.bincount(self.outcomes, terms)[outcomes] - terms[cells]) * _ratio(removed, column)
            + _ratio(rest, row) * _ratio(rest, column)
        )
        left = self.counts.sum() - removed
        levels = self._levels_without(cells, removed)
        return _by_variance(method, (levels > 1) * left * np.maximum(total - 1, 0), left, levels)

    def _levels_without(self, cells: Ints, removed: Ints) -> Ints:
        """The number of values or of outcomes that remain, whichever is smaller."""
        levels = []
        for margin in (self.values, self.outcomes):
            sums = sum_by(margin, self.counts)
            levels.append(len(sums) - (sums[margin[cells]] == removed))
        smaller: Ints = np.minimum(*levels)
        return smaller


def _terms(counts: Array) -> Floats:
    """n·log₂n, of which entropies are made."""
    products: Floats = counts * np.log2(np.maximum(counts, 1))
    return products


def _ratio(above: Array, below: Array) -> Floats:
    """A quotient that is 0 where there is nothing to divide by."""
    quotient: Floats = np.divide(above, below, out=np.zeros(above.shape), where=below >= EPSILON)
    return quotient


def _by_information(method: str, gain: Array, split: Array) -> Floats:
    gain = np.asarray(np.maximum(gain, 0))
    return gain if method == "ig" else _ratio(gain, split)


def _by_variance(method: str, chi_square: Array, size: Array, levels: Array) -> Floats:
    return chi_square if method == "chi2" else _ratio(chi_square, size * (levels - 1.0))


def _negative_entropy(counts: Ints, start: int, end: int, size: int) -> float:
    total = 0.0
    for place in range(start, end):
        if counts[place]:
            share = counts[place] / size
            total += share * log2(share)
    return total


@kernel(_negative_entropy)
def _entropies(
    starts: Ints, outcomes: Ints, counts: Ints, by_value: Ints, by_outcome: Ints, size: int
) -> tuple[float, float]:
    """Information gain, H(C) − Σᵥ P(v)·H(C|v), and split info, H(V) (Quinlan 1993)."""
    remaining = 0.0
    for value in range(len(by_value)):
        entropy = -_negative_entropy(counts, starts[value], starts[value + 1], by_value[value])
        remaining += entropy * by_value[value] / size
    gain = abs(_negative_entropy(by_outcome, 0, len(by_outcome), size)) - abs(remaining)
    return gain, -_negative_entropy(by_value, 0, len(by_value), size)


@kernel()
def _chi_square(
    starts: Ints, outcomes: Ints, counts: Ints, by_value: Ints, by_outcome: Ints, size: int
) -> float:
    """χ² = Σ (E − O)²/E over all cells, with E = row·column/N (White and Liu 1994)."""
    total = 0.0
    for value in range(len(by_value)):
        cell = starts[value]
        for outcome in range(len(by_outcome)):
            expected = float(by_outcome[outcome]) * by_value[value] / size
            if cell < starts[value + 1] and outcomes[cell] == outcome:
                if expected > 0:
                    total += (expected - counts[cell]) * (expected - counts[cell]) / expected
                cell += 1
            else:
                total += expected
    return total
