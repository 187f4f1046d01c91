"""The exemplars as a trie in flat arrays, one level to a feature."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Floats, Ints, offsets_of, row_keys, spans
from exemplar_store.core.evidence import Table
from exemplar_store.core.vocabulary import NOVEL

# Reading this many rows costs less than walking down to them.
_BUCKET = 4
_TRIES_KEPT = 4
_CROWD = 200
# Further down, nodes are small whatever their feature.
_TOP_LEVELS = 4

ANY = 2**31 - 2
"""Sorts after every value."""


class Rows(NamedTuple):
    """A table as kernels take it: distinct rows, sorted, with the features in the trie's order."""

    codes: Ints
    outcomes: Ints
    frequency: Ints
    weights: Floats
    """Empty, unless there are exemplar weights."""

    @classmethod
    def of(cls, table: Table, levels: Ints) -> "Rows":
        table = Table(table.codes.take(levels, axis=1), table.outcomes, table.frequency).merged()
        return cls(table.codes, table.outcomes.astype(np.int32), table.frequency, np.zeros(0))


class Trie(NamedTuple):
    levels: Ints
    """The feature that each level branches on."""
    rows: Rows
    values: Ints
    """The value that leads to each node. Node 0 is the root; siblings are adjacent and sorted."""
    below: Ints
    """Each node's range of children, or for a leaf its range of slots with the start inverted."""
    crowded: Ints
    """Levels with so many values that all the rows stand once more under the value `ANY`.

    A search that mismatches there enters that one child instead of all the others.
    """
    slots: Ints
    """Each slot's row, and how many levels it has under `ANY`. If empty, slots are rows."""

    @classmethod
    def kept(
        cls, table: Table, levels: Ints, key: object, flat: bool = False, even: Sequence[bool] = ()
    ) -> "Trie":
        """The table's trie of this key, built with these levels if there is none yet."""
        tries: dict[object, Trie] = table.indexes.setdefault("tries", {})
        if (trie := tries.get(key := (key, flat, *even))) is None:
            if len(tries) >= _TRIES_KEPT:
                tries.clear()
            trie = tries[key] = cls.of(Rows.of(table, levels), levels, flat, even)
        return trie

    @classmethod
    def of(cls, rows: Rows, levels: Ints, flat: bool = False, even: Sequence[bool] = ()) -> "Trie":
        """A `flat` one is a single leaf, for searches that can prune nothing.

        `even` marks the features in which every mismatch costs the same.
        """
        # Rows from SQL stand in for others, with codes that are no ids.
        sought = even and not flat and rows.codes.max(initial=0) < NOVEL
        crowded = [
            level
            for level, feature in enumerate(levels[: _TOP_LEVELS if sought else 0])
            if even[feature] and np.count_nonzero(np.bincount(rows.codes[:, level])) > _CROWD
        ]
        codes, slots = _with_copies(rows.codes, crowded)
        starts, ends = np.array([0]), np.array([len(codes)])
        values: list[Ints] = [np.zeros(1, np.int32)]
        below = []
        nodes = 1
        for level in range(0 if flat else len(levels)):
            inner = ends - starts > _BUCKET
            lengths = (ends - starts)[inner]
            inside, bounds = spans(starts[inner], lengths), offsets_of(lengths)
            column = codes[:, level][inside]
            opens = np.ones(len(inside) + 1, np.bool_)
            opens[1:-1] = column[1:] != column[:-1]
            opens[bounds] = True
            cuts = np.flatnonzero(opens)
            children = nodes + np.searchsorted(cuts, bounds)
            ranges = np.column_stack([~starts, ends])
            ranges[inner] = np.column_stack([children[:-1], children[1:]])
            below.append(ranges)
            values.append(column[cuts[:-1]])
            starts, ends = inside[cuts[:-1]], inside[cuts[1:] - 1] + 1
            nodes += len(starts)
        below.append(np.column_stack([~starts, ends]))
        nodes_below = np.concatenate(below).astype(np.int32)
        return cls(
            levels, rows, np.concatenate(values), nodes_below, np.array(crowded, np.int64), slots
        )


def _with_copies(codes: Ints, crowded: Sequence[int]) -> tuple[Ints, Ints]:
    """The sorted codes of the slots, and what `Trie.slots` says of them."""
    if not crowded:
        return codes, np.zeros((0, 2), np.int32)
    copies = np.tile(codes, (len(crowded) + 1, 1))
    for earlier, level in enumerate(crowded, 1):
        copies[earlier * len(codes) :, level] = ANY
    order = np.argsort(row_keys(copies.T, len(copies)))
    slots = np.column_stack([order % len(codes), order // len(codes)])
    return copies[order], slots.astype(np.int32)
