"""How alike two series are: two models' errors, or probabilities and people's ratings."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from math import factorial, sqrt
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Array, Bools, Floats, Ints
from exemplar_store.evaluation.statistics import LEAST_P

_ORDERED_PAIRS = 9


class Correlation(NamedTuple):
    """The coefficients are None where either series is constant."""

    n: int
    pearson: float | None
    spearman: float | None

    @classmethod
    def of(cls, first: Array, second: Array) -> "Correlation":
        return cls(len(first), _pearson(first, second), _pearson(_ranks(first), _ranks(second)))

    def p(self, coefficient: float | None) -> float | None:
        """Two-sided, from Student's t on n - 2 degrees of freedom."""
        from scipy.special import betainc

        if coefficient is None or self.n < 3:
            return None
        return max(LEAST_P, float(betainc(self.n / 2 - 1, 0.5, 1 - coefficient**2)))


def spearman_p(first: Array, second: Array) -> float | None:
    """Two-sided. Student's t is far too small for a few pairs, so their orders are counted."""
    found = Correlation.of(first, second)
    if (rough := found.p(found.spearman)) is None:
        return None
    if found.n > _ORDERED_PAIRS:
        # No order is rarer than one of n!, and its reverse is as extreme.
        return max(rough, 2 / factorial(min(found.n, 170)))
    x, y = (_ranks(series) - (found.n + 1) / 2 for series in (first, second))
    # Ranks are halves, so these sums are exact.
    return float(np.mean(abs(np.array(list(permutations(x.tolist()))) @ y) >= abs(x @ y)))


def of_confusions(
    first: Ints, second: Ints, outcomes: Sequence[str]
) -> Iterator[tuple[str, str | None, Correlation]]:
    """Two confusion matrices: all cells, the errors, and the errors of each row and column."""
    errors = ~np.eye(len(outcomes), dtype=np.bool_)
    yield "whole", None, Correlation.of(first.ravel(), second.ravel())
    yield "errors", None, Correlation.of(first[errors], second[errors])
    for part, matrices in (("row", (first, second)), ("column", (first.T, second.T))):
        for name, wrong, one, other in zip(outcomes, errors, *matrices, strict=True):
            yield part, name, Correlation.of(one[wrong], other[wrong])


def mcnemar(first: Bools, second: Bools, entries: Ints) -> float:
    """The exact two-sided p that two models are equally often right. An entry counts once."""
    from scipy.special import bdtr

    lead = np.bincount(entries, first.astype(np.int64) - second)
    wins, losses = int((lead > 0).sum()), int((lead < 0).sum())
    return float(np.clip(2 * bdtr(min(wins, losses), wins + losses, 0.5), LEAST_P, 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct p-values for the number of tests (Holm 1979)."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    scaled = np.sort(p_values) * np.arange(len(p_values), 0, -1)
    corrected[order] = np.maximum.accumulate(scaled).clip(max=1)
    return list(map(float, corrected))


def _pearson(first: Array, second: Array) -> float | None:
    if len(first) < 2 or not (np.ptp(first) and np.ptp(second)):
        return None
    x, y = ((series - series.mean()) / np.ptp(series) for series in (first, second))
    return max(-1.0, min(1.0, float((x * y).sum()) / sqrt((x * x).sum() * (y * y).sum())))


def _ranks(series: Array) -> Floats:
    """Equal values share the mean of their ranks."""
    _, levels, counts = np.unique(series, return_inverse=True, return_counts=True)
    ranks: Floats = (counts.cumsum() - (counts - 1) / 2)[levels]
    return ranks
