"""What the models share: their contract, and the way from scores to a decision."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Literal, NamedTuple
from zlib import crc32

import numpy as np

from exemplar_store.core.arrays import Array, Bools, Floats, Ints, Ragged, blocks, offsets_of, spans
from exemplar_store.core.errors import ModelError
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.patterns import Patterns, digests
from exemplar_store.core.vocabulary import Items, look_up
from exemplar_store.models.kernels import in_chunks
from exemplar_store.models.scores import HeldOut, Scorer, Scores, Voter
from exemplar_store.models.spec import Spec

Json = dict[str, Any]

Describe = Callable[[Patterns], list[list[Json]]]
"""Gives the exemplars of each pattern as an explanation lists them, less any that are held out."""

_SCORES_AT_ONCE = 1_000_000


class Verdicts(NamedTuple):
    """The decisions on some items. Outcomes are value ids here."""

    winners: Ints
    tied: Bools
    fallback: Bools
    scores: Scores
    probabilities: Floats
    best: Bools
    """Which of the scores are their item's highest."""
    draws: Floats | None = None
    """The random number of each item, where winners are drawn by the probabilities."""

    def take(self, items: Ints) -> "Verdicts":
        outcomes = self.scores.outcomes
        places = spans(outcomes.offsets[items], outcomes.lengths[items])
        each = (self.winners[items], self.tied[items], self.fallback[items])
        by_score = self.scores.take(items), self.probabilities[places], self.best[places]
        return Verdicts(*each, *by_score, None if self.draws is None else self.draws[items])


@dataclass(frozen=True)
class Decisions:
    winners: Ints
    tied: Bools
    fallback: Bools
    outcomes: Ints
    """Those that could be predicted, in class order."""
    verdicts: Callable[[Ints], Verdicts]
    remaining: Callable[[Ints, Ragged], Ints]
    """For some items and some value ids of each, how many exemplars held those values."""


