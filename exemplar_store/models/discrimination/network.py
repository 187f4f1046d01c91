"""What NDL and Rescorla-Wagner share: a weight from each cue to each outcome, and their sums."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from exemplar_store.core.arrays import Array, Floats, Ints, Ragged
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import Items, look_up
from exemplar_store.models.classifier import Classifier, Describe, Json
from exemplar_store.models.discrimination.cues import Cues
from exemplar_store.models.discrimination.sums import sum_rows
from exemplar_store.models.scores import HeldOut, Scorer, Scores
from exemplar_store.models.spec import Spec

_OUTCOMES_EXPLAINED = 10

Activations = Callable[[Ints], Floats]
"""Gives a row for each of the items asked for, with a column for each outcome."""


class Network(Classifier):
    """The activation of an outcome is the sum of its weights from the item's cues."""

    tolerance = 1e-9
    sums_repeats = False
    """Whether a cue that an item repeats adds its weight each time."""

    def __init__(self, spec: Spec, evidence: Evidence) -> None:
        super().__init__(spec, evidence)
        self.cues = Cues(spec, evidence)
        self._shifted_by = None
        if spec["probabilities"] == "acts2probs":
            assert isinstance(evidence, Snapshot)
            self._shifted_by = Items(evidence.patterns.values)

    @property
    @abstractmethod
    def weights(self) -> Floats:
        """By cue, then by outcome."""

    def outcomes_of(self, items: Items) -> Ragged:
        """Each item's outcomes, as places in class order."""
        places = np.full(len(self.vocabulary), -1)
        places[self.outcomes] = np.arange(len(self.outcomes))
        found = look_up(places, items.values.values, -1)
        return Ragged(items.values.offsets, found).keep(found >= 0)

    def activations(self, items: Items, held_out: HeldOut) -> Activations:
        cues = self.cues.of(items, self.sums_repeats)
        return lambda chosen: sum_rows(self.weights, cues.take(chosen))

    def contributions(self, item: Items, held_out: HeldOut, cues: Ints, outcomes: Ints) -> Floats:
        """The weights from the cues of a single item to some outcomes."""
        return self.weights[cues[:, None], outcomes]

    def score(self, evidence: Evidence, items: Items, held_out: HeldOut) -> Scorer:
        activations = self.activations(items, held_out)

        def scores(chosen: Ints) -> Scores:
            values = activations(chosen)
            outcomes = np.broadcast_to(np.arange(len(self.outcomes)), values.shape)
            return Scores(Ragged.of(outcomes), values.ravel())

        return scores

    def support(self, scores: Array) -> Floats:
        shifted: Floats = scores + self._shift
        return np.where(shifted > self.tolerance, shifted, 0)

    def explain(
        self, evidence: Evidence, item: Items, held_out: HeldOut, describe: Describe
    ) -> Json:
        cues = self.cues.of(item, self.sums_repeats).values
        outcomes = self._leading(evidence, item, held_out)
        names = self.vocabulary.names(self.outcomes[outcomes])
        parts = zip(
            cues.tolist(),
            (self.cues.frequency[cues] - held_out.frequency[0]).tolist(),
            self.contributions(item, held_out, cues, outcomes).tolist(),
            strict=True,
        )
        return {
            "cues": [
                {
                    "cue": self.cues.names[cue],
                    "frequency": frequency,
                    "weights": dict(zip(names, weights, strict=True)),
                }
                for cue, frequency, weights in parts
                if frequency
            ]
        }

    def _leading(self, evidence: Evidence, item: Items, held_out: HeldOut) -> Ints:
        """The outcomes worth explaining: the winner, its nearest rivals and the item's own."""
        verdicts = self.decide(evidence, item, held_out).verdicts(np.arange(1))
        rivals = self.outcome_places[verdicts.scores.outcomes.values]
        order = np.argsort(-verdicts.scores.values.round(9), kind="stable")
        own = self.outcomes_of(item).values
        chosen = [
            *self.outcome_places[verdicts.winners].tolist(),
            *rivals[order[:_OUTCOMES_EXPLAINED]].tolist(),
            *own[np.isin(own, rivals)].tolist(),
        ]
        return np.array(list(dict.fromkeys(chosen)))

    @cached_property
    def _shift(self) -> float:
        """What R's `acts2probs` would add to every activation, given the memory's own items."""
        if self._shifted_by is None:
            return 0.0
        cues = self.cues.of(self._shifted_by, self.sums_repeats)
        lowest = (sum_rows(self.weights, cues.take(rows)).min() for rows in self.blocks(cues.size))
        return abs(float(min(lowest)))
