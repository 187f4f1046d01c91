"""The minimum-norm solution of the Danks equations, by conjugate gradients on the sparse counts.

Scaling by the cues' frequencies speeds the solution up, but leads to one that is not the smallest.
A second run, unscaled and free of frequencies, takes away what no exemplar's activation needs.
"""

from functools import cached_property

import numpy as np

from exemplar_store.core.arrays import Floats, Ints, Ragged
from exemplar_store.core.errors import ModelError
from exemplar_store.core.patterns import Pairs
from exemplar_store.core.progress import task
from exemplar_store.models.discrimination.equations import Equations
from exemplar_store.models.discrimination.sums import Matrix, dense, matrix_of

# Of each equation, once it is divided by its cue's frequency.
_RESIDUAL = 1e-14
TOLERANCE = 1e-9
"""How closely a trial run has to find weights that are known beforehand."""
_MOST_STEPS = 10_000
_COLUMNS_AT_ONCE = 32


class NoConvergenceError(ModelError):
    def __init__(self) -> None:
        super().__init__(
            f"Iteration does not bring the weights to within {TOLERANCE:g} in {_MOST_STEPS:,} "
            "steps, since some cues nearly depend on others or the frequencies are very uneven. "
            "Use solver=dense where there is memory for it, fewer cues, or the model rw."
        )


class Iteration:
    def __init__(self, equations: Equations) -> None:
        shape, cells = (equations.cues, equations.cues), equations.cue_cue
        self._counts = matrix_of(cells, shape, sparse=True)
        self._presence = matrix_of(cells._replace(counts=equations.presence), shape, sparse=True)
        self._cue_outcome = matrix_of(equations.cue_outcome, equations[:2], sparse=True).tocsc()
        self._steps = 0
        # A small residual alone would not show that the weights are right.
        known = np.cos(np.arange(float(equations.cues)) ** 2)[:, None]
        found = self._smallest(self._solve(self._counts @ known))
        self.work = self._steps * self._counts.nnz
        """The multiplications that one outcome takes."""
        if np.abs(found - self._smallest(known)).max(initial=0) > TOLERANCE:
            raise NoConvergenceError

    def weights(self, outcomes: Ints) -> Floats:
        weights = np.empty((self._counts.shape[0], len(outcomes)))
        with task("Solving") as advance:
            for start in range(0, len(outcomes), _COLUMNS_AT_ONCE):
                columns = slice(start, start + _COLUMNS_AT_ONCE)
                right = dense(self._cue_outcome[:, outcomes[columns]])
                weights[:, columns] = self._smallest(self._solve(right))
                advance(start / len(outcomes))
        return weights

    def activations(self, cues: Ragged) -> Floats:
        """xᵀW as (M⁺x)ᵀN, which takes one solution for each item and not for each outcome."""
        activations = np.empty((cues.size, self._cue_outcome.shape[1]))
        cells = Pairs(cues.values, cues.owners, np.ones_like(cues.values))
        items = matrix_of(cells, (self._counts.shape[0], cues.size), sparse=True)
        for start in range(0, cues.size, _COLUMNS_AT_ONCE):
            rows = slice(start, start + _COLUMNS_AT_ONCE)
            # An activation is off by the unscaled residual times the weights.
            solved = self._solve(self._smallest(dense(items[:, rows])), TOLERANCE / 1_000)
            activations[rows] = (self._cue_outcome.T @ solved).T
        return activations

    @cached_property
    def _frequency(self) -> Floats:
        frequency: Floats = self._counts.diagonal()[:, None]
        return frequency

    def _solve(self, right: Floats, allowed: float | None = None) -> Floats:
        limits = _RESIDUAL * self._frequency if allowed is None else allowed
        return self._descend(self._counts, right, 1 / self._frequency, limits)

    def _smallest(self, weights: Floats) -> Floats:
        limits = _RESIDUAL * self._presence.diagonal()[:, None]
        return self._descend(self._presence, self._presence @ weights, 1.0, limits)

    def _descend(
        self, matrix: Matrix, right: Floats, scale: Floats | float, limits: Floats | float
    ) -> Floats:
        """Conjugate gradients (Hestenes and Stiefel). Each column stops by its own residual."""
        solved, columns = np.empty(right.shape), np.arange(right.shape[1])
        solution, direction = np.zeros(right.shape), np.zeros(right.shape)
        residual, before = np.array(right, order="C"), np.ones(len(columns))
        for _ in range(_MOST_STEPS):
            if (done := (np.abs(residual) <= limits).all(axis=0)).any():
                solved[:, columns[done]] = solution[:, done]
                if done.all():
                    return solved
                columns, before = columns[~done], before[~done]
                solution, residual, direction = (
                    vectors.compress(~done, axis=1) for vectors in (solution, residual, direction)
                )
            self._steps += 1
            scaled = residual * scale
            size = np.einsum("ij,ij->j", residual, scaled)
            direction *= size / before
            direction += scaled
            change = matrix @ direction
            curvature = np.einsum("ij,ij->j", direction, change)
            if not (curvature > 0).all():
                break
            solution += direction * (size / curvature)
            residual -= change * (size / curvature)
            before = size
        raise NoConvergenceError
