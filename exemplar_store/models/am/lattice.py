"""Pointers by sums over all 2ⁿ supracontexts, for an item with few features."""

import numpy as np

from exemplar_store.core.arrays import Array
from exemplar_store.models.am.numbers import holding
from exemplar_store.models.am.subcontexts import Subcontexts, packed

MOST_FEATURES = 22
_HALF = 31


def cost(width: int) -> int:
    """In steps, which take about a nanosecond each."""
    return 4 * width << width


def pointers(subcontexts: Subcontexts, quadratic: bool) -> Array:
    """What each token of each subcontext gets (Skousen 1989), over the features that vary.

    That is the sum, over the homogeneous supracontexts that hold it, of their sizes or else of 1.
    """
    matches = subcontexts.matches[subcontexts.varying]
    masks, width = packed(matches)[0], len(matches)
    # A kind's bits beside their complement: ORed, the halves overlap once two kinds differ.
    kinds = subcontexts.kinds.astype(np.int64) % 2**_HALF
    marks = np.zeros(2**width, np.int64)
    marks[masks] = kinds << _HALF | kinds ^ (2**_HALF - 1)
    _gather(marks, np.bitwise_or, from_supersets=True)
    given = (marks >> _HALF & marks == 0).astype(np.int64)
    if quadratic:
        sizes = np.zeros(2**width, holding(int(subcontexts.sizes.sum()) << width))
        sizes[masks] = subcontexts.sizes
        _gather(sizes, np.add, from_supersets=True)
        given = given * sizes
    _gather(given, np.add, from_supersets=False)
    received: Array = given[masks]
    return received


def _gather(by_mask: Array, combine: np.ufunc, from_supersets: bool) -> None:
    """Combine into each mask all its supersets, or all its subsets, one feature at a time."""
    for feature in range(len(by_mask).bit_length() - 1):
        without, with_it = by_mask.reshape(-1, 2, 2**feature).swapaxes(0, 1)
        source, target = (with_it, without) if from_supersets else (without, with_it)
        # NumPy is slow where the inner loop is short.
        combine(target, source, out=target, order="F" if feature < 3 else "C")
