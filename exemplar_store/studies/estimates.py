"""Accuracies with their intervals, for the studies that repeat a test."""

from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Array, Bools, Ints
from exemplar_store.core.errors import InputError
from exemplar_store.evaluation.statistics import effective_size, wilson
from exemplar_store.intake import arguments
from exemplar_store.studies.study import Study

MOST_REPEATS = 1_000


class Estimate(NamedTuple):
    n: int
    accuracy: float
    """The mean of the repeats."""
    low: float
    high: float
    """Wilson's 95% interval, which allows for the choice of test items."""
    sd: float | None
    """Between repeats, if there are several."""

    @classmethod
    def of(cls, study: Study, rows: Ints, right: Bools) -> "Estimate":
        """From whether each of these rows was right, with a line for each repeat."""
        weights = study.weights[rows]
        n, hits = int(weights.sum()), np.atleast_2d(right) @ weights
        accuracy = sum(hits.tolist()) / (n * len(hits))
        size = effective_size(entries_of(study, rows), weights)
        return cls(n, accuracy, *wilson(accuracy, size), _spread(hits, n))


def entries_of(study: Study, rows: Ints) -> Ints:
    """The entry of each of these rows, numbered from 0."""
    return np.unique(study.rows.entries[rows], return_inverse=True)[1]


def checked_repeats(repeats: object) -> int:
    if not 1 <= (count := arguments.whole("repeats", repeats)) <= MOST_REPEATS:
        raise InputError(f"--repeats must be from 1 to {MOST_REPEATS:,}.")
    return count


def stream(study: Study, repeat: int) -> int:
    """A seed for each repeat, and none of them the one that dealt the split."""
    return study.protocol.seed + ((repeat + 1) << 64)


def _spread(hits: Array, n: int) -> float | None:
    return float(hits.std(ddof=1)) / n if len(hits) > 1 else None
