"""The kernel that scores one choice of features for a whole batch of items.

Whatever serves as an index is unsigned, which spares numba its check for negative ones.
"""

from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Ints
from exemplar_store.models.kernels import kernel


class Side(NamedTuple):
    """The exemplars, or the items. Values that both have are numbered from 1."""

    columns: Ints
    """What matches nothing is 0 in a row, and past the radix in an item."""
    codes: Ints
    """The same, by row."""
    outcomes: Ints
    amounts: Ints
    """For an item, how much of its own entry is held out."""


class Batch(NamedTuple):
    rows: Side
    items: Side
    best_masks: Ints
    """Where an item matches itself."""
    given_masks: Ints
    """The subcontext that each item leaves out, or -1."""
    removed: Ints
    """How much each item leaves out, which is the same in all its supracontexts."""
    radix: np.uint32
    """More than any value that matches."""
    moduli: Ints
    quadratic: bool


class Partition(NamedTuple):
    """Rows and items in groups, of those that agree on the chosen features."""

    rows: Ints
    row_groups: Ints
    items: Ints
    item_groups: Ints
    lengths: Ints
    """How many rows and items are listed. A group with only one or the other is dropped."""


class Groups(NamedTuple):
    """They are numbered from 1."""

    slots: Ints
    """By wider group and value, the narrower group. All 0 between calls."""
    keys: Ints
    sizes: Ints
    outcomes: Ints
    """That of any one row."""
    heads: Ints
    """Two chains of rows for each group: those with that outcome, and the others."""
    links: Ints


class Totals(NamedTuple):
    sums: Ints
    """By item, cell and modulus."""
    outcomes: Ints
    """The outcome in each cell, or -1. If this has no columns, each outcome has its own cell."""


def _cell(totals: Totals, item: int, outcome: int) -> int:
    """An item whose cells are all taken gets wrong sums, and has to be scored again."""
    cell, cells = outcome, totals.outcomes.shape[1]
    for step in range(cells):
        cell = (outcome + step) & (cells - 1)
        if totals.outcomes[item, cell] < 0:
            totals.outcomes[item, cell] = outcome
        if totals.outcomes[item, cell] == outcome:
            break
    return cell


def _credit(batch: Batch, totals: Totals, item: int, outcome: int, amount: int, size: int) -> None:
    sums, cell = totals.sums, _cell(totals, item, outcome)
    each = size if batch.quadratic else 1
    # A single modulus is one that no score reaches.
    if len(batch.moduli) == 1:
        sums[item, cell, 0] += amount * each
        return
    for place in range(len(batch.moduli)):
        modulus = batch.moduli[place]
        sums[item, cell, place] += amount % modulus * (each % modulus) % modulus


def _walk(batch: Batch, groups: Groups, group: int, item: int, size: int, totals: Totals) -> None:
    """Score a group of several outcomes, if what the item leaves of it is homogeneous.

    Taking its two chains in turn, the second row nearly always shows that it is not.
    """
    rows, items = batch.rows, batch.items
    for crediting in range(2):
        row, waiting = groups.heads[2 * group], groups.heads[2 * group + 1]
        owed, seen_mask, seen_outcome = items.amounts[item], -1, -1
        masks_differ = outcomes_differ = False
        while row >= 0:
            mask, outcome, amount = 0, rows.outcomes[row], rows.amounts[row]
            for feature in range(rows.codes.shape[1]):
                mask |= int(rows.codes[row, feature] == items.codes[item, feature]) << feature
            if mask == batch.best_masks[item] and outcome == items.outcomes[item]:
                amount, owed = max(amount - owed, 0), max(owed - amount, 0)
            if amount and mask != batch.given_masks[item]:
                masks_differ |= seen_mask >= 0 and mask != seen_mask
                outcomes_differ |= seen_mask >= 0 and outcome != seen_outcome
                if masks_differ and outcomes_differ:
                    return
                seen_mask, seen_outcome = mask, outcome
                if crediting:
                    _credit(batch, totals, item, outcome, amount, size)
            following = groups.links[row]
            row, waiting = (waiting, following) if waiting >= 0 else (following, waiting)


@kernel(_cell, _credit, _walk)
def refine_supracontexts(
    batch: Batch,
    feature: int,
    wider: Partition,
    narrower: Partition,
    groups: Groups,
    totals: Totals,
    scoring: bool,
) -> None:
    """Split each group by one more feature, and score the supracontexts that this makes.

    An item's supracontext is the rows of its group. If it is homogeneous and holds k tokens, each
    of them gets k pointers, or 1 under linear counting (Skousen 1989).
    """
    slots, heads, outcomes = groups.slots, groups.heads, batch.rows.outcomes
    item_values, row_values = batch.items.columns[feature], batch.rows.columns[feature]
    made = items = rows = kept = 0
    for place in range(wider.lengths[1]):
        item = wider.items[place]
        key = wider.item_groups[place] * batch.radix + item_values[item]
        if item_values[item] < batch.radix:
            if not slots[key]:
                made += 1
                slots[key], groups.keys[made], groups.sizes[made] = made, key, 0
                heads[2 * made] = heads[2 * made + 1] = -1
            narrower.items[items], narrower.item_groups[items] = item, slots[key]
            items += 1
    # These two loops take most of the time, so they have no branches.
    for place in range(wider.lengths[0]):
        row = wider.rows[place]
        group = slots[wider.row_groups[place] * batch.radix + row_values[row]]
        narrower.rows[rows], narrower.row_groups[rows] = row, group
        groups.outcomes[group] = outcomes[row]
        rows += int(group > 0)
    for place in range(rows):
        row, group = narrower.rows[place], narrower.row_groups[place]
        chain = 2 * group + int(outcomes[row] != groups.outcomes[group])
        groups.sizes[group] += batch.rows.amounts[row]
        groups.links[row], heads[chain] = heads[chain], row
    for group in range(1, made + 1):
        slots[groups.keys[group]] = 0
    for place in range(items):
        item, group = narrower.items[place], narrower.item_groups[place]
        size = groups.sizes[group] - batch.removed[item]
        if size > 0:
            narrower.items[kept], narrower.item_groups[kept] = item, group
            kept += 1
            if scoring and heads[2 * group + 1] < 0:
                _credit(batch, totals, item, groups.outcomes[group], size, size)
            elif scoring:
                _walk(batch, groups, group, item, size, totals)
    narrower.lengths[0], narrower.lengths[1] = rows, kept
