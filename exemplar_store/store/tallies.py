"""Keeping the count tables equal to a recount, at the cost of the change alone."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import sqlalchemy as sa

from exemplar_store.core import limits
from exemplar_store.core.arrays import Bools, Ints, Ragged, blocks
from exemplar_store.core.patterns import NEVER, Counts, Incidence, Patterns, digests
from exemplar_store.core.progress import notices
from exemplar_store.core.threads import ahead
from exemplar_store.store import bulk, firsts
from exemplar_store.store.tables import cue_cue, cue_outcome, feature_index, patterns, values
from exemplar_store.store.views import View

Cells = Mapping[str, bulk.Column]

_COUNTED = ("frequency", "first_position")
_VALUES_AT_ONCE = 500_000
# Up to here, looking up every pair of some values beats reading all their partners.
_FEW_VALUES = 200


@dataclass(frozen=True)
class _Update:
    """The rows that a change to some patterns comes to, worked out away from the database."""

    patterns: Cells
    index: Cells | None
    used: Ints
    counts: Counts
    pairs: list[Cells] | None
    """None if they alone are past the budget."""

    @classmethod
    def of(
        cls, after: Patterns, change: Patterns, known: int, is_outcome: Bools, pairs: bool
    ) -> "_Update":
        rows = after.values
        incidence = Incidence(rows, is_outcome)
        holders = incidence.holders
        index: Cells | None = None
        if (new := after.ids >= known).any():
            lists = holders.keep(new[holders.values])
            listed = np.flatnonzero(lists.lengths)
            index = {
                "value_id": listed,
                "first_pattern": int(after.ids[new][0]),
                "pattern_ids": bulk.id_lists(
                    Ragged(lists.offsets, after.ids[lists.values]).take(listed)
                ),
            }
        presence = np.sign(after.frequency) - np.sign(after.frequency - change.frequency)
        return cls(
            {
                "id": after.ids,
                "digest": digests(rows),
                "outcome": rows.lasts,
                "frequency": after.frequency,
                "first_position": after.first,
                "value_ids": bulk.id_lists(rows),
            },
            index,
            np.flatnonzero(holders.lengths),
            incidence.counts(change.frequency, change.first),
            _pairs(incidence, change.frequency, presence) if pairs else None,
        )


def _pairs(incidence: Incidence, change: Ints, presence: Ints) -> list[Cells] | None:
    found: list[Cells] = []
    size = 0
    for (left, right, counts), held in incidence.cue_pairs(change, presence):
        size += len(left)
        if size > limits.CUE_PAIRS:
            return None
        found.append({"cue": left, "other": right, "frequency": counts, "patterns": held})
    return found


class Tallies:
    def __init__(self, view: View) -> None:
        self._view = view
        self._connection, self._memory = view.connection, view.head.id
        self.cue_pairs = view.head.cue_pairs

    @contextmanager
    def adding(self, before: Patterns, gain: Patterns, known: int) -> Iterator[None]:
        """Count more exemplars of patterns given in order of id, new from the id `known` on.

        The counting goes on beside whatever the block writes.
        """
        first = np.minimum(before.first, gain.first)
        after = replace(before, frequency=before.frequency + gain.frequency, first=first)
        large = len(before.values.values) > _VALUES_AT_ONCE // 10
        with ahead(self._updates(after, gain, known), large) as updates:
            yield
            for update in updates:
                self._apply(update)

    def remove(self, before: Patterns, loss: Patterns) -> None:
        """Count out exemplars that are already marked as removed."""
        view = self._view
        after = replace(
            before, frequency=before.frequency - loss.frequency, first=before.first.copy()
        )
        after.first[after.frequency == 0] = NEVER
        later = (loss.first == before.first) & (after.frequency > 0)
        after.first[later] = firsts.of_patterns(view, before.ids[later])
        change = replace(loss, frequency=-loss.frequency)
        for update in self._updates(after, change, view.head.next_pattern):
            self._apply(update, losing=True)

        used = np.flatnonzero(np.bincount(before.values.values))
        for table, partner in ((cue_outcome, cue_outcome.c.outcome), (cue_cue, cue_cue.c.other)):
            emptied = view.among(table.c.cue, used) & (table.c.frequency == 0)
            if len(used) <= _FEW_VALUES:
                emptied &= view.among(partner, used)
            self._connection.execute(table.delete().where(table.c.memory == self._memory, emptied))
        stored = self._values(used)
        later = (stored["first_position"] == NEVER) & (stored["frequency"] > 0)
        start = int(loss.first.min())
        stored["first_position"][later] = firsts.of_values(view, stored["id"][later], start)
        self._insert(values, stored, replace=_COUNTED)

    def clear(self) -> None:
        """Count nothing, and give the cue-cue table another chance."""
        for table in (cue_outcome, cue_cue):
            self._connection.execute(table.delete().where(table.c.memory == self._memory))
        for table in (patterns, values):
            own = table.update().where(table.c.memory == self._memory)
            self._connection.execute(own.values(frequency=0, first_position=NEVER))
        self.cue_pairs = 0

    def _updates(self, after: Patterns, change: Patterns, known: int) -> Iterator[_Update]:
        view, rows = self._view, after.values
        is_outcome = np.zeros(view.head.next_value, np.bool_)
        if view.head.layout.outcome.separator:
            stored = self._values(np.flatnonzero(np.bincount(rows.values)))
            is_outcome[stored["id"]] = stored["column_id"] == view.head.layout.outcome.id
        else:
            # An uncounted pattern may date from a layout whose outcome is now a feature.
            is_outcome[rows.lasts[change.frequency != 0]] = True
        return (
            _Update.of(
                after.take(part), change.take(part), known, is_outcome, self.cue_pairs is not None
            )
            for part in blocks(rows.size, _VALUES_AT_ONCE * rows.size // len(rows.values))
        )

    def _apply(self, update: _Update, losing: bool = False) -> None:
        self._insert(patterns, update.patterns, replace=_COUNTED)
        if update.index:
            self._insert(feature_index, update.index)
        counts, stored = update.counts, self._values(update.used)
        first, changed = stored["first_position"], counts.first[stored["id"]]
        stored["frequency"] += counts.frequency[stored["id"]]
        # A value that loses its first exemplar has none until the search for the next.
        stored["first_position"] = (
            np.where(first == changed, NEVER, first) if losing else np.minimum(first, changed)
        )
        self._insert(values, stored, replace=_COUNTED)
        cells = dict(zip(("cue", "outcome", "frequency"), counts.cue_outcome, strict=True))
        self._insert(cue_outcome, cells, add=["frequency"])
        self._apply_pairs(update.pairs)

    def _apply_pairs(self, pairs: list[Cells] | None) -> None:
        if self.cue_pairs is None:
            return
        own = cue_cue.c.memory == self._memory
        if pairs is not None:
            for cells in pairs:
                self.cue_pairs += self._insert(cue_cue, cells, add=["frequency", "patterns"])
            # The running figure counts some pairs twice. The margin keeps recounts rare.
            if self.cue_pairs <= 1.25 * limits.CUE_PAIRS:
                return
            recount = sa.select(sa.func.count()).where(own)
            self.cue_pairs = self._connection.execute(recount).scalar_one()
            if self.cue_pairs <= limits.CUE_PAIRS:
                return
        self._connection.execute(cue_cue.delete().where(own))
        self.cue_pairs = None
        notices.warning(
            "The memory has passed %s pairs of cues, so it no longer stores their counts. "
            "NDL gives the same answers, by counting the pairs when asked.",
            f"{limits.CUE_PAIRS:,}",
        )

    def _values(self, ids: Ints) -> dict[str, Ints]:
        names, view = ("id", "column_id", "text", *_COUNTED), self._view
        query = view.select(values, *names).where(view.among(values.c.id, ids))
        return dict(zip(names, view.fetch(query), strict=True))

    def _insert(self, table: sa.Table, cells: Cells, **on_conflict: Sequence[str]) -> int:
        return bulk.insert(
            self._connection, table, {"memory": self._memory, **cells}, **on_conflict
        )
