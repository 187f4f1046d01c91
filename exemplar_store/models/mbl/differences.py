"""How far apart two values of one feature are, under each metric as TiMBL defines it."""

import sys
from math import isnan, log2, sqrt
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Floats, Ints

EPSILON = sys.float_info.epsilon

METRICS = (
    *("overlap", "binary", "numeric", "euclidean", "cosine", "dot"),
    *("mvdm", "jeffrey", "js", "levenshtein", "dice", "jaccard"),
)
OVERLAP, BINARY, NUMERIC, EUCLIDEAN, COSINE, DOT = range(6)
# These compare profiles, which is slow enough for the results to be worth keeping.
MVDM, JEFFREY, JS, LEVENSHTEIN, DICE, JACCARD = range(6, 12)

# In a profile for Dice, the keys of bigrams start here, after those of single characters.
BIGRAMS = 2**21
_DOT_CEILING = 2_147_483_647.0
_MEMO_CELLS = 2**17


class Profiles(NamedTuple):
    """What the metrics know of some values. Value i owns `keys[offsets[i]:offsets[i + 1]]`."""

    numbers: Floats
    """The number that a value is, or NaN. For a binary feature, the value's weight."""
    offsets: Ints
    keys: Ints
    """Characters in order, or ascending outcomes, n-grams or members."""
    shares: Floats
    """The probability of each outcome."""


class Metrics(NamedTuple):
    """The metric of each level, and the values to compare. An item's value is called a probe."""

    kinds: Ints
    stored: Profiles
    probes: Profiles
    ranges: Floats
    """By probe, since holding an exemplar out can narrow the range of a numeric feature."""
    origins: Ints
    """Where each probe's row begins in an imagined matrix of all probes by stored values."""
    power: float


class Memo(NamedTuple):
    """Some cells of that matrix. A cell has one place here, which it takes from any other."""

    cells: Ints
    differences: Floats
    edits: Ints
    """Three rows of the table of edit distances."""

    @classmethod
    def sized(cls, metrics: Metrics | None) -> "Memo":
        if metrics is None:
            return cls(np.zeros(0, np.int64), np.zeros(0), np.zeros((0, 0), np.int64))
        edits = np.empty((3, np.diff(metrics.stored.offsets).max() + 1), np.int64)
        return cls(np.full(_MEMO_CELLS, -1), np.empty(_MEMO_CELLS), edits)


def least_difference(metrics: Metrics | None, level: int) -> float:
    """No two different values of this feature are closer than this."""
    if metrics is None:
        return 1.0
    return 1.0 if metrics.kinds[level] == OVERLAP or metrics.kinds[level] == LEVENSHTEIN else 0.0


def difference(
    metrics: Metrics | None, memo: Memo, probes: Ints, item: Ints, level: int, value: int
) -> float:
    """δ between an item's value and a stored one.

    numeric: |x − y|/(max − min). euclidean: √|x² − y²|/(max − min), as TiMBL has it. binary: the
    sum of the two values' weights, since those two of the binary features differ.
    """
    if metrics is None:
        return 1.0 if value != item[level] else 0.0
    kind, probe = metrics.kinds[level], probes[level]
    if value == item[level]:
        return 0.0
    if kind >= MVDM:
        cell = metrics.origins[probe] + value
        place = cell & (_MEMO_CELLS - 1)
        if memo.cells[place] != cell:
            apart = between_profiles(kind, metrics.probes, probe, metrics.stored, value, memo.edits)
            memo.cells[place], memo.differences[place] = cell, _raised(apart, metrics.power)
        return float(memo.differences[place])
    if kind == OVERLAP:
        return 1.0
    x, y = metrics.probes.numbers[probe], metrics.stored.numbers[value]
    if kind == BINARY:
        return float(x + y)
    if kind >= COSINE:
        return 0.0
    apart = (abs(x - y) if kind == NUMERIC else sqrt(abs(x * x - y * y))) / metrics.ranges[probe]
    return 1.0 if isnan(apart) else _raised(apart, metrics.power)


def _raised(number: float, power: float) -> float:
    return number if power == 1 else float(number**power)


