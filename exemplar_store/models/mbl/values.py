"""One value for each feature of a row, even where the feature holds a set."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Bools, Ints, sum_by
from exemplar_store.core.evidence import Evidence, Lookup, Table
from exemplar_store.core.layout import Column
from exemplar_store.core.patterns import Pairs, earliest
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import NO_VALUE, NOVEL, Items

Content = str | frozenset[int]
"""A value's text, or the ids of a set's members."""


class Coded(NamedTuple):
    codes: Ints
    novel: Sequence[Content]
    """What the codes from `NOVEL` on stand for."""


class Values:
    """Numbers each distinct set of a feature on from the vocabulary, as if it were one value."""

    def __init__(self, features: Sequence[Column], evidence: Evidence) -> None:
        self._features, self._evidence = features, evidence
        self._vocabulary = evidence.vocabulary
        self._sets: dict[tuple[int, Content], int] = {}
        self.contents: Sequence[Content] = self._vocabulary.texts
        self._table: Table | None = None
        if any(feature.separator for feature in features):
            assert isinstance(evidence, Snapshot)
            patterns = evidence.patterns
            codes, novel = self.coded(Items(patterns.values))
            # No set is known yet, so each has been given a novel code.
            fresh = codes >= NOVEL
            homes = np.empty(len(novel), np.int64)
            homes[codes[fresh] - NOVEL] = np.array([f.id for f in features])[fresh.nonzero()[1]]
            codes[fresh] += len(self.contents) - NOVEL
            self._sets = dict(
                zip(zip(homes.tolist(), novel, strict=True), count(len(self.contents)))
            )
            self.contents = [*self.contents, *novel]
            self._table = Table(codes, patterns.values.lasts, patterns.frequency)
            self._first = patterns.first

    def coded(self, items: Items) -> Coded:
        layout, rows = self._evidence.layout, items.values
        novel: list[Content] = [text for _, text in items.novel]
        if not layout.has_sets:
            codes = self._vocabulary.matrix(rows, layout, self._features)
            return Coded(codes.astype(np.int32, copy=False), novel)
        codes = np.empty((rows.size, len(self._features)), np.int32)
        for place, feature in enumerate(self._features):
            if not feature.separator:
                codes[:, place] = rows.values[self._in_column(items, feature)]
                continue
            sets = self._sets_of(items, feature)
            known = {}
            for members in dict.fromkeys(sets):
                known[members] = self._sets.get((feature.id, members), NOVEL + len(novel))
                novel += [members] * (known[members] >= NOVEL)
            codes[:, place] = [known[members] for members in sets]
        return Coded(codes, novel)

    def lookups(self, evidence: Evidence, codes: Ints) -> Iterator[Lookup]:
        if self._table is None:
            return evidence.lookups(self._features, codes, np.full(len(self._features), NO_VALUE))
        return iter([Lookup(slice(len(codes)), self._table, Table.empty(len(self._features)))])

    def counted(self, place: int) -> tuple[Ints, Pairs]:
        """A feature's values in the order first seen, and how often each has each outcome."""
        feature = self._features[place]
        if self._table is None or not feature.separator:
            cells = self._evidence.counts.cue_outcome
            own = self._cell_columns == feature.id
            return self._evidence.held(feature), Pairs._make(part[own] for part in cells)
        table = self._table
        merged = Table(table.codes[:, [place]], table.outcomes, table.frequency).merged()
        sets, size = table.codes[:, place], len(self.contents)
        held = np.flatnonzero(sum_by(sets, table.frequency, size))
        held = held[np.argsort(earliest(sets, self._first, size)[held])]
        return held, Pairs(merged.codes[:, 0], merged.outcomes, merged.frequency)

    def text(self, place: int, value: int) -> str:
        if isinstance(content := self.contents[value], str):
            return content
        members = sorted(self._vocabulary.texts[member] for member in content)
        return (self._features[place].separator or "").join(members)

    @cached_property
    def _cell_columns(self) -> Ints:
        return self._vocabulary.columns[self._evidence.counts.cue_outcome.left]

    def _in_column(self, items: Items, feature: Column) -> Bools:
        own: Bools = items.columns(self._vocabulary) == feature.id
        return own[items.dense(self._vocabulary).values]

    def _sets_of(self, items: Items, feature: Column) -> list[frozenset[int]]:
        offsets, values = items.values.keep(self._in_column(items, feature))
        members = values.tolist()
        return [frozenset(members[start:end]) for start, end in pairwise(offsets.tolist())]
