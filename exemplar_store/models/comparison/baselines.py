"""The two baselines of Daelemans (2000), which know only how often each outcome occurs."""

from dataclasses import dataclass

import numpy as np

from exemplar_store.core.arrays import Bools, Ints, Ragged
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.patterns import digests
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.classifier import Classifier, Describe, Json
from exemplar_store.models.scores import HeldOut, Scorer, Scores


class Majority(Classifier):
    """Always the commonest outcome."""

    def score(self, evidence: Evidence, items: Items, held_out: HeldOut) -> Scorer:
        def scores(chosen: Ints) -> Scores:
            places = Ragged.of(np.tile(np.arange(len(self.outcomes)), (len(chosen), 1)))
            frequency = self.outcome_frequency[places.values]
            if (held := held_out.frequency[chosen]).any():
                outcomes = Ragged(places.offsets, self.outcomes[places.values])
                frequency -= outcomes.within(items.values.take(chosen)) * held[places.owners]
            return Scores(places, frequency)

        return scores

    def explain(
        self, evidence: Evidence, item: Items, held_out: HeldOut, describe: Describe
    ) -> Json:
        return {"selection": self.selection}

    def _blind(self, items: Ragged, held_out: HeldOut) -> Bools:
        # A baseline asks for no evidence, so it lacks none.
        return np.zeros(items.size, np.bool_)


@dataclass(frozen=True, kw_only=True)
class Entries(Items):
    """Items that a study can tell apart, even where their features are equal."""

    numbers: Ints

    def take(self, rows: Ints) -> "Entries":
        return Entries(self.values.take(rows), self.novel, numbers=self.numbers[rows])


class Chance(Majority):
    """A guess, which falls on each outcome as often as that outcome occurs."""

    selection = "random"

    def seeds(self, items: Items) -> Ints:
        if not isinstance(items, Entries):
            return super().seeds(items)
        return digests(Ragged.of((items.numbers + (int(self.spec["seed"]) << 31))[:, None]))
