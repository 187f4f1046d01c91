"""One memory at one revision, as one transaction sees it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import orjson
import sqlalchemy as sa

from exemplar_store.core import limits
from exemplar_store.core.arrays import Bools, Ints, Ragged
from exemplar_store.core.batch import MISSING, Batch, Cells
from exemplar_store.core.exemplars import Exemplars
from exemplar_store.core.history import Revision
from exemplar_store.core.layout import Column, Role
from exemplar_store.core.patterns import NEVER, Counts, Pairs, Patterns
from exemplar_store.core.vocabulary import Vocabulary
from exemplar_store.store import heads
from exemplar_store.store.bulk import among, fetch, unpacked
from exemplar_store.store.heads import Head
from exemplar_store.store.tables import (
    cue_outcome,
    exemplars,
    feature_index,
    patterns,
    revisions,
    values,
)

Condition = sa.ColumnElement[bool]

_PATTERN = [patterns.c[name] for name in ("id", "value_ids", "frequency", "first_position")]


@dataclass(frozen=True)
class Held:
    """Exemplars as they are stored, in order of arrival."""

    positions: Ints
    patterns: Ints
    frequency: Ints

    @classmethod
    def stack(cls, parts: Sequence["Held"]) -> "Held":
        fields = zip(*((p.positions, p.patterns, p.frequency) for p in parts), strict=True)
        return cls(*map(np.concatenate, fields))

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, rows: Ints | Bools | slice) -> "Held":
        return Held(self.positions[rows], self.patterns[rows], self.frequency[rows])


class View:
    def __init__(self, connection: sa.Connection, head: Head) -> None:
        self.connection = connection
        self.head = head

    def select(self, table: sa.Table, *names: str) -> sa.Select[Any]:
        return sa.select(*(table.c[name] for name in names)).where(table.c.memory == self.head.id)

    def fetch(self, query: sa.Select[Any]) -> list[Any]:
        return fetch(self.connection, query)

    def among(self, column: sa.ColumnElement[Any], choices: Ints | Sequence[str]) -> Condition:
        return among(self.connection, column, choices)

    def log(self) -> list[Revision]:
        return self._revisions()

    def files(self) -> list[Revision]:
        """The revisions that took in a whole file."""
        return self._revisions(
            revisions.c.digest.is_not(None), revisions.c.action.in_(["ingest", "sync"])
        )

    def last_of_stream(self, name: str, after: int = 0) -> Revision | None:
        own = (revisions.c.action == "stream") & (revisions.c.source == name)
        query = self.select(revisions, "revision").where(own, revisions.c.revision > after)
        number = self.connection.scalar(query.order_by(revisions.c.revision.desc()).limit(1))
        return None if number is None else self.revision(number)

    def revision(self, number: int) -> Revision:
        heads.check_revision(self.head.name, number, self.head.latest)
        return self._revisions(revisions.c.revision == number)[0]

    def keyed(self, batch_key: str) -> Revision | None:
        return next(iter(self._revisions(revisions.c.batch_key == batch_key)), None)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return self.extended(Vocabulary())

    def extended(self, vocabulary: Vocabulary) -> Vocabulary:
        if len(vocabulary) == self.head.next_value:
            return vocabulary
        # A write in this transaction may have stored later ones.
        newer = values.c.id.between(len(vocabulary), self.head.next_value - 1)
        query = self.select(values, "id", "column_id", "text").where(newer)
        return vocabulary.extended(self.head.next_value, *self.fetch(query))

    def counts(self) -> Counts:
        """The count tables, which describe the latest revision."""
        frequency = np.zeros(self.head.next_value, np.int64)
        first = np.full(self.head.next_value, NEVER)
        ids, *stored = self.fetch(self.select(values, "id", "frequency", "first_position"))
        frequency[ids], first[ids] = stored
        cells = self.fetch(self.select(cue_outcome, "cue", "outcome", "frequency"))
        return Counts(frequency, first, Pairs(*cells))

    def counts_after(self, earlier: Counts, changed: Patterns) -> Counts:
        """The same, reading only what a change to these patterns can have touched."""
        used = np.unique(changed.values.values)
        grown = (0, self.head.next_value - len(earlier.frequency))
        frequency = np.pad(earlier.frequency, grown)
        first = np.pad(earlier.first, grown, constant_values=NEVER)
        query = self.select(values, "id", "frequency", "first_position")
        ids, *stored = self.fetch(query.where(self.among(values.c.id, used)))
        frequency[ids], first[ids] = stored
        query = self.select(cue_outcome, "cue", "outcome", "frequency")
        fresh = self.fetch(query.where(self.among(cue_outcome.c.cue, used)))
        kept = ~np.isin(earlier.cue_outcome.left, used)
        cells = zip(earlier.cue_outcome, fresh, strict=True)
        return Counts(frequency, first, Pairs(*(np.append(old[kept], new) for old, new in cells)))

    def count_outcomes(self) -> int:
        own = (values.c.column_id == self.head.layout.outcome.id) & (values.c.frequency > 0)
        query = self.select(values).add_columns(sa.func.count()).where(own)
        count: int = self.connection.execute(query).scalar_one()
        return count

    def patterns_where(self, *conditions: Condition) -> Patterns:
        query = sa.select(*_PATTERN).where(patterns.c.memory == self.head.id, *conditions)
        found = Patterns(*self.fetch(query))
        return found if (np.diff(found.ids) > 0).all() else found.take(np.argsort(found.ids))

    def patterns_of(self, ids: Ints) -> tuple[Patterns, Ints]:
        """The patterns with these ids, which may repeat, and the row of each id among them."""
        distinct, rows = np.unique(ids, return_inverse=True)
        if len(distinct) * 2 > self.head.next_pattern:
            found = self.all_patterns()
            return found.keep(np.isin(found.ids, distinct)), rows
        return self.patterns_where(self.among(patterns.c.id, distinct)), rows

    def all_patterns(self, *conditions: Condition) -> Patterns:
        pages = self._pages(
            patterns.c.id, range(self.head.next_pattern or 1), 5 * limits.BATCH_CELLS
        )
        parts = [self.patterns_where(page, *conditions) for page in pages]
        return parts[0] if len(parts) == 1 else Patterns.stack(parts)

    def changed_since(self, earlier: Revision) -> Patterns:
        """The patterns whose counts any later write has touched."""
        positions = self.select(exemplars, "position")
        removed = self.fetch(positions.where(exemplars.c.removed > earlier.revision))[0]
        # A correction leaves a new row at the position of the one that it removed.
        touched = [exemplars.c.position > earlier.last_position]
        touched += [self.among(exemplars.c.position, removed)] if len(removed) else []
        # Rows that had left those positions earlier may be of another layout.
        recent = self.select(exemplars, "pattern").where(_kept_after(earlier.revision))
        ids = [self.fetch(recent.where(rows))[0] for rows in touched]
        return self.patterns_of(np.concatenate(ids))[0]

    def postings(self, ids: Ints) -> tuple[sa.Select[Any], sa.ColumnElement[Any]]:
        """A query with one row for each of these values in each pattern, and its pattern column."""
        table, pattern = unpacked(self.connection, feature_index.c.pattern_ids, sa.Integer)
        query = (
            sa.select(pattern.label("pattern"))
            .select_from(feature_index.join(table, sa.true()))
            .where(feature_index.c.memory == self.head.id)
            .where(self.among(feature_index.c.value_id, ids))
        )
        return query, pattern

    @property
    def present(self) -> Condition:
        """Picks the exemplars that this revision holds."""
        number = self.head.revision.revision
        added = (exemplars.c.memory == self.head.id) & (exemplars.c.added <= number)
        return added & _kept_after(number)

    def held(self, *conditions: Condition, texts: Sequence[str] = ()) -> tuple[Held, list[Cells]]:
        """The exemplars that meet the conditions, with any of their text columns."""
        names = ("position", "pattern", "frequency")
        query = sa.select(
            *(exemplars.c[name] for name in names),
            *(sa.func.coalesce(exemplars.c[name], MISSING) for name in texts),
        )
        positions, ids, frequency, *cells = self.fetch(query.where(self.present, *conditions))
        order = np.argsort(positions, kind="stable")
        encoded = [Cells.of(column) for column in cells]
        return (
            Held(positions, ids, frequency).take(order),
            [Cells(column.texts, column.codes[order]) for column in encoded],
        )

    def pages(self, positions: range | None = None) -> Iterator[Condition]:
        """Ranges of exemplars that fit in memory, in order."""
        if positions is None:
            positions = range(self.head.revision.last_position + 1)
        return self._pages(exemplars.c.position, positions, limits.BATCH_CELLS)

    def exemplars_of(self, found: Patterns) -> Exemplars:
        found = found.take(np.argsort(found.ids))
        return self.exemplars(found, [self.among(exemplars.c.pattern, found.ids)])

    def exemplars(self, found: Patterns | None, pages: Sequence[Condition] = ()) -> Exemplars:
        """The counted exemplars. Their patterns are read too, unless they are at hand."""
        layout = self.head.layout
        texts = ["label"] if layout.label else []
        counted = exemplars.c.frequency > 0
        parts = [self.held(page, counted, texts=texts) for page in pages or self.pages()]
        held = Held.stack([part for part, _ in parts])
        if layout.label:
            labels = Cells.stack([cells[0] for _, cells in parts])
        else:
            labels = Cells.constant(MISSING, len(held))
        if found is None:
            found, rows = self.patterns_of(held.patterns)
            found = found.recounted(rows, held.frequency, held.positions)
        else:
            rows = np.searchsorted(found.ids, held.patterns)
        return Exemplars(
            layout, self.vocabulary, found, rows, held.positions, held.frequency, labels
        )

    def rows(self, *conditions: Condition) -> tuple[Held, Batch]:
        """Exemplars with all their columns as text. A row's line is its position."""
        layout = self.head.layout
        held, (labels, ignored) = self.held(*conditions, texts=["label", "ignored"])
        found, rows = self.patterns_of(held.patterns)
        vocabulary, lists = self._spelled(found.values)
        objects = [orjson.loads(text or "{}") for text in ignored.texts]

        def cells(column: Column) -> Cells:
            match column.role:
                case Role.LABEL:
                    return labels
                case Role.FREQUENCY:
                    numbers, codes = np.unique(held.frequency, return_inverse=True)
                    return Cells(list(map(str, numbers.tolist())), codes)
                case Role.IGNORED:
                    key = str(column.id)
                    return Cells.coded([cell.get(key, MISSING) for cell in objects], ignored.codes)
            by_pattern = vocabulary.cells(lists, layout, column)
            return Cells(by_pattern.texts, by_pattern.codes[rows])

        return held, Batch(
            {column.name: cells(column) for column in layout.columns}, held.positions
        )

    def _spelled(self, lists: Ragged) -> tuple[Vocabulary, Ragged]:
        """A vocabulary of these values alone, which costs less than all, and their ids in it."""
        if len(lists.values) > self.head.next_value:
            return self.vocabulary, lists
        used, places = np.unique(lists.values, return_inverse=True)
        query = self.select(values, "id", "column_id", "text").where(self.among(values.c.id, used))
        ids, columns, texts = self.fetch(query)
        vocabulary = Vocabulary().extended(len(used), np.searchsorted(used, ids), columns, texts)
        return vocabulary, Ragged(lists.offsets, places)

    def _revisions(self, *conditions: Condition) -> list[Revision]:
        return heads.find_revisions(self.connection, self.head.id, *conditions)

    def _pages(self, key: sa.Column[int], keys: range, cells: int) -> Iterator[Condition]:
        step = max(1, cells // len(self.head.layout.columns))
        return (key.between(start, min(start + step, keys.stop) - 1) for start in keys[::step])


def _kept_after(revision: int) -> Condition:
    return exemplars.c.removed.is_(None) | (exemplars.c.removed > revision)
