"""From rows and items to exact pointers, by whichever method costs least."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from exemplar_store.core.arrays import Array, Ints, Ragged, offsets_of
from exemplar_store.core.errors import LimitError
from exemplar_store.models.am import lattice, sweep
from exemplar_store.models.am.numbers import holding, totals
from exemplar_store.models.am.refining import refine_supracontexts
from exemplar_store.models.am.subcontexts import Comparison, Rows, Subcontexts
from exemplar_store.models.kernels import Kernel, checkpoint, in_chunks
from exemplar_store.models.scores import Scores

WORK_LIMIT = 2_000
"""In millions of steps, for one item."""

# Up to here the lattice takes no longer than setting up the counter does.
_NARROW = 13
# A guess, high enough that each wide item is a chunk of its own, and a refusal waits for no other.
_WIDE_STEPS = 50_000_000
# About so many compiled steps take as long as one interpreted step.
_COMPILED_SPEED = 400


class Own(NamedTuple):
    """For each item, the outcome and the amount of the exemplars that it holds out."""

    outcomes: Ints
    amounts: Array


class Counting(NamedTuple):
    comparison: Comparison
    quadratic: bool
    places: Ints
    """Each outcome's place in class order, by value id."""
    work_limit: int

    def scores(self, rows: Rows, items: Ints, own: Own) -> Scores:
        """Each item's scores, without those of 0."""
        if refine := self.sweeping(rows, items, len(items)):
            swept = sweep.Sweep(refine, rows, self.comparison, self.quadratic)
            return swept.scores(items, *own, self.places)
        outcomes, amounts = own.outcomes.tolist(), own.amounts.tolist()
        return self.one_by_one(rows, items, lambda item: (rows, outcomes[item], amounts[item]))

    def sweeping(self, rows: Rows, items: Ints, size: int) -> sweep.Refine | None:
        """The kernel for a sweep, if that is the best way to score so many items."""
        width, singly = len(rows.columns), size * _cost(rows)
        # Past the lattice's width an item may be refused, whatever batch it comes in.
        cheaper = width <= lattice.MOST_FEATURES and sweep.cost(len(rows), size, width) < singly
        if size > 1 and cheaper and sweep.serves(rows, items, self.comparison):
            return _repaying(refine_supracontexts, singly)
        return None

    def one_by_one(
        self, rows: Rows, items: Ints, memory_of: Callable[[int], tuple[Rows, int, int]]
    ) -> Scores:
        """Score each item against the rows that it has, less an outcome's amount held out."""

        def score(item: int) -> Array:
            checkpoint()
            remembered, outcome, amount = memory_of(item)
            subcontexts = self.comparison.subcontexts(remembered, items[item], outcome, amount)
            pointers = self.pointers(subcontexts, len(items))
            scoring = np.flatnonzero((pointers > 0)[subcontexts.homes])
            pointers = pointers.astype(holding(int(pointers.max(initial=1)) * rows.total))
            earned = pointers[subcontexts.homes[scoring]] * subcontexts.amounts[scoring]
            places = self.places[rows.outcomes[subcontexts.rows[scoring]]]
            return totals(places, earned, places.max(initial=0) + 1)

        def score_all(chunk: slice) -> Scores:
            return _sparse([score(item) for item in range(len(items))[chunk]])

        return Scores.stack(in_chunks(score_all, len(items), _cost(rows)))

    def pointers(self, subcontexts: Subcontexts, batch: int = 1) -> Array:
        """What each unit of each subcontext's size gets. The batch's size only affects speed."""
        if not len(subcontexts.sizes):
            return subcontexts.sizes
        width = int(subcontexts.varying.sum())
        found = self._counted(subcontexts, width, batch) if width > _NARROW else None
        if found is None:
            found = lattice.pointers(subcontexts, self.quadratic)
        # A feature that every subcontext matches doubles the supracontexts and changes none.
        doublings = int(subcontexts.matches.all(axis=1).sum())
        doubled: Array = found.astype(holding(int(found.max()) << doublings)) << doublings
        return doubled

    def _counted(self, subcontexts: Subcontexts, width: int, batch: int) -> Array | None:
        """The counter's pointers, or None if the lattice will be quicker."""
        from exemplar_store.models.am import counter
        from exemplar_store.models.am.diagram import count_supracontexts

        steps = lattice.cost(min(width, lattice.MOST_FEATURES))
        if width <= lattice.MOST_FEATURES:
            compiled = _repaying(count_supracontexts, batch * steps)
            return counter.pointers(subcontexts, self.quadratic, steps) if compiled else None
        found = counter.pointers(subcontexts, self.quadratic, self.work_limit * 10**6)
        if found is None:
            raise LimitError(
                f"Exact scores for an item with {len(subcontexts.sizes):,} subcontexts over "
                f"{width} features are past AML's work limit of {self.work_limit:,} million "
                f"steps. Raise it with aml:work_limit={10 * self.work_limit}, or choose fewer "
                f"features with aml:features=a+b; up to {lattice.MOST_FEATURES} are never refused."
            )
        return found


def _cost(rows: Rows) -> int:
    """The steps for one item on its own."""
    width = len(rows.columns)
    if width > lattice.MOST_FEATURES:
        return _WIDE_STEPS
    return 150_000 + len(rows) * (width + 20) + lattice.cost(min(width, _NARROW + 2))


def _repaying(kernel: Kernel[..., Any], steps: int) -> Callable[..., Any] | None:
    """The compiled kernel, once doing without it has cost as much as loading it does."""
    function = kernel.for_job(steps / _COMPILED_SPEED)
    return None if function is kernel.plain else function


def _sparse(by_place: Sequence[Array]) -> Scores:
    nothing = np.zeros(0, np.int64)
    places = [np.flatnonzero(scores) for scores in by_place]
    offsets = offsets_of(np.array(list(map(len, places)), np.int64))
    values = [scores[own] for scores, own in zip(by_place, places, strict=True)]
    return Scores(
        Ragged(offsets, np.concatenate([nothing, *places])), np.concatenate([nothing, *values])
    )
