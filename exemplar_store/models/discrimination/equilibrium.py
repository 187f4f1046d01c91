"""The minimum-norm solution of the Danks equations, by dense factorisation.

M is nearly always singular. So the equations are solved for a basis of independent cues, and the
weights are then spread over all the cues in the way that makes them smallest.
"""

from functools import cached_property

import numpy as np

from exemplar_store.core.arrays import Floats, Ints
from exemplar_store.core.patterns import Pairs
from exemplar_store.core.progress import task
from exemplar_store.models.discrimination.equations import Equations
from exemplar_store.models.discrimination.factoring import (
    FEW_CUES,
    independent,
    inverted,
    unsolvable,
)
from exemplar_store.models.discrimination.sums import ExactCounts, Matrix, dense, matrix_of, probes

# A solution that may be further off than this is refined.
_ACCURATE = 1e-11
_REFINED = 1e-12
_MOST_REFINEMENTS = 60
_COLUMNS_AT_ONCE = 256


def dense_bytes(equations: Equations) -> float:
    return 8 * equations.cues * (1.5 * equations.cues + 2 * equations.outcomes)


class Equilibrium:
    def __init__(self, equations: Equations) -> None:
        self.equations = equations
        self.sparse = equations.cues > FEW_CUES
        size, cue_cue = equations.cues, equations.cue_cue
        # Very uneven frequencies make real structure look like rounding noise, so rank is
        # decided without them.
        presence = cue_cue._replace(counts=equations.presence)
        self.basis, self._dependent = independent(matrix_of(presence, (size, size), sparse=False))
        self._shape = (len(self.basis), len(self.basis))
        self._counts = self.part(cue_cue, self.basis, self.basis)
        self.inverse = inverted(matrix_of(self._counts, self._shape, sparse=False))
        """Of M, on the basis."""
        self._drift = self._measure_drift()
        self.error = self._drift if self._drift <= _ACCURATE else _REFINED
        """How far off a solution may be, relative to its largest number."""

    def part(self, cells: Pairs, rows: Ints, columns: Ints | None = None) -> Pairs:
        """Some cues' rows of a matrix, and some cues' columns or all, numbered afresh."""

        def renumbered(ids: Ints, chosen: Ints) -> Ints:
            places = np.full(self.equations.cues, -1)
            places[chosen] = np.arange(len(chosen))
            return places[ids]

        left = renumbered(cells.left, rows)
        right = cells.right if columns is None else renumbered(cells.right, columns)
        kept = (left >= 0) & (right >= 0)
        return Pairs(left[kept], right[kept], cells.counts[kept])

    @cached_property
    def cue_outcome(self) -> Matrix:
        """N, on the basis."""
        cells = self.part(self.equations.cue_outcome, self.basis)
        return matrix_of(cells, (len(self.basis), self.equations.outcomes), self.sparse)

    @cached_property
    def exact(self) -> ExactCounts:
        """M, on the basis."""
        return ExactCounts(self._counts, self._shape, self.sparse)

    def weights(self) -> Floats:
        weights = np.empty(self.equations[:2])
        with task("Solving") as advance:
            for start in range(0, weights.shape[1], _COLUMNS_AT_ONCE):
                columns = slice(start, start + _COLUMNS_AT_ONCE)
                weights[:, columns] = self.smallest(self.solve(self.cue_outcome[:, columns]))
                advance(start / weights.shape[1])
        return weights

    def solve(self, right: Matrix, refine: bool = False) -> Floats:
        """M⁻¹·right on the basis. Exact residuals win back the digits that rounding has lost."""
        solution: Floats = np.ascontiguousarray((right.T @ self.inverse).T)
        if self._drift <= _ACCURATE and not refine:
            return solution
        right = dense(right)
        for _ in range(_MOST_REFINEMENTS):
            correction = self.inverse.T @ self.exact.residual(right, solution)
            solution += correction
            left = np.abs(correction).max(axis=0, initial=0) * min(1, self._drift)
            if (left <= _REFINED * np.abs(solution).max(axis=0, initial=0)).all():
                return solution
        raise unsolvable()

    def smallest(self, solution: Floats) -> Floats:
        """The smallest weights on all the cues that activate as these on the basis do."""
        dependence, shrinking = self._dependence
        weights = np.empty((self.equations.cues, solution.shape[1]))
        if len(self._dependent) < len(self.basis):
            weights[self._dependent] = moved = shrinking @ (dependence.T @ solution)
            weights[self.basis] = solution - dependence @ moved
        else:
            weights[self.basis] = kept = shrinking @ solution
            weights[self._dependent] = dependence.T @ kept
        return weights

    @cached_property
    def _dependence(self) -> tuple[Floats, Floats]:
        """T, which gives each other cue in terms of the basis, and (I + TᵀT)⁻¹ or (I + TTᵀ)⁻¹."""
        shape = (len(self.basis), len(self._dependent))
        cells = self.part(self.equations.cue_cue, self.basis, self._dependent)
        counts, dependence = matrix_of(cells, shape, self.sparse), np.empty(shape)
        for start in range(0, shape[1], _COLUMNS_AT_ONCE):
            columns = slice(start, start + _COLUMNS_AT_ONCE)
            dependence[:, columns] = self.solve(counts[:, columns])
        gram = dependence.T @ dependence if shape[1] < shape[0] else dependence @ dependence.T
        gram[np.diag_indices_from(gram)] += 1
        return dependence, inverted(gram)

    def _measure_drift(self) -> float:
        """How far the inverse misses known solutions. Refining has to find them in the end."""
        known = probes(len(self.basis), 4)
        error = self.inverse.T @ (matrix_of(self._counts, self._shape, self.sparse) @ known) - known
        drift = float(np.abs(error).max(initial=1e-15))
        for _ in range(_MOST_REFINEMENTS):
            if np.abs(error).max(initial=0) <= _ACCURATE:
                return drift
            error += self.inverse.T @ self.exact.residual(0 * error, error)
        raise unsolvable()
