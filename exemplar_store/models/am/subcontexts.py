"""How an item divides the exemplars: by the features on which they match it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Array, Bools, Ints, group_rows
from exemplar_store.core.evidence import Table
from exemplar_store.models.am.numbers import WORD, totals


@dataclass(frozen=True)
class Rows:
    """Exemplars, by feature so that comparisons vectorise. A row may be repeated."""

    columns: Ints
    outcomes: Ints
    amounts: Array
    """Whole numbers: the tokens, or their weights on a common scale."""

    @classmethod
    def of(cls, table: Table) -> "Rows":
        return cls(np.ascontiguousarray(table.codes.T), table.outcomes, table.frequency)

    def __len__(self) -> int:
        return len(self.outcomes)

    @cached_property
    def total(self) -> int:
        return int(self.amounts.sum())


class Subcontexts(NamedTuple):
    """Those of one item, in an order that depends only on where they match it."""

    matches: Bools
    """By feature, then subcontext."""
    sizes: Array
    kinds: Ints
    """The outcome if there is only one, and else a number that no other subcontext has.

    So a supracontext is homogeneous just if its subcontexts are of one kind.
    """
    rows: Ints
    """The rows that take part."""
    homes: Ints
    """The subcontext of each of those."""
    amounts: Array

    @property
    def varying(self) -> Bools:
        """The features that tell some subcontexts apart."""
        varying: Bools = (self.matches != self.matches[:, :1]).sum(axis=1) > 0
        return varying


class Comparison(NamedTuple):
    """The rules for missing values and for the given context."""

    nulls: str
    without_given: bool
    missing: Ints

    def comparable(self, items: Ints) -> Bools:
        """The features on which something can match an item."""
        comparable: Bools = (items != self.missing) | (self.nulls in ("value", "match"))
        return comparable

    def active(self, items: Ints) -> Bools:
        """The features on which the given context matches an item."""
        active: Bools = (items != self.missing) | (self.nulls != "exclude")
        return active

    def matches(self, columns: Ints, item: Ints) -> Bools:
        matches: Bools = columns == item[:, None]
        if self.nulls == "match":
            matches |= columns == self.missing[:, None]
        if self.nulls != "value":
            matches[item == self.missing] = self.nulls == "match"
        return matches

    def subcontexts(self, rows: Rows, item: Ints, own_outcome: int, own: int) -> Subcontexts:
        """Divide the rows, less an amount of the item's own exemplars."""
        matches, amounts = self.matches(rows.columns, item), rows.amounts.copy()
        if self.without_given:
            amounts[matches[self.active(item)].all(axis=0)] = 0
        taking_part = amounts > 0
        if own:
            # Rows that the model cannot tell from the item's own stay or go together.
            twins = matches[self.comparable(item)].all(axis=0) & (rows.outcomes == own_outcome)
            left = amounts[twins].sum() - own
            amounts[twins], taking_part[twins] = 0, left > 0
            amounts[twins.argmax()] = left
        present = np.flatnonzero(taking_part)
        sample, homes = _distinct(packed(matches).take(present, axis=1))
        outcomes, amounts = rows.outcomes[present], amounts[present]
        kinds = outcomes[sample]
        mixed = homes[kinds[homes] != outcomes]
        kinds[mixed] = -1 - mixed
        sizes = totals(homes, amounts, len(sample))
        return Subcontexts(matches[:, present[sample]], sizes, kinds, present, homes, amounts)


def packed(flags: Bools) -> Ints:
    """Turn each column of flags into the bits of one word or more."""
    width = min(len(flags), WORD)
    bits = (1 << np.arange(width)).astype(np.min_scalar_type(2**width - 1))[:, None]
    parts = (flags[start : start + WORD] for start in range(0, len(flags) or 1, WORD))
    words = [np.bitwise_or.reduce(part * bits[: len(part)]) for part in parts]
    return np.array(words, np.int64)


def _distinct(masks: Ints) -> tuple[Ints, Ints]:
    """One holder of each distinct mask, in sorted order, and the place of each mask in it."""
    size = masks.shape[1]
    bound = int(masks.max(initial=0)) + 1
    if len(masks) > 1 or bound > 4 * size:
        return group_rows(masks, size)
    # Few enough to list, which is quicker than sorting.
    holders = np.full(bound, -1)
    holders[masks[0]] = np.arange(size)
    return holders[holders >= 0], (np.cumsum(holders >= 0) - 1)[masks[0]]
