"""Scores for many items with few features: each choice of features serves all items at once."""

from collections import defaultdict
from collections.abc import Callable
from threading import get_ident

import numpy as np

from exemplar_store.core.arrays import Array, Ints, Ragged, blocks, group_rows, offsets_of
from exemplar_store.models.am.numbers import WORD, from_remainders, moduli_for, totals
from exemplar_store.models.am.refining import Batch, Groups, Partition, Side, Totals
from exemplar_store.models.am.subcontexts import Comparison, Rows, packed
from exemplar_store.models.kernels import checkpoint, in_chunks
from exemplar_store.models.scores import Scores

Refine = Callable[[Batch, int, Partition, Partition, Groups, Totals, bool], None]

_CELLS_AT_ONCE = 8_000_000
_FIRST_CELLS = 128
# A block with more values than this in a feature is kept short, so they all fit 16 bits.
_MANY_VALUES = 2_500
_UNMATCHED = 2**16 - 1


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
        outcomes, parts, done = int(places.max()) + 1, [], []
        left, cells = np.arange(len(items)), _FIRST_CELLS
        values = max(len(np.unique(column)) for column in items.T)
        # Of very many outcomes, an item scores few. Those that need more cells go round again.
        while len(left):
            room = min(cells, outcomes) * len(self._moduli)
            for block in blocks(len(left), _CELLS_AT_ONCE // max(room, min(values, _MANY_VALUES))):
                chosen = left[block]
                batch = self._batch(
                    items[chosen], places[own_outcomes[chosen]], own[chosen], places
                )
                scores, fitted = self._scores(batch, outcomes, cells)
                parts.append(scores.take(fitted))
                done.append(chosen[fitted])
            left, cells = np.setdiff1d(left, np.concatenate(done)), 4 * cells
        return Scores.stack(parts).take(np.argsort(np.concatenate(done)))

    def _batch(self, items: Ints, own_outcomes: Ints, own: Array, places: Ints) -> Batch:
        rows, comparison = self._rows, self._comparison
        comparable = comparison.comparable(items).T
        # One more column, the same for all, makes the supracontext with no features.
        ours = np.ones((self._width + 1, len(items)), np.uint16)
        theirs = np.ones((self._width + 1, len(rows)), np.uint16)
        for feature, (sought, held) in enumerate(zip(items.T, rows.columns, strict=True)):
            numbers = np.zeros(held.max(initial=0) + 1, np.uint16)
            known = comparable[feature] & (sought < len(numbers))
            values = np.unique(sought[known])
            numbers[values] = 1 + np.arange(len(values))
            ours[feature] = np.where(known, numbers.take(sought, mode="clip"), _UNMATCHED)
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
            np.uint32(ours.max(where=ours != _UNMATCHED, initial=0) + 1),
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

    def _scores(self, batch: Batch, outcomes: int, cells: int) -> tuple[Scores, Ints]:
        """The scores, and the items for which so many cells were enough."""
        # One for each thread, since clearing fresh memory for every chunk would take longer.
        walkers: defaultdict[int, _Walker] = defaultdict(
            lambda: _Walker(self._refine, batch, outcomes, cells)
        )
        choices = range(2**self._width)
        steps = cost(len(batch.rows.outcomes), len(batch.items.outcomes), 0)
        in_chunks(lambda chunk: walkers[get_ident()].visit(choices[chunk]), len(choices), steps)
        found = zip(*(walker.scored() for walker in walkers.values()), strict=True)
        items, scored, sums, crowded = map(np.concatenate, found)
        first, groups = group_rows([items, scored], len(items))
        remainders = np.zeros((len(first), len(self._moduli)), np.int64)
        np.add.at(remainders, groups, sums)
        each = np.arange(len(batch.items.outcomes))
        scoring = Ragged(offsets_of(np.bincount(items[first], minlength=len(each))), scored[first])
        return Scores(scoring, from_remainders(remainders, self._moduli)), np.delete(each, crowded)


class _Walker:
    """Goes through choices of features, each a number with a bit for each, and adds up scores."""

    def __init__(self, refine: Refine, batch: Batch, outcomes: int, cells: int) -> None:
        self._refine, self._batch = refine, batch
        (rows, self._width), items = batch.rows.codes.shape, len(batch.items.codes)
        self._totals = Totals(
            np.zeros((items, min(cells, outcomes), len(batch.moduli)), np.int64),
            np.full((items, cells if cells < outcomes else 0), -1, np.int32),
        )
        self._groups = Groups(
            slots=np.zeros((items + 1) * batch.radix, np.uint32),
            keys=np.empty(items + 1, np.uint32),
            sizes=np.empty(items + 1, np.int64),
            outcomes=np.empty(items + 1, np.int32),
            heads=np.empty(2 * items + 2, np.int32),
            links=np.empty(rows, np.int32),
        )
        self._levels = [_undivided(rows, items) for _ in range(self._width + 2)]

    def visit(self, choices: range) -> None:
        self._descend(choices, 0, self._width, 0)

    def scored(self) -> tuple[Ints, Ints, Ints, Ints]:
        """The item, outcome and remainders of each cell in use, and the items with no free cell."""
        sums, outcomes = self._totals
        items, cells = np.nonzero(sums.any(axis=2))
        if not outcomes.size:
            return items, cells, sums[items, cells], items[:0]
        crowded = np.flatnonzero(outcomes.min(axis=1) >= 0)
        return items, outcomes[items, cells], sums[items, cells], crowded

    def _descend(self, choices: range, choice: int, feature: int, depth: int) -> None:
        # Adding lower features to a choice makes the numbers up to `choice + 2**feature`.
        if choice < choices.stop and choice + 2**feature > choices.start:
            checkpoint()
            wider, narrower = self._levels[depth : depth + 2]
            wanted = choice in choices
            self._refine(self._batch, feature, wider, narrower, self._groups, self._totals, wanted)
            for lower in range(feature if narrower.lengths[1] else 0):
                self._descend(choices, choice + 2**lower, lower, depth + 1)


def _undivided(rows: int, items: int) -> Partition:
    return Partition(
        np.arange(rows, dtype=np.uint32),
        np.zeros(rows, np.uint32),
        np.arange(items, dtype=np.uint32),
        np.zeros(items, np.uint32),
        np.array([rows, items]),
    )


def _side(columns: Ints, outcomes: Ints, amounts: Array) -> Side:
    return Side(columns, columns[:-1].T.copy(), outcomes.astype(np.int32), amounts.astype(np.int64))
