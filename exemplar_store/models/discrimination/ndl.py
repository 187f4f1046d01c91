"""Naive Discriminative Learning: Rescorla-Wagner weights at equilibrium (Danks 2003)."""

from functools import cached_property

import numpy as np

from exemplar_store.core.arrays import Array, Floats, Ints, Ragged
from exemplar_store.core.errors import ModelError
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import Items, look_up
from exemplar_store.models.classifier import Classifier, Describe, Json
from exemplar_store.models.discrimination.equilibrium import System
from exemplar_store.models.scores import HeldOut, Scorer, Scores
from exemplar_store.models.spec import Spec

# Solving takes about six square matrices of doubles, 7 GB at this size, and three of weights.
MOST_CUES = 12_000
MOST_WEIGHTS = 200_000_000
# Dividing by less than this would lose too many digits, so the model is refitted instead.
_LEAST_SLACK = 1e-4


class NDL(Classifier):
    tolerance = 1e-9

    def __init__(self, spec: Spec, evidence: Evidence) -> None:
        super().__init__(spec, evidence)
        self.cues = evidence.cues(spec.features)
        size = len(self.cues)
        if size > MOST_CUES or size * len(self.outcomes) > MOST_WEIGHTS:
            raise ModelError(
                f"The model has {size:,} cues and {len(self.outcomes):,} outcomes, and NDL takes "
                f"at most {MOST_CUES:,} cues and {MOST_WEIGHTS:,} weights. Leave out the features "
                "with the most values, with ndl:features=.-NAME; `exemplar info` lists them."
            )
        # Whatever is no cue goes to a spare last row, whose weights are 0.
        self._cue_places = np.full(len(self.vocabulary), size)
        self._cue_places[self.cues] = np.arange(size)
        self._presence, cue_cue = self._cue_cue(evidence)
        self._system = System.of(cue_cue, self._presence)
        self._weights = _with_spare_row(self._system.solve(self._cue_outcome()))
        self._shift = self._lowest_activation(evidence) if isinstance(evidence, Snapshot) else 0.0

    @property
    def weights(self) -> Floats:
        """By cue, then by outcome."""
        return self._weights[:-1]

    def support(self, scores: Array) -> Floats:
        shifted: Floats = scores + self._shift
        return np.where(shifted > self.tolerance, shifted, 0)

    def score(self, evidence: Evidence, items: Items, held_out: HeldOut) -> Scorer:
        leaving_out = held_out.frequency.any()

        def scores(chosen: Ints) -> Scores:
            cues = self._cue_matrix(items.values.take(chosen))
            activations = _sum_rows(self._weights, cues)
            if leaving_out:
                activations = self._without(cues, activations, held_out.take(chosen))
            outcomes = np.broadcast_to(np.arange(len(self.outcomes)), activations.shape)
            return Scores(Ragged.of(outcomes), activations.ravel())

        return scores

    def explain(
        self, evidence: Evidence, item: Items, held_out: HeldOut, describe: Describe
    ) -> Json:
        outcomes = self.vocabulary.names(self.outcomes)
        places = self._cue_matrix(item.values)[0]
        cues = self.cues[places]
        parts = zip(
            self.vocabulary.cue_names(cues, self.layout),
            self.counts.frequency[cues].tolist(),
            self.weights[places].tolist(),
            strict=True,
        )
        return {
            "cues": [
                {"cue": cue, "frequency": n, "weights": dict(zip(outcomes, weights, strict=True))}
                for cue, n, weights in parts
            ]
        }

    def _cue_cue(self, evidence: Evidence) -> tuple[Floats, Floats]:
        size = len(self.cues)
        presence, counts = np.zeros((size, size)), np.zeros((size, size))
        for pairs, patterns in evidence.cue_pairs(self.cues):
            left, right = self._cue_places[pairs.left], self._cue_places[pairs.right]
            used = (left < size) & (right < size)
            left, right = left[used], right[used]
            presence[left, right] = presence[right, left] = patterns[used]
            counts[left, right] = counts[right, left] = pairs.counts[used]
        return presence, counts

    def _cue_outcome(self) -> Floats:
        cues, outcomes, counts = self.counts.cue_outcome
        matrix = np.zeros((len(self.cues) + 1, len(self.outcomes)))
        matrix[self._cue_places[cues], self.outcome_places[outcomes]] = counts
        return matrix[:-1]

    def _cue_matrix(self, items: Ragged) -> Ints:
        """Each item's distinct cues, ascending, padded with the spare row."""
        spare = len(self.cues)
        matrix = Ragged(items.offsets, look_up(self._cue_places, items.values, spare)).padded(spare)
        matrix.sort(axis=1)
        matrix[:, 1:][matrix[:, 1:] == matrix[:, :-1]] = spare
        return matrix[:, (matrix < spare).any(axis=0)]

    def _lowest_activation(self, snapshot: Snapshot) -> float:
        """What R's `acts2probs` would add to every activation, given the memory's own items."""
        if self.spec["probabilities"] != "acts2probs":
            return 0.0
        rows = snapshot.patterns.values
        blocks = (self._cue_matrix(rows.take(block)) for block in self.blocks(rows.size))
        return abs(min(float(_sum_rows(self._weights, cues).min()) for cues in blocks))

    @cached_property
    def _inverses(self) -> tuple[Floats, Floats]:
        """M⁺ with and without frequencies, each with a spare row and column."""
        unweighted = System(self._presence, self._system.null_space)
        first, second = (np.pad(s.inverse(), (0, 1)) for s in (self._system, unweighted))
        return first, second

    def _without(self, cues: Ints, fitted: Floats, held_out: HeldOut) -> Floats:
        """The activations that a fit without each item's entry would give.

        The equilibrium is a least-squares fit. With a = M⁺x and leverage h = f·xᵀa, the held-out
        activation is y − (y − xᵀW)/(1 − h). Where the entry alone spans a direction, h is 1 and
        the weights lose that direction: the activation is xᵀW − xᵀa·aᵀW/aᵀa.
        """
        inverse, unweighted = self._inverses
        target = np.zeros_like(fitted)
        target[np.arange(len(cues)), held_out.outcomes] = 1
        slack = 1 - held_out.frequency * _quadratic_form(inverse, cues)
        unsteady = np.flatnonzero(slack < _LEAST_SLACK)
        slack[unsteady] = 1
        activations: Floats = target - (target - fitted) / slack[:, None]

        # Whether h is truly 1 is decided without frequencies, which could only hide it.
        essential = held_out.whole[unsteady] & (
            _quadratic_form(unweighted, cues[unsteady]) > 1 - 1e-8
        )
        for item, alone in zip(unsteady.tolist(), essential.tolist(), strict=True):
            own = cues[item][cues[item] < len(self.cues)]
            frequency = held_out.frequency[item]
            if alone:
                # The direction is the same without frequencies, and then free of their noise.
                a = unweighted[own].sum(axis=0)
                activations[item] = fitted[item] - a[own].sum() * (a @ self._weights) / (a @ a)
            else:
                counts, cue_outcome = self._system.counts.copy(), self._cue_outcome()
                counts[np.ix_(own, own)] -= frequency
                cue_outcome[own] -= frequency * target[item]
                refit = System(counts, self._system.null_space).solve(cue_outcome)
                activations[item] = refit[own].sum(axis=0)
        return activations


def _with_spare_row(matrix: Floats) -> Floats:
    return np.pad(matrix, ((0, 1), (0, 0)))


def _sum_rows(matrix: Floats, rows: Ints) -> Floats:
    """Add rows one after another, so that an item's sum never depends on the other items."""
    total = np.zeros((len(rows), matrix.shape[1]))
    for column in rows.T:
        total += matrix[column]
    return total


def _quadratic_form(matrix: Floats, cues: Ints) -> Floats:
    """xᵀ·matrix·x for each item's cues x."""
    total = np.zeros(len(cues))
    for left in cues.T:
        for right in cues.T:
            total += matrix[left, right]
    return total
