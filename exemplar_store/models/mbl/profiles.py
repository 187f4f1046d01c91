"""Describing the stored values and the items' values as the metrics need them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Floats, Ints, Ragged, group_rows, offsets_of, spans
from exemplar_store.core.vocabulary import NOVEL
from exemplar_store.models.mbl.differences import BIGRAMS, METRICS, Metrics, Profiles
from exemplar_store.models.mbl.features import Feature, numbers_of
from exemplar_store.models.mbl.settings import BY_NUMBER, BY_OUTCOMES, BY_VECTOR
from exemplar_store.models.mbl.values import Coded, Content, Values
from exemplar_store.models.scores import HeldOut
from exemplar_store.models.spec import Spec


class _Probed(NamedTuple):
    """Distinct values of one feature, each with the exemplars that are held out along with it."""

    places: Ints
    contents: list[Content]
    outcomes: Ints
    removed: Ints


class Profiler:
    def __init__(self, spec: Spec, features: Sequence[Feature], values: Values) -> None:
        self._features, self._contents = features, values.contents
        self._method = spec.options.get("weighting", "none")
        self._threshold = int(spec.options.get("threshold", 1))
        self._power = float(spec.options.get("r", 1))
        self._frozen = "statistics" in spec.options
        self._outcome_frequency = np.bincount(features[0].table.outcomes, features[0].table.counts)
        self.binary = [feature for feature in features if feature.metric == "binary"]
        parts = []
        for feature in features:
            nothing = np.zeros(len(feature.ids), np.int64)
            contents = [self._contents[value] for value in feature.ids.tolist()]
            everything = _Probed(np.arange(len(feature.ids)), contents, nothing, nothing)
            parts.append(self._profiles(feature, everything))
        self._stored = _by_id(parts, [feature.ids for feature in features], len(self._contents))

    def metrics(self, items: Coded, held_out: HeldOut, levels: Ints) -> tuple[Metrics, Ints]:
        """The metrics by level, and each item's probe there.

        With binary features, all the items must have the same exemplars held out.
        """
        parts, ranges, origins, probes = [], [], [], np.empty(items.codes.shape, np.int64)
        count = cells = 0
        for level, place in enumerate(levels.tolist()):
            feature = self._features[place]
            probed, numbers = self._probed(feature, items.codes[:, place], items.novel, held_out)
            parts.append(self._profiles(feature, probed))
            ranges.append(self._ranges(feature, probed))
            # Forgotten values, which a trie may still hold, have cells too.
            width, size = len(self._contents) | 1, len(probed.places)
            origins.append(cells + width * np.arange(size))
            probes[:, level] = count + numbers
            count, cells = count + size, cells + width * size
        stored = self._stored
        if self.binary and held_out.frequency.any():
            stored = stored._replace(numbers=stored.numbers.copy())
            for feature in self.binary:
                gone = held_out.outcomes[0], held_out.frequency[0]
                stored.numbers[feature.ids] = self.value_weights(feature, *gone, own=False)
        kinds = np.array([METRICS.index(self._features[place].metric) for place in levels])
        by_probe = _stacked(parts), np.concatenate(ranges), np.concatenate(origins)
        return Metrics(kinds, stored, *by_probe, self._power), probes

    def value_weights(
        self, feature: Feature, outcome: int = 0, removed: int = 0, own: bool = True
    ) -> Floats:
        """Each value's weight without some exemplars, which are its `own` or another value's."""
        if self._method == "none":
            return np.ones(len(feature.ids))
        table, by_outcome = feature.table, self._outcome_frequency.astype(np.int64)
        if not self._frozen:
            by_outcome[outcome] -= removed
            lost = own * removed * (table.outcomes == outcome)
            table = replace(table, counts=np.maximum(table.counts - lost, 0))
        return table.value_weights(self._method, by_outcome)

    def _probed(
        self, feature: Feature, codes: Ints, novel: Sequence[Content], held_out: HeldOut
    ) -> tuple[_Probed, Ints]:
        counted = feature.metric in BY_OUTCOMES + BY_NUMBER
        first, numbers = group_rows([codes, *(held_out[:2] if counted else ())], len(codes))
        contents = [
            self._contents[code] if code < NOVEL else novel[code - NOVEL]
            for code in codes[first].tolist()
        ]
        gone = held_out.outcomes[first], held_out.frequency[first]
        return _Probed(feature.places(codes[first]), contents, *gone), numbers

    def _profiles(self, feature: Feature, probed: _Probed) -> Profiles:
        size, metric = len(probed.places), feature.metric
        numbers, keys = np.zeros(size), Ragged(np.zeros(size + 1, np.int64), np.zeros(0, np.int64))
        if metric in BY_OUTCOMES:
            return self._distributions(feature, probed)
        if metric in BY_NUMBER + BY_VECTOR:
            numbers = numbers_of(probed.contents)
            numbers = np.nan_to_num(numbers) if metric in BY_VECTOR else numbers
        elif metric == "binary" and size:
            weights = self.value_weights(feature, probed.outcomes[0], probed.removed[0])
            held = (probed.places >= 0) & (feature.frequency[probed.places] > probed.removed)
            numbers = weights[probed.places] * (held | (self._frozen & (probed.places >= 0)))
        elif metric != "overlap":
            lists = [_keys(metric, content) for content in probed.contents]
            lengths = np.array(list(map(len, lists)), np.int64)
            keys = Ragged(offsets_of(lengths), np.fromiter(chain.from_iterable(lists), np.int64))
        return Profiles(numbers, *keys, np.zeros(len(keys.values)))

    def _distributions(self, feature: Feature, probed: _Probed) -> Profiles:
        """P(outcome | value), for the values that are frequent enough."""
        table, places, removed = feature.table, probed.places, probed.removed
        frequency = np.where(places >= 0, feature.frequency[places], 0)
        starts = offsets_of(np.bincount(table.values))
        lengths = np.diff(starts)[places] * (frequency - removed >= self._threshold)
        cells, owners = spans(starts[places], lengths), np.repeat(np.arange(len(places)), lengths)
        outcomes = table.outcomes[cells]
        removed = removed[owners] * (not self._frozen)
        counts = table.counts[cells] - removed * (outcomes == probed.outcomes[owners])
        shares = counts / (frequency[owners] - removed)
        return Profiles(np.zeros(len(places)), offsets_of(lengths), outcomes, shares)

    def _ranges(self, feature: Feature, probed: _Probed) -> Floats:
        if not feature.scale:
            return np.ones(len(probed.places))
        vanished = feature.vanished(probed.places, probed.removed * (not self._frozen))
        ranges = feature.scale.ranges(vanished)
        # With a single number left, the feature falls back on overlap.
        return np.where(ranges > 0, ranges, np.nan)


def _keys(metric: str, content: Content) -> list[int]:
    if not isinstance(content, str):
        return sorted(content)
    characters = list(map(ord, content))
    if metric == "levenshtein":
        return characters
    return sorted({*characters, *((a + 1) * BIGRAMS + b for a, b in pairwise(characters))})


def _stacked(parts: Sequence[Profiles]) -> Profiles:
    keys = Ragged.stack([Ragged(part.offsets, part.keys) for part in parts])
    numbers = np.concatenate([part.numbers for part in parts])
    return Profiles(numbers, *keys, np.concatenate([part.shares for part in parts]))


def _by_id(parts: Sequence[Profiles], ids: Sequence[Ints], size: int) -> Profiles:
    """Put each profile at its value's id. The other ids get empty ones."""
    stacked, owners = _stacked(parts), np.concatenate(ids)
    numbers, starts, lengths = np.zeros(size), np.zeros(size, np.int64), np.zeros(size, np.int64)
    numbers[owners] = stacked.numbers
    starts[owners], lengths[owners] = stacked.offsets[:-1], np.diff(stacked.offsets)
    cells = spans(starts, lengths)
    return Profiles(numbers, offsets_of(lengths), stacked.keys[cells], stacked.shares[cells])
