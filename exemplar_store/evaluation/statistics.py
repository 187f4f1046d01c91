"""How well predicted outcomes agree with observed ones."""

from dataclasses import dataclass
from functools import cached_property
from math import erfc, sqrt
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Bools, Ints, group_rows, sum_by
from exemplar_store.core.batch import Cells

# Past this many outcomes, a confusion matrix leaves out its empty cells.
_DENSE_OUTCOMES = 200
# The normal quantile of a 95% interval.
Z = 1.959963984540054
LEAST_P = 1e-300
"""Stands for any lower p, which would soon underflow to 0."""


class OutcomeScores(NamedTuple):
    n: int
    precision: float | None
    """None for an outcome that was never predicted."""
    recall: float | None


class Score(NamedTuple):
    n: int
    correct: int

    @property
    def accuracy(self) -> float | None:
        return share(self.correct, self.n)


class Gain(NamedTuple):
    """The share of a baseline's errors that are saved, and the one-sided test of that."""

    saved: float | None = None
    z: float | None = None
    p: float | None = None


@dataclass(frozen=True)
class Crosstab:
    """Observed outcomes against predicted ones."""

    outcomes: list[str]
    """The most often observed first."""
    observed: Ints
    predicted: Ints
    weights: Ints
    """How often each row counts."""

    @classmethod
    def of(cls, observed: Cells, predicted: Cells, weights: Ints) -> "Crosstab":
        both = Cells.stack([observed, predicted])
        sizes = sum_by(both.codes[: len(observed)], weights, len(both.texts)).tolist()
        order = sorted(range(len(sizes)), key=lambda code: (-sizes[code], both.texts[code]))
        codes = np.argsort(order)[both.codes]
        return cls(
            [both.texts[c] for c in order], codes[: len(observed)], codes[len(observed) :], weights
        )

    @cached_property
    def n(self) -> int:
        return int(self.weights.sum())

    @cached_property
    def correct(self) -> int:
        return int(self.weights[self.observed == self.predicted].sum())

    @property
    def lambda_(self) -> Gain:
        """The share of errors saved, against always guessing the commonest outcome."""
        return self._saved(self.n - int(self._sizes(self.observed).max()))

    @property
    def tau(self) -> Gain:
        """The same, against guessing each outcome as often as it occurs."""
        return self._saved(
            sum(n * (self.n - n) for n in self._sizes(self.observed).tolist()) / self.n
        )

    @property
    def confusion(self) -> dict[str, dict[str, int]]:
        """Counts by observed outcome, then by predicted outcome."""
        names = self.outcomes
        empty = dict.fromkeys(names if len(names) <= _DENSE_OUTCOMES else (), 0)
        matrix = {name: dict(empty) for name in names}
        first, cells = group_rows([self.observed, self.predicted], len(self.weights))
        for row, count in zip(first.tolist(), sum_by(cells, self.weights).tolist(), strict=True):
            matrix[names[self.observed[row]]][names[self.predicted[row]]] = count
        return matrix

    @property
    def by_outcome(self) -> dict[str, OutcomeScores]:
        hits = self.weights * (self.observed == self.predicted)
        sizes = [sum_by(self.observed, hits, len(self.outcomes)).tolist()]
        sizes += (self._sizes(codes).tolist() for codes in (self.observed, self.predicted))
        return {
            name: OutcomeScores(n, share(right, guessed), share(right, n))
            for name, right, n, guessed in zip(self.outcomes, *sizes, strict=True)
        }

    def _sizes(self, codes: Ints) -> Ints:
        return sum_by(codes, self.weights, len(self.outcomes))

    def _saved(self, baseline_errors: float) -> Gain:
        if not baseline_errors:
            return Gain()
        saved = baseline_errors - (self.n - self.correct)
        z = saved / sqrt(baseline_errors * (1 - baseline_errors / self.n))
        return Gain(saved / baseline_errors, z, max(LEAST_P, erfc(z / sqrt(2)) / 2))


def scores_by(parts: Cells, right: Bools, weights: Ints) -> dict[str, Score]:
    """The score of each part that has a row."""
    sizes, hits = (sum_by(parts.codes, w, len(parts.texts)) for w in (weights, weights * right))
    scores = map(Score, sizes.tolist(), hits.tolist())
    return {name: score for name, score in zip(parts.texts, scores, strict=True) if score.n}


def fold_order(name: str) -> tuple[int, str]:
    """Shorter names first puts numbers in their order."""
    return len(name), name


def effective_size(entries: Ints, weights: Ints) -> float:
    """Kish's sample size. The tokens of an entry are right or wrong together, so they are one."""
    sizes = np.bincount(entries, weights)
    return float(sizes.sum() ** 2 / np.square(sizes).sum())


def wilson(accuracy: float, n: float) -> tuple[float, float]:
    """The 95% score interval of Wilson (1927) for a share of n."""
    pull = Z**2 / n
    middle = (accuracy + pull / 2) / (1 + pull)
    reach = sqrt(pull * accuracy * (1 - accuracy) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(accuracy, middle - reach)), min(1.0, max(accuracy, middle + reach))


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
