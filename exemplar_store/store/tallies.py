"""Keeping the count tables equal to a recount, at the cost of the change alone."""

import numpy as np
import sqlalchemy as sa

from exemplar_store.core import limits
from exemplar_store.core.arrays import Bools, Ints, Ragged
from exemplar_store.core.patterns import NEVER, Incidence, Patterns, digests, earliest
from exemplar_store.core.progress import notices
from exemplar_store.store.bulk import insert
from exemplar_store.store.tables import (
    cue_cue,
    cue_outcome,
    exemplars,
    feature_index,
    patterns,
    values,
)
from exemplar_store.store.views import View

_COUNTED = ("frequency", "first_position")
# How many of the following exemplars to try, when a value's first one is forgotten.
_LOOK_AHEAD = 500


class Tallies:
    def __init__(self, view: View) -> None:
        self._view = view
        self._connection, self._memory = view.connection, view.head.id
        self.cue_pairs = view.head.cue_pairs

    def add(self, before: Patterns, gain: Patterns, new: Bools) -> None:
        """Count more exemplars of these patterns, some of them new to the memory."""
        self._move(before, gain.frequency, np.minimum(before.first, gain.first))
        if new.any():
            self.index(before.keep(new))

    def remove(self, before: Patterns, loss: Patterns) -> None:
        """Count out exemplars that are already marked as removed."""
        first = before.first.copy()
        emptied = before.frequency == loss.frequency
        first[emptied] = NEVER
        if (later := (loss.first == before.first) & ~emptied).any():
            first[later] = self._first_exemplars(before.ids[later])
        self._move(before, -loss.frequency, first, lost=loss.first)

    def index(self, new: Patterns) -> None:
        """List new patterns, given in order of id, under each of their values."""
        used, local = np.unique(new.values.values, return_inverse=True)
        rows = Ragged(new.values.offsets, local)
        offsets, holders = Incidence(rows, np.zeros(len(used), np.bool_)).holders
        lists = Ragged(offsets, new.ids[holders])
        columns = {"memory": self._memory, "first_pattern": int(new.ids[0])}
        insert(self._connection, feature_index, {**columns, "value_id": used, "pattern_ids": lists})

    def clear(self) -> None:
        """Count nothing, and give the cue-cue table another chance."""
        for table in (cue_outcome, cue_cue):
            self._connection.execute(table.delete().where(table.c.memory == self._memory))
        for table in (patterns, values):
            own = table.update().where(table.c.memory == self._memory)
            self._connection.execute(own.values(frequency=0, first_position=NEVER))
        self.cue_pairs = 0

    def _move(self, before: Patterns, change: Ints, first: Ints, lost: Ints | None = None) -> None:
        view, rows = self._view, before.values
        frequency = before.frequency + change
        insert(
            self._connection,
            patterns,
            {
                "memory": self._memory,
                "id": before.ids,
                "digest": digests(rows),
                "outcome": rows.lasts,
                "frequency": frequency,
                "first_position": first,
                "value_ids": rows,
            },
            replace=_COUNTED,
        )
        used = np.flatnonzero(np.bincount(rows.values))
        query = view.select(values, "id", "column_id", "text", *_COUNTED)
        ids, homes, texts, value_frequency, value_first = view.fetch(
            query.where(view.among(values.c.id, used))
        )
        is_outcome = np.zeros(used[-1] + 1, np.bool_)
        is_outcome[ids] = homes == view.head.layout.outcome.id
        incidence = Incidence(rows, is_outcome)
        counts = incidence.counts(change, first if lost is None else lost)

        value_frequency += counts.frequency[ids]
        if lost is None:
            value_first = np.minimum(value_first, counts.first[ids])
        else:
            later = (value_first == counts.first[ids]) & (value_frequency > 0)
            value_first[later] = self._first_holders(ids[later], int(lost.min()))
            value_first[value_frequency == 0] = NEVER
        stored = {"id": ids, "column_id": homes, "text": texts}
        counted = {"frequency": value_frequency, "first_position": value_first}
        insert(
            self._connection, values, {"memory": self._memory} | stored | counted, replace=_COUNTED
        )
        cells = dict(zip(("cue", "outcome", "frequency"), counts.cue_outcome, strict=True))
        insert(self._connection, cue_outcome, {"memory": self._memory, **cells}, add=["frequency"])
        self._count_pairs(incidence, change, np.sign(frequency) - np.sign(before.frequency))
        for table in (cue_outcome, cue_cue) if lost is not None else ():
            own = table.delete().where(table.c.memory == self._memory)
            self._connection.execute(
                own.where(view.among(table.c.cue, used), table.c.frequency == 0)
            )

    def _count_pairs(self, incidence: Incidence, change: Ints, presence: Ints) -> None:
        if self.cue_pairs is None:
            return
        own = cue_cue.c.memory == self._memory
        for (left, right, counts), held in incidence.cue_pairs(change, presence):
            self.cue_pairs += len(left)
            if len(left) <= limits.CUE_PAIRS:
                cells = {"cue": left, "other": right, "frequency": counts, "patterns": held}
                add = ["frequency", "patterns"]
                insert(self._connection, cue_cue, {"memory": self._memory, **cells}, add=add)
                # The running figure counts some pairs twice. The margin keeps recounts rare.
                if self.cue_pairs <= 1.25 * limits.CUE_PAIRS:
                    continue
                recount = sa.select(sa.func.count()).where(own)
                self.cue_pairs = self._connection.execute(recount).scalar_one()
            if self.cue_pairs > limits.CUE_PAIRS:
                self._connection.execute(cue_cue.delete().where(own))
                self.cue_pairs = None
                notices.warning(
                    "The memory has passed %s pairs of cues, so it no longer stores their counts. "
                    "NDL gives the same answers, by counting the pairs when asked.",
                    f"{limits.CUE_PAIRS:,}",
                )
                return

    def _first_exemplars(self, ids: Ints) -> Ints:
        view = self._view
        first = (
            sa.select(exemplars.c.position)
            .where(view.present, exemplars.c.pattern == patterns.c.id, exemplars.c.frequency > 0)
            .order_by(exemplars.c.position)
            .limit(1)
        )
        query = view.select(patterns, "id").add_columns(first.scalar_subquery())
        found, positions = view.fetch(query.where(view.among(patterns.c.id, ids)))
        return _first_of(ids, found, positions)

    def _first_holders(self, ids: Ints, start: int) -> Ints:
        """Where each value now first occurs, which is after `start`.

        A common value turns up again soon, and a rare one has few entries in the index.
        """
        if not len(ids):
            return ids
        view = self._view
        following = sa.select(exemplars.c.pattern, exemplars.c.position).where(
            view.present, exemplars.c.position > start, exemplars.c.frequency > 0
        )
        held, positions = view.fetch(following.order_by(exemplars.c.position).limit(_LOOK_AHEAD))
        found, rows = view.patterns_of(held)
        nearby = found.values.take(rows)
        first = _first_of(ids, nearby.values, positions[nearby.owners])
        if (rare := first == NEVER).any():
            postings, pattern = view.postings(ids[rare])
            own = (patterns.c.memory == self._memory) & (patterns.c.id == pattern)
            position = sa.select(patterns.c.first_position).where(own).scalar_subquery()
            value = feature_index.c.value_id
            query = postings.with_only_columns(value, sa.func.min(position)).group_by(value)
            first[rare] = _first_of(ids[rare], *view.fetch(query))
        return first


def _first_of(ids: Ints, found: Ints, positions: Ints) -> Ints:
    """The lowest position that goes with each id."""
    distinct, groups = np.unique(np.concatenate([ids, found]), return_inverse=True)
    return earliest(groups[len(ids) :], positions, len(distinct))[groups[: len(ids)]]
