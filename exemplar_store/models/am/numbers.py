"""Exact numbers of any size, with kernels that know only 64 bits."""

from decimal import MAX_PREC, Context, Decimal
from functools import cache
from math import gcd, prod

import numpy as np

from exemplar_store.core.arrays import Array, Ints

WORD = 62
"""The bits of an integer that leave room for a sum of two."""

_EXACT = Context(MAX_PREC)


class Pointers(Decimal):
    """A score under fractional weights. It is never rounded, nor written with an exponent."""

    @classmethod
    def of(cls, whole: int, places: int) -> "Pointers":
        return cls(Decimal(whole).scaleb(-places, _EXACT))

    def __str__(self) -> str:
        return f"{self.normalize(_EXACT):f}"

    def __add__(self, other: Decimal | int) -> "Pointers":
        return Pointers(_EXACT.add(self, other))

    __radd__ = __add__


def holding(bound: int) -> type:
    """The type of array for whole numbers up to a bound."""
    return np.int64 if bound.bit_length() <= WORD else object


def totals(groups: Ints, amounts: Array, size: int) -> Array:
    """Add up amounts by group, in their own type."""
    sums = np.zeros(size, amounts.dtype)
    np.add.at(sums, groups, amounts)
    return sums


@cache
def moduli_for(bits: int) -> tuple[int, ...]:
    """Odd, coprime numbers below 2**30, whose remainders tell apart all numbers of these bits."""
    moduli: list[int] = []
    candidate = 2**30 - 1
    while prod(moduli).bit_length() <= bits:
        moduli += [candidate] * (gcd(candidate, prod(moduli)) == 1)
        candidate -= 2
    return tuple(moduli)


def from_remainders(remainders: Ints, moduli: tuple[int, ...]) -> Array:
    """The numbers with these remainders, a row for each, by the Chinese remainder theorem."""
    if len(moduli) == 1:
        return remainders[:, 0] % moduli[0]
    whole = prod(moduli)
    basis = np.array([whole // m * pow(whole // m, -1, m) for m in moduli], object)
    numbers: Array = remainders.astype(object) @ basis % whole
    return numbers
