"""What a model may ask of a memory at one revision. SQL and the snapshot both answer it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from exemplar_store.core.arrays import Bools, Ints, group_rows, sum_by
from exemplar_store.core.layout import Column, Layout
from exemplar_store.core.patterns import Counts, Pairs, Patterns
from exemplar_store.core.vocabulary import Vocabulary

# Equal to no value of any item.
_MISMATCH = 2**31 - 1


@dataclass(frozen=True)
class Table:
    """Exemplars as one value per feature, an outcome and a frequency."""

    codes: Ints
    outcomes: Ints
    frequency: Ints
    indexes: dict[str, Any] = field(default_factory=dict)
    """What models have built over these rows, kept for as long as the rows are."""

    @classmethod
    def empty(cls, width: int) -> "Table":
        return cls(np.zeros((0, width), np.int32), np.zeros(0, np.int32), np.zeros(0, np.int64))

    @classmethod
    def stack(cls, parts: Sequence["Table"]) -> "Table":
        fields = zip(*((part.codes, part.outcomes, part.frequency) for part in parts), strict=True)
        codes, outcomes, frequency = map(np.concatenate, fields)
        return cls(codes, outcomes, frequency)

    def __len__(self) -> int:
        return len(self.outcomes)

    def merged(self) -> "Table":
        """Sort the rows, add up equal ones and drop those that cancel out."""
        first, groups = group_rows([*self.codes.T, self.outcomes], len(self))
        frequency = sum_by(groups, self.frequency)
        first, frequency = first[frequency != 0], frequency[frequency != 0]
        return Table(self.codes.take(first, axis=0), self.outcomes[first], frequency)


class Probe(NamedTuple):
    """One item's values. A feature matches where an exemplar has that value or its wildcard."""

    features: Sequence[Column]
    values: Ints
    wildcards: Ints

    def matches(self, codes: Ints) -> Bools:
        matches: Bools = (codes == self.values) | (codes == self.wildcards)
        return matches

    def table(self, matches: Bools, outcomes: Ints, frequency: Ints) -> Table:
        """Stand-ins for groups of exemplars: they match this item just as the real ones do."""
        codes = np.where(matches, self.values, _MISMATCH).astype(np.int32)
        return Table(codes, outcomes.astype(np.int32), frequency).merged()


class Lookup(NamedTuple):
    """The exemplars against which some of the items are to be classified."""

    items: slice
    table: Table
    delta: Table
    """Changes since `table` was made. A negative frequency takes exemplars away."""


class Evidence(ABC):
    def __init__(self, layout: Layout, vocabulary: Vocabulary, counts: Counts) -> None:
        self.layout = layout
        self.vocabulary = vocabulary
        self.counts = counts

    def held(self, column: Column) -> Ints:
        """The values of a column that some exemplar holds, in the order first seen."""
        counts, texts = self.counts, self.vocabulary.texts
        ids = np.flatnonzero((self.vocabulary.columns == column.id) & (counts.frequency > 0))
        if column.separator:
            # Members of a set arrive together, and their ids depend on forgotten rows.
            ids = np.array(sorted(ids.tolist(), key=texts.__getitem__), np.int64)
        return ids[np.argsort(counts.first[ids], kind="stable")]

    def cues(self, features: Sequence[Column]) -> Ints:
        """The values that NDL learns from. A missing value is no cue."""
        held = np.concatenate([self.held(feature) for feature in features])
        return held[~np.isin(held, self.vocabulary.missing(features))]

    @cached_property
    def outcomes(self) -> Ints:
        return self.held(self.layout.outcome)

    def matching(self, patterns: Patterns, probe: Probe, matches: Bools) -> Patterns:
        codes = self.vocabulary.matrix(patterns.values, self.layout, probe.features)
        both = np.concatenate([matches, probe.matches(codes)]).astype(np.int8)
        first, ways = group_rows(both.T, len(both))
        return patterns.keep(first[ways[len(matches) :]] < len(matches))

    @abstractmethod
    def groups(self, probe: Probe) -> Table:
        """All exemplars, grouped by the features on which they match an item and by outcome."""

    @abstractmethod
    def members(self, probe: Probe, matches: Bools) -> Patterns:
        """The patterns that match an item in one of the given ways."""

    @abstractmethod
    def lookups(self, features: Sequence[Column], items: Ints, wildcards: Ints) -> Iterator[Lookup]:
        """Tables that between them serve all the items."""

    @abstractmethod
    def cue_pairs(self, cues: Ints) -> Iterator[tuple[Pairs, Ints]]:
        """How many exemplars, and how many patterns, hold each pair of these cues or others."""
