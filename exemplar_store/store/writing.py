"""One write: exemplars added, corrected and forgotten, and the revision that records it."""

import secrets
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime

import numpy as np
import orjson
import sqlalchemy as sa

from exemplar_store.core import limits
from exemplar_store.core.arrays import Ints, Ragged, blocks, group_rows
from exemplar_store.core.batch import MISSING, Batch
from exemplar_store.core.errors import LimitError
from exemplar_store.core.history import Origin, Revision
from exemplar_store.core.layout import Layout, Role
from exemplar_store.core.patterns import NEVER, Patterns, digests
from exemplar_store.core.vocabulary import Value, encode
from exemplar_store.store import bulk, heads
from exemplar_store.store.heads import Head
from exemplar_store.store.reindexing import Reindexing
from exemplar_store.store.tables import exemplars, memories, patterns, revisions, values
from exemplar_store.store.tallies import Tallies
from exemplar_store.store.views import Held, View

# Of the distinct rows of a batch, which take far more memory than its repeats.
_VALUES_AT_ONCE = 4_000_000
_LOOKUPS_AT_ONCE = 100_000
_FEW_ROWS = 1_000
_UPDATE_MEMORY = memories.update().where(memories.c.id == sa.bindparam("memory"))


def new_epoch() -> str:
    return secrets.token_hex(8)