def between_vectors(
    metrics: Metrics, probes: Ints, row: Ints, weights: Floats, order: Ints
) -> float:
    """cosine: 1 − Σxyw/(√(Σxxw·Σyyw) + ε). dot: (K − Σxyw)/K, with K = 2³¹ − 1."""
    xy = xx = yy = 0.0
    for level in order:
        x, y = metrics.probes.numbers[probes[level]], metrics.stored.numbers[row[level]]
        xy += x * y * weights[level]
        xx += x * x * weights[level]
        yy += y * y * weights[level]
    if metrics.kinds[0] == DOT:
        return (_DOT_CEILING - xy) / _DOT_CEILING
    return 1 - xy / (sqrt(xx * yy) + EPSILON)


def between_profiles(
    kind: int, probes: Profiles, probe: int, stored: Profiles, value: int, edits: Ints
) -> float:
    start, end = probes.offsets[probe], probes.offsets[probe + 1]
    keys, shares = probes.keys[start:end], probes.shares[start:end]
    start, end = stored.offsets[value], stored.offsets[value + 1]
    others, other_shares = stored.keys[start:end], stored.shares[start:end]
    if kind == LEVENSHTEIN:
        return float(max(1, _edit_distance(keys, others, edits)))
    # A value that is unseen, too rare or empty has no profile.
    if not len(keys) or not len(others):
        return 1.0
    if kind >= DICE:
        return _between_sets(kind, keys, others)
    return _between_distributions(kind, keys, shares, others, other_shares)


def _between_distributions(
    kind: int, keys: Ints, shares: Floats, others: Ints, other_shares: Floats
) -> float:
    """mvdm: ½Σ|p − q|. jeffrey: ½Σ p·log₂(p/q) + q·log₂(q/p). js: the same against (p + q)/2.

    An outcome that only one of the values has adds its probability.
    """
    forth = back = 0.0
    here = there = 0
    while here < len(keys) or there < len(others):
        if there == len(others) or (here < len(keys) and keys[here] < others[there]):
            forth += shares[here]
            here += 1
        elif here == len(keys) or others[there] < keys[here]:
            if kind == MVDM:
                forth += other_shares[there]
            else:
                back += other_shares[there]
            there += 1
        else:
            p, q = shares[here], other_shares[there]
            if kind == MVDM:
                forth += abs(p - q)
            elif kind == JS:
                forth += p * log2(2 * p / (p + q)) if p else 0.0
                back += q * log2(2 * q / (p + q))
            elif p:
                forth += p * log2(p / q)
                back += q * log2(q / p)
            here, there = here + 1, there + 1
    return (forth + back) / 2


def _between_sets(kind: int, keys: Ints, others: Ints) -> float:
    """jaccard: 1 − |A ∩ B|/|A ∪ B|. dice: 1 − 2|A ∩ B|/(|A| + |B|), of the sets of bigrams.

    Dice compares single characters if either value has no bigram.
    """
    by_bigrams = kind == DICE and keys[-1] >= BIGRAMS and others[-1] >= BIGRAMS
    shared = sizes = here = there = 0
    while here < len(keys) or there < len(others):
        in_keys = there == len(others) or (here < len(keys) and keys[here] <= others[there])
        in_others = here == len(keys) or (there < len(others) and others[there] <= keys[here])
        key = keys[here] if in_keys else others[there]
        if kind == JACCARD or (key >= BIGRAMS) == by_bigrams:
            shared += int(in_keys and in_others)
            sizes += int(in_keys) + int(in_others)
        here, there = here + int(in_keys), there + int(in_others)
    return 1 - (2 * shared / sizes if kind == DICE else shared / (sizes - shared))


def _edit_distance(first: Ints, second: Ints, edits: Ints) -> int:
    """Levenshtein's distance, where a swap of neighbours costs 1 after the first character."""
    for j in range(len(second) + 1):
        edits[0, j] = j
    for i in range(1, len(first) + 1):
        row, above, two_above = edits[i % 3], edits[(i - 1) % 3], edits[(i + 1) % 3]
        row[0] = i
        for j in range(1, len(second) + 1):
            replacing = above[j - 1] + (first[i - 1] != second[j - 1])
            row[j] = min(replacing, above[j] + 1, row[j - 1] + 1)
            if i > 2 and j > 2:
                swapping = two_above[j - 2] + 1 + (first[i - 2] != second[j - 1])
                row[j] = min(row[j], swapping + (first[i - 1] != second[j - 2]))
    return int(edits[len(first) % 3, len(second)])


HELPERS = (
    least_difference,
    difference,
    _raised,
    between_vectors,
    _between_distributions,
    _between_sets,
    _edit_distance,
)
