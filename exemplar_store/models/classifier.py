"""What the models share: their contract, and the way from scores to a decision."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from exemplar_store.core.arrays import Array, Bools, Floats, Ints, Ragged, blocks
from exemplar_store.core.errors import ModelError
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.patterns import Patterns
from exemplar_store.core.vocabulary import look_up
from exemplar_store.models.spec import Spec

Json = dict[str, Any]

Describe = Callable[[Patterns], list[list[Json]]]
"""Gives the exemplars of each pattern, as an explanation lists them."""

_SCORES_AT_ONCE = 1_000_000


class HeldOut(NamedTuple):
    """For each item, the exemplars just like it that the memory is to be without."""

    outcomes: Ints
    """As places in class order, the order in which the outcomes were first seen."""
    frequency: Ints
    whole: Bools
    """Whether they are all the exemplars of their pattern."""

    @classmethod
    def nothing(cls, size: int) -> "HeldOut":
        return cls(np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size, np.bool_))

    def take(self, items: Ints | slice) -> "HeldOut":
        return HeldOut(self.outcomes[items], self.frequency[items], self.whole[items])


class Scores(NamedTuple):
    """Some outcomes of each item, in class order, and the score of each."""

    outcomes: Ragged
    values: Array

    @classmethod
    def stack(cls, parts: Sequence["Scores"]) -> "Scores":
        outcomes = Ragged.stack([part.outcomes for part in parts])
        return cls(outcomes, np.concatenate([part.values for part in parts]))

    def take(self, items: Ints) -> "Scores":
        offsets, places = Ragged(self.outcomes.offsets, np.arange(len(self.values))).take(items)
        return Scores(Ragged(offsets, self.outcomes.values[places]), self.values[places])


Scorer = Callable[[Ints], Scores]
"""Gives the scores of the items asked for. NDL's are too many to keep for all items."""


class Verdicts(NamedTuple):
    """The decisions on some items. Outcomes are value ids here."""

    winners: Ints
    tied: Bools
    fallback: Bools
    scores: Scores
    probabilities: Floats
    best: Bools
    """Which of the scores are their item's highest."""


@dataclass(frozen=True)
class Decisions:
    winners: Ints
    tied: Bools
    fallback: Bools
    outcomes: Ints
    value_frequency: Ints
    held_out: HeldOut
    verdicts: Callable[[Ints], Verdicts]

    def unseen(self, chosen: Ints, values: Ragged) -> Bools:
        """Which values of the chosen items no exemplar held when they were decided."""
        own = np.repeat(self.held_out.frequency[chosen], values.lengths)
        unseen: Bools = look_up(self.value_frequency, values.values) <= own
        return unseen

    def commonest(self, item: int) -> Ints:
        """The outcomes of the exemplars that an item was decided by, the commonest first."""
        frequency = self.value_frequency[self.outcomes]
        frequency[self.held_out.outcomes[item]] -= self.held_out.frequency[item]
        return self.outcomes[np.argsort(-frequency, kind="stable")[: np.count_nonzero(frequency)]]


class Classifier(ABC):
    """A model with whatever it derives from the counts of one revision."""

    tolerance = 0.0
    """Scores that are this close are equal."""

    def __init__(self, spec: Spec, evidence: Evidence) -> None:
        if not len(evidence.outcomes):
            raise ModelError("The memory holds no exemplar to go by. Ingest some first.")
        for feature in spec.features:
            if feature.numeric:
                raise ModelError(
                    f"The feature {feature.name!r} is numeric, and {spec.name} compares values "
                    f"only as symbols. Leave it out with features=.-{feature.name}."
                )
        self.spec = spec
        self.layout = evidence.layout
        self.vocabulary = evidence.vocabulary
        self.counts = evidence.counts
        self.outcomes = evidence.outcomes
        self.outcome_frequency = self.counts.frequency[self.outcomes]
        self.outcome_places = np.zeros(len(self.vocabulary), np.int64)
        self.outcome_places[self.outcomes] = np.arange(len(self.outcomes))

    def prepare(self, evidence: Evidence, size: int) -> None:  # noqa: B027
        """Build the indexes and load the kernels that `size` items will need."""

    @abstractmethod
    def score(self, evidence: Evidence, items: Ragged, held_out: HeldOut) -> Scorer: ...

    @abstractmethod
    def explain(self, evidence: Evidence, item: Ragged, describe: Describe) -> Json:
        """The reasons for the decision on a single item."""

    def support(self, scores: Array) -> Floats:
        """Turn scores into amounts in proportion to the probabilities."""
        return scores.astype(np.float64)

    def decide(
        self, evidence: Evidence, items: Ragged, held_out: HeldOut | None = None
    ) -> Decisions:
        held_out = held_out or HeldOut.nothing(items.size)
        scorer = self.score(evidence, items, held_out)

        def verdicts(chosen: Ints) -> Verdicts:
            return self._settle(scorer(chosen), held_out.take(chosen))

        parts = [verdicts(chosen)[:3] for chosen in self.blocks(items.size)]
        winners, tied, fallback = (np.concatenate(part) for part in zip(*parts, strict=True))
        known = (self.outcomes, self.counts.frequency, held_out)
        return Decisions(winners, tied, fallback, *known, verdicts)

    def blocks(self, size: int) -> Iterator[Ints]:
        """Split items so that their scores fit in memory."""
        return blocks(size, _SCORES_AT_ONCE // len(self.outcomes))

    def _settle(self, scores: Scores, held_out: HeldOut) -> Verdicts:
        """The highest score wins, then the commonest outcome, then the one first seen.

        An item with no support at all falls back on the frequencies of the outcomes.
        """
        (outcomes, values), owners = scores, scores.outcomes.owners
        own = outcomes.values == held_out.outcomes[owners]
        frequency = self.outcome_frequency[outcomes.values] - own * held_out.frequency[owners]
        if not (left := frequency > 0).all():
            outcomes, values = outcomes.keep(left), values[left]
            owners, frequency = owners[left], frequency[left]

        def each(combine: np.ufunc, amounts: Array) -> Array:
            combined: Array = combine.reduceat(amounts, outcomes.offsets[:-1])
            return combined

        support = self.support(values)
        fallback = each(np.maximum, support) <= self.tolerance
        support = np.where(fallback[owners], frequency, support)
        best = each(np.maximum, values)[owners] - values <= self.tolerance
        standing = np.where(best | fallback[owners], frequency, 0)
        leading = standing == each(np.maximum, standing)[owners]
        winners = each(np.minimum, np.where(leading, outcomes.values, len(self.outcomes)))
        return Verdicts(
            winners=self.outcomes[winners],
            tied=(each(np.add, best.astype(np.int64)) > 1) & ~fallback,
            fallback=fallback,
            scores=Scores(Ragged(outcomes.offsets, self.outcomes[outcomes.values]), values),
            probabilities=support / each(np.add, support)[owners],
            best=best,
        )
