"""The kernel that scores one choice of features for a whole batch of items."""

from typing import NamedTuple

from exemplar_store.core.arrays import Ints
from exemplar_store.models.kernels import kernel

# The columns of `Groups.facts`. A group's outcome is -1 once it has two.
FACTS = 5
_KEY, _SIZE, _OUTCOME, _FIRST, _LAST = range(FACTS)


class Side(NamedTuple):
    """The exemplars, or the items. Values that both have are numbered from 1."""

    columns: Ints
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
    radix: int
    moduli: Ints
    quadratic: bool


class Partition(NamedTuple):
    """Rows and items, each beside its group: those who agree on the chosen features."""

    rows: Ints
    items: Ints
    sizes: Ints
    """How many rows and items are listed. A group with only one or the other is dropped."""


class Groups(NamedTuple):
    slots: Ints
    """By wider group and value, the narrower group. All -1 between calls."""
    facts: Ints
    links: Ints
    """Each row's successor in its group."""


def _enlist(groups: Groups, group: int, row: int, rows: Side) -> None:
    """Link a row in. One that differs from the first in outcome goes right after it."""
    facts, links = groups.facts, groups.links
    first = facts[group, _FIRST]
    facts[group, _SIZE] += rows.amounts[row]
    if first < 0:
        facts[group, _OUTCOME] = rows.outcomes[row]
        facts[group, _FIRST] = facts[group, _LAST] = row
        links[row] = -1
        return
    before = facts[group, _LAST]
    if rows.outcomes[row] != rows.outcomes[first]:
        facts[group, _OUTCOME], before = -1, first
    if before == facts[group, _LAST]:
        facts[group, _LAST] = row
    links[row], links[before] = links[before], row


def _credit(batch: Batch, scores: Ints, item: int, outcome: int, amount: int, size: int) -> None:
    for place in range(len(batch.moduli)):
        modulus = batch.moduli[place]
        each = size % modulus if batch.quadratic else 1
        scores[item, outcome, place] += amount % modulus * each % modulus


def _walk(batch: Batch, links: Ints, first: int, item: int, size: int, scores: Ints) -> None:
    """Score a group of several outcomes, if what the item leaves of it is homogeneous."""
    rows, items = batch.rows, batch.items
    for crediting in range(2):
        row, owed, seen_mask, seen_outcome = first, items.amounts[item], -1, -1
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
                    _credit(batch, scores, item, outcome, amount, size)
            row = links[row]


@kernel(_enlist, _credit, _walk)
def refine_supracontexts(
    batch: Batch,
    feature: int,
    wider: Partition,
    narrower: Partition,
    groups: Groups,
    scores: Ints,
    scoring: bool,
) -> None:
    """Split each group by one more feature, and score the supracontexts that this makes.

    An item's supracontext is the rows of its group. If it is homogeneous and holds k tokens, each
    of them gets k pointers, or 1 under linear counting (Skousen 1989).
    """
    slots, facts, radix = groups.slots, groups.facts, batch.radix
    item_values, row_values = batch.items.columns[feature], batch.rows.columns[feature]
    made = items = rows = 0
    for place in range(wider.sizes[1]):
        item = wider.items[place, 0]
        key = wider.items[place, 1] * radix + item_values[item]
        if item_values[item] > 0:
            if slots[key] < 0:
                slots[key], facts[made, _KEY] = made, key
                facts[made, _SIZE], facts[made, _FIRST] = 0, -1
                made += 1
            narrower.items[items, 0], narrower.items[items, 1] = item, slots[key]
            items += 1
    for place in range(wider.sizes[0]):
        row = wider.rows[place, 0]
        group = slots[wider.rows[place, 1] * radix + row_values[row]]
        narrower.rows[rows, 0], narrower.rows[rows, 1] = row, group
        rows += int(group >= 0)
    for place in range(rows):
        _enlist(groups, narrower.rows[place, 1], narrower.rows[place, 0], batch.rows)
    for group in range(made):
        slots[facts[group, _KEY]] = -1
    kept = 0
    for place in range(items):
        item, group = narrower.items[place, 0], narrower.items[place, 1]
        size = facts[group, _SIZE] - batch.removed[item]
        if size > 0:
            narrower.items[kept, 0], narrower.items[kept, 1] = item, group
            kept += 1
            if scoring and facts[group, _OUTCOME] >= 0:
                _credit(batch, scores, item, facts[group, _OUTCOME], size, size)
            elif scoring:
                _walk(batch, groups.links, facts[group, _FIRST], item, size, scores)
    narrower.sizes[0], narrower.sizes[1] = rows if kept else 0, kept