class Writer(View):
    """A view of the revision in the making. Nothing of it lasts unless `finish` is called."""

    def __init__(self, connection: sa.Connection, head: Head) -> None:
        number = head.latest + 1
        revision = replace(head.revision, revision=number, added=0, corrected=0, forgotten=0)
        super().__init__(connection, replace(head, latest=number, revision=revision))
        self.before = View(connection, head)
        self.tallies = Tallies(self)
        self.finished = False
        self._reindexing = Reindexing(connection)
        self._ends: Ints | None = None
        """The last position of each revision, where this write makes several."""

    @classmethod
    def create(cls, connection: sa.Connection, name: str, layout: Layout) -> "Writer":
        epoch = new_epoch()
        memory = connection.execute(
            memories.insert().values(
                name=name, epoch=epoch, revision=0, next_value=0, next_pattern=0
            )
        ).inserted_primary_key
        assert memory is not None
        nothing = dict.fromkeys(("added", "corrected", "forgotten", "exemplars", "tokens"), 0)
        start = Revision("", revision=0, time="", last_position=0, layout=0, purged=0, **nothing)  # type: ignore[arg-type]
        writer = cls(connection, Head(memory[0], name, epoch, 0, 0, 0, 0, start, layout))
        writer.set_layout(layout)
        return writer

    @property
    def outgrew_statistics(self) -> bool:
        """Whether the memory has doubled, which autovacuum misses beside a larger one.

        PostgreSQL takes a memory that it has not sampled for empty, and so reads all of it.
        """
        was, now = (view.head.revision.last_position for view in (self.before, self))
        return now.bit_length() > max(was, _FEW_ROWS).bit_length()

    def set_layout(self, layout: Layout) -> None:
        number = self.head.latest
        heads.save_layout(self.connection, self.head.id, number, layout)
        self.head = replace(
            self.head, layout=layout, revision=replace(self.head.revision, layout=number)
        )
        self._number([(feature.id, MISSING) for feature in layout.features])

    def add(self, batch: Batch) -> None:
        """Add rows that conform to the layout, after all that came before."""
        start = self.head.revision.last_position + 1
        self._reindexing.expect(len(batch))
        self.put(batch, np.arange(start, start + len(batch)))
        self._record(added=len(batch), last_position=len(batch))

    def add_each(self, writes: Sequence[tuple[Batch, Origin]]) -> list[Head]:
        """Finish with a revision for each batch, and give the head after each.

        The counts are updated once, which is most of a small write's cost. They describe only
        the latest revision, and no reader can find an earlier one of these to be the latest.
        """
        batches, revision = [batch for batch, _ in writes], self.head.revision
        self._ends = revision.last_position + np.cumsum(list(map(len, batches)))
        self.add(Batch.stack(batches))
        made = []
        for number, (batch, origin) in enumerate(writes, revision.revision):
            size, tokens = len(batch), int(self._frequencies(batch).sum())
            revision = replace(revision, revision=number, added=size)
            self.head = replace(self.head, latest=number, revision=revision)
            self._record(exemplars=size, tokens=tokens, last_position=size)
            revision = self.finish(origin)
            made.append(self.head)
        return made

    def correct(self, held: Held, batch: Batch) -> None:
        """Put rows in the places of these exemplars."""
        self._remove(held)
        self.put(batch, held.positions)
        self._record(corrected=len(held))

    def forget(self, held: Held) -> None:
        self._remove(held)
        self._record(forgotten=len(held))

    def clear(self) -> None:
        """Remove every exemplar, so that each can be put back under a new layout."""
        self.connection.execute(
            exemplars.update().where(self.present).values(removed=self.head.latest)
        )
        self.tallies.clear()
        self._record(exemplars=-self.head.revision.exemplars, tokens=-self.head.revision.tokens)

    def put(self, batch: Batch, positions: Ints) -> None:
        if not len(batch):
            return
        layout, frequency = self.head.layout, self._frequencies(batch)
        if self.head.revision.tokens + frequency.sum(dtype=np.float64) > limits.TOKENS:
            raise LimitError(
                f"The frequencies would add up to more than {limits.TOKENS:,}. Scale them down."
            )
        coded = {column.name: batch.columns[column.name] for column in layout.coded}
        distinct, rows = group_rows([cells.codes for cells in coded.values()], len(batch))
        if len(distinct) * len(coded) > _VALUES_AT_ONCE:
            for half in (slice(len(batch) // 2), slice(len(batch) // 2, None)):
                self.put(batch.take(half), positions[half])
            return
        known = self.head.next_pattern
        before = self._find(encode(Batch(coded, batch.lines).take(distinct), layout, self._number))
        order = np.argsort(before.ids)
        before, rows = before.take(order), np.argsort(order)[rows]

        with self.tallies.adding(before, before.recounted(rows, frequency, positions), known):
            self._insert(batch, Held(positions, before.ids[rows], frequency))
        self._record(exemplars=len(batch), tokens=int(frequency.sum()))

    def finish(self, origin: Origin) -> Revision:
        self._reindexing.finish()
        # Fine enough to tell this revision from one of the same number that a restore has undone.
        time = datetime.now(UTC).isoformat(timespec="microseconds")
        head = self.head
        revision = replace(head.revision, time=time, **asdict(origin))
        self.connection.execute(revisions.insert(), {"memory": head.id, **vars(revision)})
        state = {
            "memory": head.id,
            "epoch": head.epoch,
            "revision": head.latest,
            "next_value": head.next_value,
            "next_pattern": head.next_pattern,
            "cue_pairs": self.tallies.cue_pairs,
        }
        self.connection.execute(_UPDATE_MEMORY, state)
        self.head = replace(
            head, revision=revision, latest_time=time, cue_pairs=self.tallies.cue_pairs
        )
        self.finished = True
        return revision

    def _frequencies(self, batch: Batch) -> Ints:
        if not (column := self.head.layout.frequency):
            return np.ones(len(batch), np.int64)
        cells = batch.columns[column.name]
        return np.array(list(map(int, cells.texts)), np.int64)[cells.codes]

    def _record(self, **gains: int) -> None:
        revision = self.head.revision
        totals = {name: getattr(revision, name) + gain for name, gain in gains.items()}
        self.head = replace(self.head, revision=replace(revision, **totals))

    def _remove(self, held: Held) -> None:
        if not len(held):
            return
        self._reindexing.finish()
        chosen = exemplars.update().where(
            self.present, self.among(exemplars.c.position, held.positions)
        )
        self.connection.execute(chosen.values(removed=self.head.latest))
        before, rows = self.patterns_of(held.patterns)
        self.tallies.remove(before, before.recounted(rows, held.frequency, held.positions))
        self._record(exemplars=-len(held), tokens=-int(held.frequency.sum()))

    def _number(self, wanted: list[Value]) -> Ints:
        """The ids of values, storing those that are new."""
        texts = list({text for _, text in wanted})
        query = self.select(values, "id", "column_id", "text")
        found, columns, texts = self.fetch(query.where(self.among(values.c.text, texts)))
        ids = dict(zip(zip(columns.tolist(), texts, strict=True), found.tolist(), strict=True))
        new = [value for value in wanted if value not in ids]
        start = self.head.next_value
        ids.update(zip(new, range(start, start + len(new)), strict=True))
        self.head = replace(self.head, next_value=start + len(new))
        bulk.insert(
            self.connection,
            values,
            {
                "memory": self.head.id,
                "id": np.arange(start, start + len(new)),
                "column_id": np.array([column for column, _ in new], np.int64),
                "text": [text for _, text in new],
                "frequency": 0,
                "first_position": NEVER,
            },
        )
        return np.array([ids[value] for value in wanted], np.int64)

    def _find(self, rows: Ragged) -> Patterns:
        """The stored state of these distinct patterns. New ones get the next ids."""
        found = Patterns(
            np.full(rows.size, -1), rows, np.zeros(rows.size, np.int64), np.full(rows.size, NEVER)
        )
        start, hashes = self.head.next_pattern, digests(rows)
        # Going by digest sweeps that index once, both in looking up and in numbering.
        order = np.argsort(hashes)
        for block in blocks(rows.size, _LOOKUPS_AT_ONCE) if start else ():
            part = order[block]
            candidates = self.select(patterns, "id").where(
                self.among(patterns.c.digest, hashes[part])
            )
            ids = np.sort(self.fetch(candidates)[0])
            stored, sought = self.patterns_where(self.among(patterns.c.id, ids)), rows.take(part)
            # The digest only finds candidates. The values decide.
            twins = Ragged.stack([stored.values, sought]).first_equals()[len(stored) :]
            old, twins = part[twins < len(stored)], twins[twins < len(stored)]
            found.ids[old], found.first[old] = stored.ids[twins], stored.first[twins]
            found.frequency[old] = stored.frequency[twins]
        new = order[found.ids[order] < 0]
        found.ids[new] = np.arange(start, start + len(new))
        self.head = replace(self.head, next_pattern=start + len(new))
        return found

    def _insert(self, batch: Batch, held: Held) -> None:
        layout = self.head.layout
        columns: dict[str, bulk.Column] = {
            "memory": self.head.id,
            "added": self.head.latest,
            "position": held.positions,
            "pattern": held.patterns,
            "frequency": held.frequency if layout.frequency else 1,
        }
        if self._ends is not None:
            columns["added"] = self.head.latest + np.searchsorted(self._ends, held.positions)
        if layout.label:
            columns["label"] = [text or None for text in batch.columns[layout.label.name].tolist()]
        if ignored := layout.having(Role.IGNORED):
            keys = [str(column.id) for column in ignored]
            cells = [batch.columns[column.name].tolist() for column in ignored]
            columns["ignored"] = [
                orjson.dumps(dict(zip(keys, row, strict=True))).decode()
                for row in zip(*cells, strict=True)
            ]
        bulk.insert(self.connection, exemplars, columns)
