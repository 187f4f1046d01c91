"""The minimum-norm solution of the Danks equations, by conjugate gradients on the sparse counts.

Scaling by the cues' frequencies speeds the solution up, but leads to one that is not the smallest.
What no exemplar's activation needs is then taken away: by a projection where that has few
directions, and else by a second run. That one is free of frequencies, and scales only the cues
that depend on no others, since their weights are the same in every solution.
"""

from contextlib import suppress

import numpy as np

from exemplar_store.core.arrays import Bools, Floats, Ints, Ragged
from exemplar_store.core.errors import ModelError
from exemplar_store.core.patterns import Pairs
from exemplar_store.core.progress import task
from exemplar_store.models.discrimination.equations import Equations
from exemplar_store.models.discrimination.sums import ExactCounts, dense, matrix_of, probes

TOLERANCE = 1e-9
"""How closely a trial run has to find weights that are known beforehand."""

# Of each equation, once it is divided by its cue's frequency.
_RESIDUAL = 1e-14
# Of an item's equations, unscaled: its activations are off by the residuals times the weights.
_ITEM_RESIDUAL = 1e-12
_MOST_STEPS = 10_000
_COLUMNS_AT_ONCE = 32
# A table's null space has about one direction for each feature.
_PROBES, _NOISE, _QUICK_STEPS = 24, 1e-4, 400
# The squared residual is worked out afresh each time it has fallen so far, so many times.
_FALL, _RENEWALS = 1e-6, 3


class NoConvergenceError(ModelError):
    def __init__(self) -> None:
        super().__init__(
            f"Iteration does not bring the weights to within {TOLERANCE:g} in {_MOST_STEPS:,} "
            "steps, since some cues nearly depend on others or the frequencies are very uneven. "
            "Use solver=dense where there is memory for it, fewer cues, or the model rw."
        )


class Iteration:
    def __init__(self, equations: Equations) -> None:
        self._cues, cells = equations.cues, equations.cue_cue
        self._cue_outcome = matrix_of(equations.cue_outcome, equations[:2], sparse=True).tocsc()
        self._counts = _Descent(cells, unscaled=np.zeros(self._cues, np.bool_))
        # A small residual alone would not show that the weights are right.
        known = probes(self._cues, 1)
        found = self._counts.solve(0 * known, like=known)
        presence = cells._replace(counts=equations.presence)
        steps, self._needless = self._counts.steps, self._null_space(presence)
        if self._needless is None or not self._agree(found, known):
            dependent = np.abs(found - known)[:, 0] > TOLERANCE / 10
            self._needless = None
            self._presence = _Descent(presence, unscaled=dependent)
            if not self._agree(found, known):
                raise NoConvergenceError
            steps += self._presence.steps // 2
        self.work = steps * len(cells.counts)
        """The multiplications that one outcome takes."""

    def weights(self, outcomes: Ints) -> Floats:
        weights = np.empty((self._cues, len(outcomes)))
        with task("Solving") as advance:
            for start in range(0, len(outcomes), _COLUMNS_AT_ONCE):
                columns = slice(start, start + _COLUMNS_AT_ONCE)
                right = dense(self._cue_outcome[:, outcomes[columns]])
                weights[:, columns] = self._smallest(self._counts.solve(right))
                advance(start / len(outcomes))
        return weights

    def activations(self, cues: Ragged) -> Floats:
        """xᵀW as (M⁺x)ᵀN, which takes one solution for each item and not for each outcome."""
        activations = np.empty((cues.size, self._cue_outcome.shape[1]))
        cells = Pairs(cues.values, cues.owners, np.ones_like(cues.values))
        items = matrix_of(cells, (self._cues, cues.size), sparse=True)
        for start in range(0, cues.size, _COLUMNS_AT_ONCE):
            rows = slice(start, start + _COLUMNS_AT_ONCE)
            right = self._smallest(dense(items[:, rows]))
            solved = self._counts.solve(right, allowed=_ITEM_RESIDUAL)
            activations[rows] = (self._cue_outcome.T @ solved).T
        return activations

    def _null_space(self, presence: Pairs) -> Floats | None:
        """An orthonormal basis of the changes that no exemplar feels, if they are few.

        What a solution loses of any known weights is such a change.
        """
        if not 0 < self._counts.steps <= _QUICK_STEPS:
            return None
        known = probes(self._cues, _PROBES + 1)[::-1, 1:]
        with suppress(NoConvergenceError):
            lost = known - self._counts.solve(0 * known, like=known)
            basis, sizes, _ = np.linalg.svd(lost, full_matrices=False)
            found: Floats = basis[:, sizes > _NOISE]
            # Very uneven frequencies can make it lose more, which the patterns alone would feel.
            felt = _dots(found, matrix_of(presence, (self._cues,) * 2, sparse=True) @ found)
            if found.shape[1] < _PROBES and felt.max(initial=0) < TOLERANCE:
                return found
        return None

    def _agree(self, found: Floats, known: Floats) -> bool:
        apart = self._smallest(found) - self._smallest(known)
        return bool(np.abs(apart).max(initial=0) <= TOLERANCE)

    def _smallest(self, weights: Floats) -> Floats:
        if self._needless is None:
            return self._presence.solve(np.zeros_like(weights), like=weights)
        return weights - self._needless @ (self._needless.T @ weights)


