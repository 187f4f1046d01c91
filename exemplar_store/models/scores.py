"""What passes between a model and the rule that decides."""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Array, Bools, Ints, Ragged, spans


class HeldOut(NamedTuple):
    """For each item, the exemplars just like it that the memory is to be without."""

    outcomes: Ints
    """As places in class order. Of a set of outcomes this is one; the item lists them all."""
    frequency: Ints
    whole: Bools
    """Whether they are all the exemplars of their pattern."""
    entries: Ints
    """As in `Exemplars.entries`, for a model that needs exemplars. Otherwise -1."""

    @classmethod
    def nothing(cls, size: int) -> "HeldOut":
        zeros = np.zeros(size, np.int64)
        return cls(zeros, zeros, np.zeros(size, np.bool_), zeros - 1)

    def take(self, items: Ints | slice) -> "HeldOut":
        return HeldOut._make(field[items] for field in self)


class Scores(NamedTuple):
    """One or more outcomes of each item, as places in class order, and the score of each."""

    outcomes: Ragged
    values: Array
    details: Mapping[str, Array] = MappingProxyType({})
    """Further figures of each item, which its prediction shows under the same names."""

    @classmethod
    def stack(cls, parts: Sequence["Scores"]) -> "Scores":
        first = parts[0]
        return cls(
            Ragged.stack([part.outcomes for part in parts]),
            np.concatenate([part.values for part in parts]),
            {
                name: np.concatenate([part.details[name] for part in parts])
                for name in first.details
            },
        )

    def take(self, items: Ints) -> "Scores":
        offsets, outcomes = self.outcomes.take(items)
        places = spans(self.outcomes.offsets[items], np.diff(offsets))
        details = {name: figures[items] for name, figures in self.details.items()}
        return Scores(Ragged(offsets, outcomes), self.values[places], details)


Scorer = Callable[[Ints], Scores]
"""Gives the scores of the items asked for. NDL's are too many to keep for all items."""


Vote = tuple[list[int], list[float], int, float]
"""A single item's outcomes as places in class order, their votes, the winner and its distance."""

Voter = Callable[[Sequence[int]], Vote | None]
"""Takes the value id of each feature, or `NOVEL` where no exemplar holds the value."""
