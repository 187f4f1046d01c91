"""Accuracies with their intervals, for the studies that repeat a test."""

from math import hypot, sqrt
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Bools, Ints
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
    """A 95% interval: Wilson's for the test items, widened by Student's for the repeats."""
    sd: float | None
    """Between repeats, if there are several."""

    @classmethod
    def of(cls, study: Study, rows: Ints, right: Bools) -> "Estimate":
        """From whether each of these rows was right, with a line for each repeat."""
        weights = study.weights[rows]
        n, hits = int(weights.sum()), np.atleast_2d(right) @ weights
        accuracy = sum(hits.tolist()) / (n * len(hits))
        size = effective_size(entries_of(study, rows), weights)
        low, high = wilson(accuracy, size)
        if len(hits) == 1:
            return cls(n, accuracy, low, high, None)
        from scipy.special import stdtrit

        sd = float(hits.std(ddof=1)) / n
        reach = float(stdtrit(len(hits) - 1, 0.975)) * sd / sqrt(len(hits))
        low, high = (
            accuracy - hypot(accuracy - low, reach),
            accuracy + hypot(high - accuracy, reach),
        )
        return cls(n, accuracy, max(0.0, low), min(1.0, high), sd)


def entries_of(study: Study, rows: Ints) -> Ints:
    """The entry of each of these rows, numbered from 0."""
    return np.unique(study.rows.entries[rows], return_inverse=True)[1]


def checked_repeats(repeats: object) -> int:
    if not 1 <= (count := arguments.whole("repeats", repeats)) <= MOST_REPEATS:
        raise InputError(f"--repeats must be from 1 to {MOST_REPEATS:,}.")
    return count


def stream(study: Study, repeat: int, split: int = 0) -> int:
    """A seed for each repeat and split, and none of them the one that dealt the splits."""
    return study.protocol.seed + ((split * MOST_REPEATS + repeat + 1) << 64)
