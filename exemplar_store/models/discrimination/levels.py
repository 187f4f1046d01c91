"""The cues that one feature yields: its values, or the bins of its numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Floats, Ints, sum_by
from exemplar_store.core.batch import MISSING
from exemplar_store.core.errors import ModelError
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.layout import Column
from exemplar_store.models.discrimination.settings import members
from exemplar_store.models.options import quoted, unquoted
from exemplar_store.models.spec import Spec


class Bins(NamedTuple):
    cuts: Floats
    """Each is the least number of the bin above it."""
    levels: Ints
    """The level of each bin, or -1 for one that holds no exemplar."""

    def of(self, numbers: Floats) -> Ints:
        return self.levels[np.searchsorted(self.cuts, numbers, side="right")]


class Levels:
    """Numbered so that further exemplars only add levels at the end, unless the bins change."""

    def __init__(self, feature: Column, spec: Spec, evidence: Evidence) -> None:
        self.feature = feature
        self.bins: Bins | None = None
        binned = spec.of_feature("bins", feature) or spec.of_feature("cuts", feature)
        self.graded = feature.numeric and not binned
        """Numbers without bins are a single cue, which an item has by degrees."""
        self._silent = {MISSING, *_absent(spec, feature)}
        vocabulary = evidence.vocabulary
        silent = [vocabulary.ids.get((feature.id, text), -1) for text in self._silent]
        held = evidence.held(feature)
        held = held[(held[:, None] != silent).all(axis=1)]
        self.names = vocabulary.names(held)
        self.frequency: Ints = evidence.counts.frequency[held]
        self.values = held
        """The stored values that yield a cue."""
        self.of_values: Ints = np.arange(len(held))
        if feature.numeric and len(held):
            self._bin(spec)
            # Under the same cuts, a number that was forgotten is as good as a novel one.
            self.values = np.flatnonzero(vocabulary.columns == feature.id)
            self.of_values = self.of_numbers(vocabulary.names(self.values))

    def numbers(self, texts: Sequence[str]) -> Floats:
        """NaN for those that yield no cue."""
        return np.array([np.nan if text in self._silent else _number(text) for text in texts])

    def of_numbers(self, texts: Sequence[str]) -> Ints:
        """The level of each of these numbers, or -1."""
        numbers = self.numbers(texts)
        if self.bins is None:
            return np.full(len(texts), -1)
        return np.where(np.isnan(numbers), -1, self.bins.of(numbers))

    def _bin(self, spec: Spec) -> None:
        numbers = np.array(list(map(float, self.names)))
        if self.graded:
            cuts, names = np.zeros(0), [self.feature.name]
        elif given := spec.of_feature("cuts", self.feature):
            cuts = np.array(list(map(float, members(given))))
            names = _intervals([-np.inf, *cuts.tolist(), np.inf], ")")
        else:
            count = int(spec[f"bins.{quoted(self.feature.name)}"])
            cuts, names = _quantiles(numbers, self.frequency, count)
        bins = np.searchsorted(cuts, numbers, side="right")
        frequency = sum_by(bins, self.frequency, len(names))
        used = frequency > 0
        self.bins = Bins(cuts, np.where(used, np.cumsum(used) - 1, -1))
        self.names = [name for name, kept in zip(names, used, strict=True) if kept]
        self.frequency = frequency[used]


def check_absent(spec: Spec, evidence: Evidence) -> None:
    """A value that was never stored is most likely a slip."""
    ids = evidence.vocabulary.ids
    lists = [(spec.options.get("absent"), spec.features)]
    lists += [(spec.of_feature("absent", feature), (feature,)) for feature in spec.features]
    for listed, features in lists:
        for text in map(unquoted, members(listed)):
            if not any((feature.id, text) in ids for feature in features):
                raise ModelError(
                    f"absent names {text!r}, which no exemplar has there. Letter case matters."
                )


def _absent(spec: Spec, feature: Column) -> list[str]:
    listed = members(spec.options.get("absent")) + members(spec.of_feature("absent", feature))
    return list(map(unquoted, listed))


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        # Stored before `alter` made the column numeric.
        return np.nan


def _quantiles(numbers: Floats, frequency: Ints, count: int) -> tuple[Floats, list[str]]:
    """Cut into bins of about equal frequency. As in R, a quantile belongs to the bin below."""
    order = np.argsort(numbers)
    numbers, running = numbers[order], np.cumsum(frequency[order])
    lasts = np.searchsorted(running * count, running[-1] * np.arange(1, count + 1))
    ends = np.array(sorted({*lasts.tolist()})) + 1
    starts = np.append(0, ends[:-1])
    names = _intervals([*numbers[starts].tolist(), float(numbers[-1])], "]")
    for alone in np.flatnonzero(ends - starts == 1).tolist():
        names[alone] = _spelled(float(numbers[starts[alone]]))
    return numbers[starts[1:]], names


def _intervals(bounds: list[float], end: str) -> list[str]:
    texts = list(map(_spelled, bounds))
    closers = [")"] * (len(bounds) - 2) + [end]
    return [f"[{a},{b}{closer}" for a, b, closer in zip(texts, texts[1:], closers, strict=False)]


def _spelled(number: float) -> str:
    return repr(number).removesuffix(".0")
