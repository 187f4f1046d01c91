"""How well predicted outcomes agree with observed ones."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Ints, group_rows
from exemplar_store.core.batch import Cells

# Past this many outcomes, a confusion matrix leaves out its empty cells.
_DENSE_OUTCOMES = 200


class OutcomeScores(NamedTuple):
    n: int
    precision: float | None
    """None for an outcome that was never predicted."""
    recall: float | None


@dataclass(frozen=True)
class Agreement:
    outcomes: list[str]
    """The most often observed first."""
    observed: Ints
    predicted: Ints

    @classmethod
    def of(cls, observed: Cells, predicted: Cells) -> "Agreement":
        both = Cells.stack([observed, predicted])
        sizes = np.bincount(both.codes[: len(observed)], minlength=len(both.texts)).tolist()
        order = sorted(range(len(sizes)), key=lambda code: (-sizes[code], both.texts[code]))
        codes = np.argsort(order)[both.codes]
        return cls([both.texts[code] for code in order], *np.split(codes, 2))

    @property
    def n(self) -> int:
        return len(self.observed)

    @cached_property
    def correct(self) -> int:
        return int(np.count_nonzero(self.observed == self.predicted))

    @property
    def lambda_(self) -> float | None:
        """The share of errors saved, against always guessing the commonest outcome."""
        return self._saved(self.n - int(self._sizes(self.observed).max()))

    @property
    def tau(self) -> float | None:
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
        first, cells = group_rows([self.observed, self.predicted], self.n)
        for row, count in zip(first.tolist(), np.bincount(cells).tolist(), strict=True):
            matrix[names[self.observed[row]]][names[self.predicted[row]]] = count
        return matrix

    @property
    def by_outcome(self) -> dict[str, OutcomeScores]:
        hits = self.observed[self.observed == self.predicted]
        sizes = (self._sizes(codes).tolist() for codes in (hits, self.observed, self.predicted))
        return {
            name: OutcomeScores(n, share(right, guessed), share(right, n))
            for name, right, n, guessed in zip(self.outcomes, *sizes, strict=True)
        }

    def _sizes(self, codes: Ints) -> Ints:
        return np.bincount(codes, minlength=len(self.outcomes))

    def _saved(self, baseline_errors: float) -> float | None:
        return share(baseline_errors - (self.n - self.correct), baseline_errors)


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
