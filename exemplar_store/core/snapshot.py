"""A memory in arrays: an immutable base, plus the few patterns that have changed since."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import isqrt

import numpy as np

from exemplar_store.core.arrays import Bools, Ints
from exemplar_store.core.evidence import Evidence, Lookup, Probe, Table
from exemplar_store.core.exemplars import Exemplars
from exemplar_store.core.layout import Column, Layout
from exemplar_store.core.patterns import Counts, Incidence, Pairs, Patterns
from exemplar_store.core.vocabulary import Vocabulary

_TABLES_KEPT = 4


@dataclass(frozen=True)
class _Base:
    """Patterns in order of id, with the tables that all snapshots on this base share."""

    patterns: Patterns
    tables: dict[tuple[Column, ...], Table] = field(default_factory=dict)


class Snapshot(Evidence):
    def __init__(
        self, layout: Layout, vocabulary: Vocabulary, counts: Counts, base: _Base, delta: Patterns
    ) -> None:
        super().__init__(layout, vocabulary, counts)
        self._base = base
        self._delta = delta
        self._exemplars: Exemplars | None = None

    @classmethod
    def of_exemplars(cls, exemplars: Exemplars, counts: Counts | None = None) -> "Snapshot":
        snapshot = cls.of(exemplars.layout, exemplars.vocabulary, exemplars.counted(), counts)
        snapshot._exemplars = exemplars
        return snapshot

    @property
    def has_exemplars(self) -> bool:
        return self._exemplars is not None

    @property
    def exemplars(self) -> Exemplars:
        """There for every model whose need is `Need.EXEMPLARS`."""
        assert self._exemplars is not None
        return self._exemplars

    @classmethod
    def of(
        cls,
        layout: Layout,
        vocabulary: Vocabulary,
        patterns: Patterns,
        counts: Counts | None = None,
    ) -> "Snapshot":
        """Hold patterns, given in order of id. They are counted unless `counts` is at hand."""
        patterns = patterns.keep(patterns.frequency > 0)
        if counts is None:
            incidence = Incidence(patterns.values, vocabulary.columns == layout.outcome.id)
            counts = incidence.counts(patterns.frequency, patterns.first)
        return cls(layout, vocabulary, counts, _Base(patterns), patterns.take(np.arange(0)))

    def advanced(self, vocabulary: Vocabulary, counts: Counts, changed: Patterns) -> "Snapshot":
        """The snapshot of a later revision, given the present state of each changed pattern."""
        delta = _overlaid(self._delta, changed)
        later = Snapshot(self.layout, vocabulary, counts, self._base, delta)
        # At this size, scanning the delta and merging it now and then cost about the same.
        return later.merged if len(delta) > 8 * isqrt(len(self._base.patterns)) else later

    @cached_property
    def merged(self) -> "Snapshot":
        """The same revision with no delta."""
        return Snapshot.of(self.layout, self.vocabulary, self.patterns, self.counts)

    @cached_property
    def patterns(self) -> Patterns:
        if not len(self._delta):
            return self._base.patterns
        patterns = _overlaid(self._base.patterns, self._delta)
        return patterns.keep(patterns.frequency > 0)

    def groups(self, probe: Probe) -> Table:
        table = self._table(self.patterns, probe.features)
        return probe.table(probe.matches(table.codes), table.outcomes, table.frequency)

    def members(self, probe: Probe, matches: Bools) -> Patterns:
        return self.matching(self.patterns, probe, matches)

    def lookups(self, features: Sequence[Column], items: Ints, wildcards: Ints) -> Iterator[Lookup]:
        base, tables = self._base.patterns, self._base.tables
        if len(items) * len(self._delta) > 50 * len(base):
            yield from self.merged.lookups(features, items, wildcards)
            return
        if (table := tables.get(tuple(features))) is None:
            if len(tables) >= _TABLES_KEPT:
                tables.clear()
            table = tables[tuple(features)] = self._table(base, features)
        yield Lookup(slice(len(items)), table, self._table(self._changes, features).merged())

    def cue_pairs(self, cues: Ints) -> Iterator[tuple[Pairs, Ints]]:
        patterns = self.patterns
        wanted = np.zeros(len(self.vocabulary), np.bool_)
        wanted[cues] = True
        incidence = Incidence(patterns.values.keep(wanted[patterns.values.values]), ~wanted)
        return incidence.cue_pairs(patterns.frequency, np.ones(len(patterns), np.int64))

    @cached_property
    def _changes(self) -> Patterns:
        """The delta, with each frequency relative to the base."""
        base, delta = self._base.patterns, self._delta
        if not len(base):
            return delta
        rows = np.searchsorted(base.ids, delta.ids).clip(max=len(base) - 1)
        before = np.where(base.ids[rows] == delta.ids, base.frequency[rows], 0)
        return replace(delta, frequency=delta.frequency - before)

    def _table(self, patterns: Patterns, features: Sequence[Column]) -> Table:
        codes = self.vocabulary.matrix(patterns.values, self.layout, features)
        return Table(codes, patterns.values.lasts, patterns.frequency)


def _overlaid(older: Patterns, newer: Patterns) -> Patterns:
    both = Patterns.stack([newer, older])
    return both.take(np.unique(both.ids, return_index=True)[1])
