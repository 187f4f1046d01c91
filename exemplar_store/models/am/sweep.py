"""Scores for many items with few features: each choice of features serves all items at once."""

from collections.abc import Callable
from threading import Lock

import numpy as np

from exemplar_store.core.arrays import Array, Ints, Ragged, blocks, group_rows, offsets_of
from exemplar_store.models.am.numbers import WORD, from_remainders, moduli_for, totals
from exemplar_store.models.am.refining import FACTS, Batch, Groups, Partition, Side
from exemplar_store.models.am.subcontexts import Comparison, Rows, packed
from exemplar_store.models.kernels import checkpoint, in_chunks
from exemplar_store.models.scores import Scores

Refine = Callable[[Batch, int, Partition, Partition, Groups, Ints, bool], None]

_CELLS_AT_ONCE = 6_000_000


def cost(rows: int, items: int, width: int) -> int:
    """In steps, which take about a nanosecond each."""
    return (20_000 + 3 * rows + 15 * items) << width


def serves(rows: Rows, items: Ints, comparison: Comparison) -> bool:
    """Sizes must fit a word, and no value may match several others."""
    missing = comparison.missing
    wild = comparison.nulls == "match" and (
        (items == missing).any() or (rows.columns == missing[:, None]).any()
    )
    return not wild and rows.total.bit_length() <= WORD


class Sweep:
    def __init__(self, refine: Refine, rows: Rows, comparison: Comparison, quadratic: bool) -> None:
        self._refine, self._rows = refine, rows
        self._comparison, self._quadratic = comparison, quadratic
        self._width = len(rows.columns)
        bits = self._width + rows.total.bit_length() * (1 + quadratic)
        self._moduli = (2**WORD,) if bits <= WORD else moduli_for(bits)

    def scores(self, items: Ints, own_outcomes: Ints, own: Array, places: Ints) -> Scores:
        """`places` gives each outcome's place in class order. Scores of 0 are left out."""
        outcomes = int(places.max()) + 1
        values = max(len(np.unique(column)) for column in items.T)
        length = _CELLS_AT_ONCE // max(outcomes * len(self._moduli), min(values, 2_500), 1)
        parts = []
        for block in blocks(len(items), length):
            batch = self._batch(items[block], places[own_outcomes[block]], own[block], places)
            remainders = self._remainders(batch, outcomes)
            scored = remainders.any(axis=2)
            scoring = Ragged(offsets_of(scored.sum(axis=1)), np.nonzero(scored)[1])
            parts.append(Scores(scoring, from_remainders(remainders[scored], self._moduli)))
        return Scores.stack(parts)

    def _batch(self, items: Ints, own_outcomes: Ints, own: Array, places: Ints) -> Batch:
        rows, comparison = self._rows, self._comparison
        comparable = comparison.comparable(items).T
        # One more column, the same for all, makes the supracontext with no features.
        ours = np.ones((self._width + 1, len(items)), np.int32)
        theirs = np.ones((self._width + 1, len(rows)), np.int32)
        for feature, (sought, held) in enumerate(zip(items.T, rows.columns, strict=True)):
            numbers = np.zeros(held.max(initial=0) + 1, np.int32)
            known = comparable[feature] & (sought < len(numbers))
            values = np.unique(sought[known])
            numbers[values] = 1 + np.arange(len(values))
            ours[feature] = np.where(known, numbers.take(sought, mode="clip"), -1)
            theirs[feature] = numbers[held]
        given_masks, removed = np.full(len(items), -1), own.astype(np.int64)
        if comparison.without_given:
            given_masks = packed(comparison.active(items).T)[0]
            removed = np.maximum(removed, self._given(ours, theirs, given_masks))
        return Batch(
            _side(theirs, places[rows.outcomes], rows.amounts),
            _side(ours, own_outcomes, own),
            packed(comparable)[0],
            given_masks,
            removed,
            int(ours.max(initial=0)) + 1,
            np.array(self._moduli),
            self._quadratic,
        )

    def _given(self, ours: Ints, theirs: Ints, masks: Ints) -> Ints:
        """The size of each item's given context."""
        sizes, amounts = np.zeros(len(masks), np.int64), self._rows.amounts
        for mask in np.unique(masks).tolist():
            items = np.flatnonzero(masks == mask)
            active = [feature for feature in range(self._width) if mask >> feature & 1]
            both = np.hstack([ours[active][:, items], theirs[active]])
            first, groups = group_rows(both, both.shape[1])
            sizes[items] = totals(groups[len(items) :], amounts, len(first))[groups[: len(items)]]
        return sizes

    def _remainders(self, batch: Batch, outcomes: int) -> Ints:
        rows, items = len(batch.rows.outcomes), len(batch.items.outcomes)
        total, adding = np.zeros((items, outcomes, len(self._moduli)), np.int64), Lock()

        def add(choices: slice) -> None:
            scores = np.zeros_like(total)
            self._visit(batch, range(2**self._width)[choices], scores)
            with adding:
                np.add(total, scores, out=total)

        in_chunks(add, 2**self._width, cost(rows, items, 0))
        return total

    def _visit(self, batch: Batch, choices: range, scores: Ints) -> None:
        """Score a range of the choices of features, each being a number with a bit for each."""
        rows, items = len(batch.rows.outcomes), len(batch.items.outcomes)
        groups = Groups(
            np.full(items * batch.radix, -1, np.int32),
            np.empty((items, FACTS), np.int64),
            np.empty(rows, np.int32),
        )
        sizes = (rows, items)
        levels = [
            Partition(*(np.zeros((size, 2), np.int32) for size in sizes), np.array(sizes))
            for _ in range(self._width + 2)
        ]
        levels[0].rows[:, 0], levels[0].items[:, 0] = np.arange(rows), np.arange(items)

        def descend(choice: int, feature: int, depth: int) -> None:
            # Adding lower features to a choice makes the numbers up to `choice + 2**feature`.
            if choice < choices.stop and choice + 2**feature > choices.start:
                checkpoint()
                wider, narrower = levels[depth : depth + 2]
                self._refine(batch, feature, wider, narrower, groups, scores, choice in choices)
                for lower in range(feature if narrower.sizes[1] else 0):
                    descend(choice + 2**lower, lower, depth + 1)

        descend(0, self._width, 0)


def _side(columns: Ints, outcomes: Ints, amounts: Array) -> Side:
    return Side(columns, columns[:-1].T.copy(), outcomes.astype(np.int32), amounts.astype(np.int64))
