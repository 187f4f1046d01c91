"""AML's pointers, by sums over the lattice of all 2ⁿ supracontexts."""

from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Array, Ints
from exemplar_store.core.evidence import Table
from exemplar_store.models.kernels import kernel

# A score passes 64 bits, so it is kept as three digits in this base.
_BITS = 31
_DIGIT = 2**_BITS - 1


class Columns(NamedTuple):
    """A table with no repeated row, by feature so that comparisons vectorise."""

    codes: Ints
    outcomes: Ints
    frequency: Ints

    @classmethod
    def of(cls, table: Table) -> "Columns":
        table = table.merged()
        return cls(np.ascontiguousarray(table.codes.T), table.outcomes, table.frequency)


class Query(NamedTuple):
    codes: Ints
    wildcards: Ints
    granted: Ints
    """For each item, the mask of features that match whatever an exemplar has."""
    active: Ints
    """For each item, the mask of features that are compared at all."""
    own_masks: Ints
    own_outcomes: Ints
    own_frequency: Ints
    outcome_places: Ints
    quadratic: bool
    without_given: bool


class Lattice(NamedTuple):
    """One item's working state, by mask. Afterwards it holds the last item's pointers."""

    masks: Ints
    """Each row's subcontext."""
    sizes: Ints
    outcome_bits: Ints
    subcontexts: Ints
    pointers: Ints
    """What each exemplar of a subcontext gets."""
    digits: Ints

    @classmethod
    def sized(cls, rows: int, width: int, outcomes: int) -> "Lattice":
        by_mask = [np.empty(2**width, np.int64) for _ in range(4)]
        return cls(np.empty(rows, np.int32), *by_mask, np.zeros((outcomes, 3), np.int64))  # type: ignore[call-arg]


def whole_numbers(digits: Ints) -> Array:
    """Join the digits of scores, as Python integers if any needs them."""
    low: Array = digits[:, 0] + (digits[:, 1] << _BITS)
    if not digits[:, 2].any():
        return low
    joined: Array = low.astype(object) + (digits[:, 2].astype(object) << 2 * _BITS)
    return joined


def _match(rows: Columns, query: Query, index: int, masks: Ints) -> None:
    for row in range(len(masks)):
        masks[row] = query.granted[index]
    for feature in range(len(rows.codes)):
        codes, bit = rows.codes[feature], np.int32(query.active[index] & (1 << feature))
        value, wildcard = query.codes[index, feature], query.wildcards[feature]
        for row in range(len(masks)):
            masks[row] |= bit if (codes[row] == value) | (codes[row] == wildcard) else np.int32(0)


def _spread(lattice: Lattice, quadratic: bool) -> None:
    """Turn the totals of the subcontexts into the pointers of their exemplars."""
    sizes, outcome_bits = lattice.sizes, lattice.outcome_bits
    subcontexts, pointers = lattice.subcontexts, lattice.pointers
    for mask in range(len(sizes)):
        subcontexts[mask] = sizes[mask] > 0
    # A supracontext holds every subcontext that matches on at least its features.
    bit = 1
    while bit < len(sizes):
        for start in range(0, len(sizes), 2 * bit):
            for mask in range(start, start + bit):
                sizes[mask] += sizes[mask + bit]
                outcome_bits[mask] |= outcome_bits[mask + bit]
                subcontexts[mask] += subcontexts[mask + bit]
        bit *= 2
    for mask in range(len(sizes)):
        one_outcome = (outcome_bits[mask] >> _BITS) & outcome_bits[mask] == 0
        homogeneous = subcontexts[mask] == 1 or (one_outcome and subcontexts[mask] > 0)
        pointers[mask] = (sizes[mask] if quadratic else 1) * homogeneous
    bit = 1
    while bit < len(sizes):
        for start in range(0, len(sizes), 2 * bit):
            for mask in range(start, start + bit):
                pointers[mask + bit] += pointers[mask]
        bit *= 2


def _add_product(digits: Ints, pointers: int, frequency: int) -> None:
    low, high = frequency & _DIGIT, frequency >> _BITS
    digits[0] += (pointers & _DIGIT) * low
    digits[1] += (pointers >> _BITS) * low + (pointers & _DIGIT) * high + (digits[0] >> _BITS)
    digits[2] += (pointers >> _BITS) * high + (digits[1] >> _BITS)
    digits[0] &= _DIGIT
    digits[1] &= _DIGIT


def _present(rows: Columns, row: int, mask: int, query: Query, index: int, owed: int) -> int:
    """How many of a row's exemplars take part, with `owed` of the item's own yet to be removed."""
    frequency: int = rows.frequency[row]
    if query.without_given and mask == query.active[index]:
        return 0
    own = query.outcome_places[rows.outcomes[row]] == query.own_outcomes[index]
    return max(frequency - owed, 0) if own and mask == query.own_masks[index] else frequency


@kernel(_match, _spread, _add_product, _present)
def count_pointers(
    rows: Columns, query: Query, lattice: Lattice, offsets: Ints, outcomes: Ints, scores: Ints
) -> None:
    """Give each exemplar of a homogeneous supracontext its pointers (Skousen 1989).

    A supracontext is homogeneous if it holds one subcontext, or one outcome. To see the latter,
    OR each outcome's bits beside their complement: the halves overlap once two outcomes differ.
    """
    masks, sizes, outcome_bits = lattice.masks, lattice.sizes, lattice.outcome_bits
    for index in range(len(query.codes)):
        _match(rows, query, index, masks)
        for mask in range(len(sizes)):
            sizes[mask] = outcome_bits[mask] = 0
        # Only the best possible match can be the item's own entry or its given context.
        best = query.own_masks[index]
        owed = query.own_frequency[index]
        for row in range(len(masks)):
            mask, frequency = masks[row], rows.frequency[row]
            if mask == best:
                frequency = _present(rows, row, mask, query, index, owed)
                owed -= min(owed, rows.frequency[row] - frequency)
                if not frequency:
                    continue
            outcome = np.int64(rows.outcomes[row])
            sizes[mask] += frequency
            outcome_bits[mask] |= (outcome << _BITS) | (outcome ^ _DIGIT)
        _spread(lattice, query.quadratic)

        owed = query.own_frequency[index]
        for row in range(len(masks)):
            mask = masks[row]
            if lattice.pointers[mask]:
                frequency = _present(rows, row, mask, query, index, owed)
                owed -= min(owed, rows.frequency[row] - frequency)
                place = query.outcome_places[rows.outcomes[row]]
                _add_product(lattice.digits[place], lattice.pointers[mask], frequency)

        start = end = offsets[index]
        # An empty analogical set lists every outcome, with no pointers.
        for all_outcomes in range(2):
            for place in range(len(lattice.digits) if end == start else 0):
                digits = lattice.digits[place]
                if all_outcomes or digits[0] | digits[1] | digits[2]:
                    outcomes[end] = place
                    for digit in range(3):
                        scores[end, digit], digits[digit] = digits[digit], 0
                    end += 1
        offsets[index + 1] = end
