"""What the counts say of each feature: its weight and, if it is numeric, its range and bins."""

import re
from collections.abc import Iterable
from functools import cache, cached_property

import numpy as np

from exemplar_store.core.arrays import Floats, Ints, sum_by
from exemplar_store.core.batch import MISSING
from exemplar_store.core.errors import ModelError
from exemplar_store.core.progress import notices
from exemplar_store.models.mbl.settings import BY_NUMBER, BY_VECTOR, metric_of
from exemplar_store.models.mbl.values import Content, Values
from exemplar_store.models.mbl.weighting import Contingency
from exemplar_store.models.scores import HeldOut
from exemplar_store.models.spec import Spec

_NUMBER = re.compile(r"[+-]?([0-9]++\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
# Products of larger numbers would overflow.
_LARGEST = 1e50


def numbers_of(contents: Iterable[Content]) -> Floats:
    """NaN for whatever is no number."""
    texts = (
        text if isinstance(text, str) and _NUMBER.fullmatch(text) else "nan" for text in contents
    )
    numbers = np.array(list(map(float, texts)))
    return np.where(abs(numbers) <= _LARGEST, numbers, np.nan)


class Feature:
    """Its values are known by their places, in the order first seen."""

    def __init__(self, spec: Spec, values: Values, place: int, outcome_places: Ints) -> None:
        self.column = spec.features[place]
        self.metric = metric_of(spec.options, self.column)
        self.ids, (cues, outcomes, counts) = values.counted(place)
        self._by_id = np.argsort(self.ids)
        rows, outcomes = self.places(cues), outcome_places[outcomes]
        order = np.lexsort((outcomes, rows))
        self.table = Contingency(rows[order], outcomes[order], counts[order])
        given = spec.of_feature("weight", self.column)
        self.given_weight = None if given is None else float(given)
        self.scale: Scale | None = None
        if self.metric in BY_NUMBER + BY_VECTOR:
            self._read_numbers(spec, [values.text(place, value) for value in self.ids.tolist()])
        if self.metric == "overlap" and "binary" in spec.options:
            self.metric, self.given_weight = "binary", 1.0

    @cached_property
    def frequency(self) -> Ints:
        return sum_by(self.table.values, self.table.counts)

    def places(self, ids: Ints) -> Ints:
        """The place of each value, or -1 if no exemplar has it."""
        found = np.searchsorted(self.ids, ids, sorter=self._by_id).clip(max=len(self.ids) - 1)
        return np.where(self.ids[self._by_id[found]] == ids, self._by_id[found], -1)

    def weight(self, method: str) -> float:
        if self.given_weight is not None:
            return self.given_weight
        if method == "none":
            return 1.0
        return (self.table.grouped(self.scale.bins()) if self.scale else self.table).weight(method)

    def weights_without(self, method: str, ids: Ints, held_out: HeldOut) -> Floats:
        """The weight without each item's own exemplars."""
        if self.given_weight is not None or method == "none":
            return np.full(len(ids), self.weight(method))
        places, outcomes, removed = self.places(ids), held_out.outcomes, held_out.frequency
        if not self.scale:
            return self.table.weights_without(method, places, outcomes, removed)
        weights, vanished = np.empty(len(ids)), self.vanished(places, removed)
        kinds = self.scale.rebinnings(vanished)
        for kind in np.unique(kinds):
            alike = np.flatnonzero(kinds == kind)
            bins = self.scale.bins(without=vanished[alike[0]])
            weights[alike] = self.table.grouped(bins).weights_without(
                method, bins[places[alike]], outcomes[alike], removed[alike]
            )
        return weights

    def vanished(self, places: Ints, removed: Ints) -> Ints:
        """Each value's place if no exemplar has it after the removal, and else -1."""
        return np.where(self.frequency[places] == removed, places, -1)

    def _read_numbers(self, spec: Spec, texts: list[str]) -> None:
        numbers, name = numbers_of(texts), self.column.name
        words = [t for t, n in zip(texts, np.isnan(numbers), strict=True) if n and t != MISSING]
        if self.metric in BY_VECTOR and words:
            raise ModelError(
                f"metric={self.metric} needs numbers, but {name!r} holds {words[0]!r}. "
                f"Leave it out with features=.-{name}."
            )
        scale = Scale(numbers, int(spec.options.get("bins", 20)), spec.options.get("binning"))
        if self.metric in BY_VECTOR or (not words and scale.ranges(np.array(-1)) > 0):
            self.scale = scale
            return
        general = spec.options.get("metric", "overlap")
        self.metric = "overlap" if general in (*BY_NUMBER, "jaccard") else general
        if words:
            _warn(f"{name!r} holds {words[0]!r}, which is no number, so {self.metric} compares it.")


class Scale:
    """The values of a numeric feature in ascending order. A missing value is not among them."""

    def __init__(self, numbers: Floats, bins: int, binning: str | None) -> None:
        self.numbers, self._bins, self._equal = numbers, bins, binning == "equal"
        order = np.argsort(numbers, kind="stable")[: np.count_nonzero(~np.isnan(numbers))]
        self._sorted = numbers[order]
        # The extra rank, -1, belongs to the place -1, which stands for no value.
        self._ranks = np.full(len(numbers) + 1, -1)
        self._ranks[order] = np.arange(len(order))

    def ranges(self, without: Ints) -> Floats:
        """max − min without each of these values in turn."""
        low, high = self._ends(self._ranks[without])
        return high - low

    def bins(self, without: int = -1) -> Ints:
        """The bin of each value. Missing values have the last to themselves."""
        ranks, gone = self._ranks[:-1], self._ranks[without]
        bins: Ints
        if self._equal:
            low, high = self._ends(gone)
            shares = (self.numbers - low) / (high - low or 1)
            bins = np.nan_to_num(shares * self._bins).clip(0, self._bins - 1).astype(np.int64)
        else:
            left = len(self._sorted) - (gone >= 0)
            bins = self._dealt(ranks - ((ranks > gone) & (gone >= 0)), left)
        occupied: Ints = np.unique(np.where(ranks < 0, self._bins, bins), return_inverse=True)[1]
        return occupied

    def rebinnings(self, without: Ints) -> Ints:
        """Label these values, so that losing any value of one label gives the same bins."""
        ranks, size = self._ranks[without], len(self._sorted)
        if self._equal:
            return np.where((ranks == 0) | (ranks == size - 1), ranks, -1)
        return np.where(ranks < 0, -1, self._dealt(ranks, size - 1))

    def _dealt(self, ranks: Ints, size: int) -> Ints:
        """TiMBL gives each bin as many distinct values, and the first bins those left over."""
        each, spare = divmod(size, self._bins)
        starts = np.arange(self._bins) * each + np.arange(self._bins).clip(max=spare)
        return np.searchsorted(starts, ranks.clip(max=max(size - 1, 0)), "right") - 1

    def _ends(self, gone: Ints) -> tuple[Floats, Floats]:
        last = len(self._sorted) - 1
        if last < 1:
            return np.zeros(gone.shape), np.zeros(gone.shape)
        return self._sorted[1 * (gone == 0)], self._sorted[last - (gone == last)]


@cache
def _warn(message: str) -> None:
    """Once will do, however many folds there are."""
    notices.warning("%s", message)