class _Descent:
    """Conjugate gradients (Hestenes and Stiefel) on a singular matrix of counts.

    No step can remove the rounding error that a residual has in the null space, and chasing it
    ruins the solution. So the residual is renewed exactly as it shrinks.
    """

    def __init__(self, cells: Pairs, unscaled: Bools) -> None:
        size = len(unscaled)
        self._matrix = matrix_of(cells, (size, size), sparse=True)
        self._exact = ExactCounts(cells, (size, size), sparse=True)
        self._diagonal: Floats = self._matrix.diagonal()[:, None]
        self._scale = np.where(unscaled[:, None], 1, 1 / self._diagonal)
        self.steps = 0

    def solve(self, right: Floats, like: Floats | None = None, allowed: float = 0) -> Floats:
        """Solve M·x = right + M·like. Each column goes its own way, and stops by itself."""
        like = np.zeros(right.shape) if like is None else like
        limits = allowed or _RESIDUAL * self._diagonal
        solved, columns = np.empty(right.shape), np.arange(right.shape[1])
        solution, direction = np.zeros(right.shape), np.zeros(right.shape)
        residual = np.ascontiguousarray(self._exact.residual(right, -like))
        before = first = renewed = _dots(residual, residual * self._scale)
        for _ in range(_MOST_STEPS):
            if (done := (np.abs(residual) <= limits).all(axis=0)).any():
                solved[:, columns[done]] = solution[:, done]
                if done.all():
                    return solved
                columns, before, renewed, solution, residual, direction = (
                    each.compress(~done, axis=-1)
                    for each in (columns, before, renewed, solution, residual, direction)
                )
            due = (before < _FALL * renewed) & (renewed > _FALL**_RENEWALS * first[columns])
            if due.any():
                own = columns[due]
                residual[:, due] = self._exact.residual(
                    right[:, own], solution[:, due] - like[:, own]
                )
                renewed = np.where(due, before, renewed)
            self.steps += 1
            scaled = residual * self._scale
            size = _dots(residual, scaled)
            direction *= size / before
            direction += scaled
            change = self._matrix @ direction
            if not ((curvature := _dots(direction, change)) > 0).all():
                break
            solution += direction * (size / curvature)
            residual -= change * (size / curvature)
            before = size
        raise NoConvergenceError


def _dots(left: Floats, right: Floats) -> Floats:
    dots: Floats = np.einsum("ij,ij->j", left, right)
    return dots
