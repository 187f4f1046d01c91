"""Leave-one-out without refitting, since the equilibrium is a least-squares fit.

For an entry with cues x, outcomes y and frequency f, let a = M⁺x. Its leverage is h = f·xᵀa, and
its held-out activation is y − (y − xᵀW)/(1 − h). Where the entry alone spans a direction, h is 1
and the weights lose that direction: the activation is xᵀW − xᵀa·aᵀW/aᵀa.
"""

from functools import cached_property

import numpy as np

from exemplar_store.core.arrays import Floats, Ints, Ragged, blocks
from exemplar_store.core.patterns import Pairs
from exemplar_store.models.discrimination.equilibrium import Equilibrium
from exemplar_store.models.discrimination.sums import ExactCounts, dense, matrix_of, sum_rows

# An activation that may be further off than this is worked out again from exact residuals.
_ACCURATE = 2e-10
_ROUNDING = 1e-15
# Of f·(1 − h), which does not shrink as frequencies grow. Below this, h is 1.
_NO_SLACK = 1e-11
_ITEMS_AT_ONCE = 256


class Leverage:
    def __init__(self, equilibrium: Equilibrium, weights: Floats) -> None:
        self._system, self._weights = equilibrium, weights
        left, right, counts = equilibrium.equations.cue_cue
        totals = np.bincount(left[left == right], counts[left == right], len(weights))
        self._frequency = totals[equilibrium.basis]

    def activations(self, cues: Ragged, outcomes: Ragged, frequency: Ints) -> Floats:
        """What each entry's cues would activate in a memory without it."""
        target = np.zeros((cues.size, self._weights.shape[1]))
        target[outcomes.owners, outcomes.values] = 1
        missed = target - sum_rows(self._weights, cues)
        parts = [self._form(cues.take(rows)) for rows in blocks(cues.size, _ITEMS_AT_ONCE)]
        leverage, doubt = frequency * np.concatenate(parts, axis=1)
        slack = np.maximum(1 - leverage, _NO_SLACK)
        activations: Floats = target - missed / slack[:, None]
        error = (self._system.error + np.abs(missed).max(axis=1) * doubt / slack) / slack
        doubtful = np.flatnonzero((error > _ACCURATE) | (slack < 1_000 * doubt))
        for start in range(0, len(doubtful), _ITEMS_AT_ONCE):
            rows = doubtful[start : start + _ITEMS_AT_ONCE]
            activations[rows] = self._carefully(cues.take(rows), target[rows], frequency[rows])
        return activations

    def shares(self, cues: Ints) -> Floats:
        """How the change in an activation is divided among the weights of the entry's own cues."""
        own = np.isin(self._system.basis, cues)[:, None].astype(float)
        direction = self._system.smallest(self._system.solve(own))[cues, 0]
        shares: Floats = direction / direction.sum()
        return shares

    def _form(self, cues: Ragged) -> Floats:
        """xᵀM⁺x for each entry, and below it an estimate of its rounding error."""
        system = self._system
        own = Ragged(cues.offsets, self._places[cues.values])
        own = own.keep(own.values >= 0)
        owners, solved = own.owners, sum_rows(system.inverse, own)
        form = np.bincount(owners, solved[owners, own.values], own.size)
        reach = np.bincount(owners, np.abs(system.inverse.diagonal()[own.values]) ** 0.5, own.size)
        return np.array([form, _ROUNDING * (reach**2 + np.square(solved) @ self._frequency)])

    def _carefully(self, cues: Ragged, target: Floats, frequency: Ints) -> Floats:
        """With f·(1 − h) and f·(y − xᵀW) corrected by residuals, their errors are second-order."""
        system, weights, size = self._system, self._weights, cues.size
        cells = Pairs(cues.owners, cues.values, frequency[cues.owners])
        entries = ExactCounts(cells, (size, len(weights)), system.sparse)
        on_basis = system.part(Pairs(cells.right, cells.left, cells.counts), system.basis)
        right = matrix_of(on_basis, (len(system.basis), size), system.sparse)
        solved = system.solve(right, refine=True)
        padded = np.zeros((len(weights), size))
        padded[system.basis] = solved

        slack = entries.residual(np.diag(frequency).astype(float), padded).diagonal()
        slack = slack - (solved * system.exact.residual(dense(right), solved)).sum(axis=0)
        missed = entries.residual(frequency[:, None] * target, weights) - solved.T @ self._residual
        alone = slack < _NO_SLACK
        activations: Floats = target - missed / np.where(alone, 1, slack)[:, None]

        lost = system.smallest(solved[:, alone])
        spanning = cues.take(np.flatnonzero(alone))
        along = sum_rows(lost, spanning).diagonal() / np.square(lost).sum(axis=0)
        activations[alone] = target[alone] - along[:, None] * (lost.T @ weights)
        return activations

    @cached_property
    def _places(self) -> Ints:
        """Each cue's place in the basis, or -1."""
        places = np.full(len(self._weights), -1)
        places[self._system.basis] = np.arange(len(self._system.basis))
        return places

    @cached_property
    def _residual(self) -> Floats:
        """N − M·W, on the basis."""
        system = self._system
        cells = system.part(system.equations.cue_cue, system.basis)
        counts = ExactCounts(cells, (len(system.basis), len(self._weights)), system.sparse)
        return counts.residual(dense(system.cue_outcome), self._weights)