class Classifier(ABC):
    """A model with whatever it derives from one revision. Threads may share it."""

    tolerance = 0.0
    """Scores that are this close are equal."""
    selection: Literal["plurality", "random ties", "random"] = "plurality"
    """The last two draw by the spec's seed: among the top scores, or by the probabilities."""

    def __init__(self, spec: Spec, evidence: Evidence) -> None:
        if not len(evidence.outcomes):
            raise ModelError("The memory holds no exemplar to go by. Ingest some first.")
        self.spec = spec
        self.layout = evidence.layout
        self.vocabulary = evidence.vocabulary
        self.counts = evidence.counts
        self.outcomes = evidence.outcomes
        """Value ids in class order, the order in which they were first seen."""
        self.outcome_frequency = self.counts.frequency[self.outcomes]
        self.outcome_places = np.zeros(len(self.vocabulary), np.int64)
        self.outcome_places[self.outcomes] = np.arange(len(self.outcomes))
        self._competing = np.ones(len(self.outcomes), np.bool_)
        if "competitors" in spec.options:
            from exemplar_store.models.competitors import competing

            self._competing = competing(spec["competitors"], self.vocabulary.names(self.outcomes))

    def prepare(self, evidence: Evidence, size: int) -> None:  # noqa: B027
        """Build the indexes and load the kernels that `size` items will need."""

    @abstractmethod
    def score(self, evidence: Evidence, items: Items, held_out: HeldOut) -> Scorer: ...

    @abstractmethod
    def explain(
        self, evidence: Evidence, item: Items, held_out: HeldOut, describe: Describe
    ) -> Json:
        """The reasons for the decision on a single item."""

    def voter(self, evidence: Evidence) -> Voter | None:
        """A quicker way than `decide` to the same verdict on one item, if the model has one."""
        return None

    def support(self, scores: Array) -> Floats:
        """Turn scores into amounts in proportion to the probabilities."""
        return scores.astype(np.float64)

    def decide(
        self, evidence: Evidence, items: Items, held_out: HeldOut | None = None
    ) -> Decisions:
        size = items.values.size
        held = held_out or HeldOut.nothing(size)
        scorer, counted = self.score(evidence, items, held), self.counts.frequency
        blind = self._blind(items.values, held)

        def remaining(chosen: Ints, values: Ragged) -> Ints:
            frequency: Ints = look_up(counted, values.values)
            if held_out is not None:
                own = values.within(items.values.take(chosen))
                frequency[own] -= held.frequency[chosen][values.owners[own]]
            return frequency

        def settled(chosen: Ints, scores: Scores) -> Verdicts:
            draws = None if self.selection == "plurality" else self.draws(items.take(chosen))
            candidates = self._candidates(scores, lambda values: remaining(chosen, values))
            return self._settle(*candidates, blind[chosen], draws)

        def verdicts(chosen: Ints) -> Verdicts:
            return settled(chosen, scorer(chosen))

        def leaders(chosen: Ints) -> tuple[Ints, Bools, Bools]:
            removed = held.frequency[chosen].max()
            return settled(chosen, self._contenders(scorer(chosen), removed, blind[chosen]))[:3]

        outcomes = self.outcomes[self._competing]
        if size * len(self.outcomes) <= _SCORES_AT_ONCE:
            # These are few enough to keep, which lets go of the model.
            kept = verdicts(np.arange(size))
            return Decisions(*kept[:3], outcomes, kept.take, remaining)
        # The first block goes alone, since it may be the one that solves for the weights.
        first, *rest = self.blocks(size)
        parts, steps = [leaders(first)], 20 * _SCORES_AT_ONCE
        parts += chain(*in_chunks(lambda chunk: [*map(leaders, rest[chunk])], len(rest), steps))
        winners, tied, fallback = (np.concatenate(part) for part in zip(*parts, strict=True))
        return Decisions(winners, tied, fallback, outcomes, verdicts, remaining)

    def blocks(self, size: int) -> Iterator[Ints]:
        """Split items so that their scores fit in memory."""
        return blocks(size, _SCORES_AT_ONCE // len(self.outcomes))

    def seeds(self, items: Items) -> Ints:
        """64 random bits for each item, from the spec's seed and the texts of the item's features.

        They never depend on the other items or on how the values happen to be numbered.
        """
        rows, columns = items.dense(self.vocabulary), items.columns(self.vocabulary)
        used, places = np.unique(rows.values, return_inverse=True)
        seed = crc32(self.spec["seed"].encode())
        sums = [
            crc32(items.text(value, self.vocabulary).encode(), seed + self._feature_places[column])
            if column in self._feature_places
            else 0
            for value, column in zip(used.tolist(), columns[used].tolist(), strict=True)
        ]
        hashed = np.array(sums, np.int64)[places]
        summed = digests(Ragged(rows.offsets, hashed).keep(hashed != 0))
        return digests(Ragged.of((summed + seed)[:, None]))

    def draws(self, items: Items) -> Floats:
        """A random number in [0, 1) for each item."""
        bits = digests(Ragged.of(~self.seeds(items)[:, None]))
        return (bits & (2**53 - 1)) / 2**53

    @cached_property
    def _feature_places(self) -> dict[int, int]:
        return {feature.id: place for place, feature in enumerate(self.spec.features)}

    def _blind(self, items: Ragged, held_out: HeldOut) -> Bools:
        """Whether an item has no value, among those that the model reads, that an exemplar has."""
        read = np.isin(self.vocabulary.columns, list(self._feature_places))
        frequency = look_up(self.counts.frequency * read, items.values)
        # An item may be an empty set, which `reduceat` cannot take.
        known = offsets_of(frequency > np.repeat(held_out.frequency, items.lengths))
        blind: Bools = np.diff(known[items.offsets]) == 0
        return blind

    def _settle(
        self, scores: Scores, frequency: Ints, blind: Bools, draws: Floats | None
    ) -> Verdicts:
        """The highest score wins, then the commonest outcome, then the one first seen.

        An item with no support at all falls back on the frequencies of the outcomes.
        """
        outcomes, values, _ = scores
        owners, starts = outcomes.owners, outcomes.offsets[:-1]

        def each(combine: np.ufunc, amounts: Array) -> Array:
            combined: Array = combine.reduceat(amounts, starts)
            return combined

        support = self.support(values)
        fallback = each(np.maximum, support) <= self.tolerance
        support = np.where(fallback[owners], frequency, support)
        probabilities = support / each(np.add, support)[owners]
        if blind.any():
            # Where the whole memory has voted alike, that is the same fallback.
            prior = frequency / each(np.add, frequency)[owners]
            everyone = outcomes.lengths >= max(2, int(self._competing.sum()) - 1)
            fallback |= blind & everyone & each(np.logical_and, np.isclose(probabilities, prior))
        best = each(np.maximum, values)[owners] - values <= self.tolerance
        standing = np.where(best | fallback[owners], frequency, 0)
        leading = standing == each(np.maximum, standing)[owners]
        if draws is not None:
            chances = (
                probabilities
                if self.selection == "random"
                else best / each(np.add, 1 * best)[owners]
            )
            leading = np.where(fallback[owners], leading, _drawn(chances, outcomes, draws))
        first = each(np.minimum, np.where(leading, np.arange(len(owners)), len(owners)))
        return Verdicts(
            winners=outcomes.values[first],
            tied=(each(np.add, best.astype(np.int64)) > 1) & ~fallback,
            fallback=fallback,
            scores=scores,
            probabilities=probabilities,
            best=best,
            draws=draws if self.selection == "random" else None,
        )

    def _contenders(self, scores: Scores, removed: int, blind: Bools) -> Scores:
        """Where all outcomes have a score, drop those that cannot win, tie or bring a fallback."""
        outcomes, values, _ = scores
        whole = len(values) == outcomes.size * len(self.outcomes)
        if not whole or values.dtype != np.float64 or self.selection == "random":
            return scores
        # The winner has at least the score of any competitor that is sure to be left.
        matrix, sure = values.reshape(outcomes.size, -1), self.outcome_frequency > removed
        least = matrix.max(axis=1, where=sure & self._competing, initial=-np.inf)
        least[blind | (self.support(least) <= self.tolerance)] = -np.inf
        kept = np.flatnonzero(matrix >= least[:, None] - 2 * self.tolerance)
        offsets = np.searchsorted(kept, outcomes.offsets)
        return Scores(Ragged(offsets, outcomes.values[kept]), values[kept])

    def _candidates(
        self, scores: Scores, remaining: Callable[[Ragged], Ints]
    ) -> tuple[Scores, Ints]:
        """The outcomes that compete and that some exemplar still has, with score and frequency."""
        places, values = scores.outcomes, scores.values
        if not self._competing.all():
            kept = self._competing[places.values]
            places, values = places.keep(kept), values[kept]
            # An item that scored none of the competitors has them all at 0.
            empty, competitors = (
                np.flatnonzero(places.lengths == 0),
                np.flatnonzero(self._competing),
            )
            at = np.repeat(places.offsets[empty], len(competitors))
            lengths = np.where(places.lengths == 0, len(competitors), places.lengths)
            filled = np.insert(places.values, at, np.tile(competitors, len(empty)))
            places, values = Ragged(offsets_of(lengths), filled), np.insert(values, at, 0)
        outcomes = Ragged(places.offsets, self.outcomes[places.values])
        frequency = remaining(outcomes)
        if (left := frequency > 0).all():
            return Scores(outcomes, values, scores.details), frequency
        outcomes = outcomes.keep(left)
        if not outcomes.lengths.all():
            raise ModelError("Holding an entry out leaves no outcome to predict. Add competitors.")
        return Scores(outcomes, values[left], scores.details), frequency[left]


def _drawn(chances: Floats, outcomes: Ragged, draws: Floats) -> Bools:
    """Mark, in each item, the outcomes from the one on which its draw falls."""
    # Whole numbers, so that an item's running sum does not feel the items before it.
    shares = np.ceil(chances * 2**32).astype(np.int64)
    running = offsets_of(shares)
    before, total = running[outcomes.offsets[:-1]], np.diff(running[outcomes.offsets])
    reached: Bools = running[1:] > (before + (draws * total).astype(np.int64))[outcomes.owners]
    return reached
