"""The one search: depth first through the trie, pruned at the k-th distance."""

import sys
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Floats, Ints
from exemplar_store.models.mbl import differences
from exemplar_store.models.mbl.differences import (
    COSINE,
    DOT,
    EPSILON,
    Memo,
    Metrics,
    between_vectors,
    difference,
    least_difference,
)
from exemplar_store.models.mbl.trie import ANY, Rows, Trie

# The distance of an exact match: in the same ring as 0, yet told apart from a mismatch of weight 0.
EXACT = -1e-300
# The distance of a row that is out of the question, and a limit that admits all others.
_BARRED, _UNLIMITED = sys.float_info.max / 2, sys.float_info.max / 4
# The trie adds weights in its own order, so its partial sums may be a few bits too high.
_SLACK = 1 + 1e-9


class Queries(NamedTuple):
    """Items, with the features in the trie's order. A field of one row serves them all."""

    codes: Ints
    probes: Ints
    weights: Floats
    depths: Ints
    """On how many levels a neighbour has to match."""
    own_outcomes: Ints
    own_frequency: Ints
    """How many exemplars just like the item are held out."""
    own_weights: Floats
    """The exemplar weight of those that are left."""

    def take(self, items: Ints | slice) -> "Queries":
        return Queries._make(field[items] if len(field) > 1 else field for field in self)


class Space(NamedTuple):
    """What is searched."""

    trie: Trie
    delta: Rows
    """A negative frequency takes exemplars away."""
    sum_order: Ints
    """The levels in TiMBL's order of features. The last bit of a sum depends on it."""
    stretch: float
    """The most by which an exemplar weight divides a distance."""
    outcome_places: Ints
    outcome_frequency: Ints


class Found(NamedTuple):
    """One search's working state. Afterwards it holds the neighbours of the last item."""

    sizes: Ints
    limit: Floats
    """Where the last ring that is sought begins."""
    distances: Floats
    """The distinct distances met so far, ascending."""
    latest: Ints
    """For each of those, the last neighbour found there."""
    neighbours: Ints
    """Row, outcome, frequency, and the neighbour found before it at that distance, or -1."""
    neighbour_distance: Floats
    neighbour_weight: Floats
    debts: Ints
    """Outcome and frequency of exemplars that the trie still holds but the memory does not."""
    debt_distance: Floats
    path: Ints
    """By level: the next child to visit, the end of the children and the matching child."""
    partial: Floats
    memo: Memo

    @classmethod
    def sized(cls, space: Space, metrics: Metrics | None) -> "Found":
        changes, width = len(space.delta.outcomes) + 1, len(space.trie.levels) + 1
        rows = len(space.trie.rows.outcomes) + changes
        return cls(
            sizes=np.empty(4, np.int64),
            limit=np.empty(1),
            distances=np.empty(rows),
            latest=np.empty(rows, np.int64),
            neighbours=np.empty((rows, 4), np.int64),
            neighbour_distance=np.empty(rows),
            neighbour_weight=np.empty(rows),
            debts=np.empty((changes, 2), np.int64),
            debt_distance=np.empty(changes),
            path=np.empty((width, 3), np.int64),
            partial=np.empty(width),
            memo=Memo.sized(metrics),
        )


# The places in `Found.sizes`, and the columns of `Found.neighbours`.
DISTANCES, NEIGHBOURS, _DEBTS, EXACT_MATCHES = range(4)
ROW, OUTCOME, FREQUENCY, EARLIER = range(4)


class _Item(NamedTuple):
    codes: Ints
    probes: Ints
    weights: Floats
    depth: int
    own_weight: float


def _distance(space: Space, metrics: Metrics | None, memo: Memo, item: _Item, row: Ints) -> float:
    """Σ δ·weight over the features."""
    for level in range(item.depth):
        if row[level] != item.codes[level]:
            return _BARRED
    if metrics is not None and COSINE <= metrics.kinds[0] <= DOT and item.depth < len(row):
        return between_vectors(
            metrics, item.probes, row, item.weights, space.sum_order[item.depth :]
        )
    distance = 0.0
    mismatches = 0
    for level in space.sum_order:
        apart = difference(metrics, memo, item.probes, item.codes, level, row[level])
        distance += apart * item.weights[level]
        mismatches += row[level] != item.codes[level]
    return distance if mismatches else EXACT


def _owe(found: Found, distance: float, outcome: int, frequency: int) -> None:
    debt = found.sizes[_DEBTS]
    found.debt_distance[debt] = distance
    found.debts[debt, 0], found.debts[debt, 1] = outcome, frequency
    found.sizes[_DEBTS] += 1


def _file(found: Found, neighbour: int, distance: float, rings: int) -> None:
    """List a neighbour under its distance, and tighten the limit once there are enough rings.

    As in TiMBL, a ring holds the distances within ε of its nearest.
    """
    distances, latest, size = found.distances, found.latest, found.sizes[DISTANCES]
    place = size
    while place and distances[place - 1] > distance:
        place -= 1
    if place and distances[place - 1] == distance:
        found.neighbours[neighbour, EARLIER], latest[place - 1] = latest[place - 1], neighbour
        return
    for later in range(size, place, -1):
        distances[later], latest[later] = distances[later - 1], latest[later - 1]
    distances[place], latest[place], found.neighbours[neighbour, EARLIER] = distance, neighbour, -1
    kept, ring, start = 0, 0, -_BARRED
    while kept <= size:
        if distances[kept] - start >= EPSILON:
            if ring == rings:
                break
            ring, start = ring + 1, distances[kept]
        kept += 1
    found.sizes[DISTANCES] = kept
    if ring == rings:
        found.limit[0] = min(start, found.limit[0])


def _offer(
    found: Found, space: Space, item: _Item, rows: Rows, row: int, distance: float, rings: int
) -> None:
    """Take a row as a neighbour if it is near enough. An exemplar weight w makes d/(w + ε)."""
    weight = rows.weights[row] if len(rows.weights) else 1.0
    if len(rows.weights) and 0 < distance < _BARRED:
        distance /= weight + EPSILON
    if distance - found.limit[0] >= EPSILON:
        return
    outcome, frequency = space.outcome_places[rows.outcomes[row]], rows.frequency[row]
    # Only totals by distance and outcome matter, so any such row can pay a debt.
    for debt in range(found.sizes[_DEBTS]):
        if found.debt_distance[debt] == distance and found.debts[debt, 0] == outcome:
            paid = min(frequency, found.debts[debt, 1])
            found.debts[debt, 1] -= paid
            frequency, weight = frequency - paid, item.own_weight
    if frequency:
        neighbour = found.sizes[NEIGHBOURS]
        found.sizes[NEIGHBOURS] += 1
        found.sizes[EXACT_MATCHES] += distance == EXACT and weight > 0
        found.neighbours[neighbour, ROW] = row
        found.neighbours[neighbour, OUTCOME] = outcome
        found.neighbours[neighbour, FREQUENCY] = frequency
        found.neighbour_distance[neighbour], found.neighbour_weight[neighbour] = distance, weight
        if rings:
            _file(found, neighbour, distance, rings)


def _row_in(trie: Trie, slot: int, codes: Ints, level: int) -> int:
    """The row in a slot of a leaf at this level, or -1 if the search meets it in another slot."""
    if not len(trie.slots):
        return slot
    row: int = trie.slots[slot, 0]
    for passed in range(trie.slots[slot, 1]):
        crowded = trie.crowded[passed]
        if crowded >= level or trie.rows.codes[row, crowded] == codes[crowded]:
            return -1
    return row


def _walk(
    space: Space, metrics: Metrics | None, item: _Item, rings: int, exact: bool, found: Found
) -> None:
    path, partial, memo = found.path, found.partial, found.memo
    values, below, rows = space.trie.values, space.trie.below, space.trie.rows
    codes, probes, weights = item.codes, item.probes, item.weights
    node, level, so_far, reach = 0, 0, 0.0, _UNLIMITED
    while True:
        start, end = below[node, 0], below[node, 1]
        if start >= 0:
            low, high = start, end
            while high - low > 1:
                middle = (low + high) >> 1
                low, high = (middle, high) if values[middle] <= codes[level] else (low, middle)
            matches = values[low] == codes[level]
            start = end - 1 if values[end - 1] == ANY else start
            path[level, 0], path[level, 1], path[level, 2] = start, end, low if matches else -1
            partial[level] = so_far
            level += 1
            if matches:
                node = low
                continue
        else:
            for slot in range(~start, end):
                row = _row_in(space.trie, slot, codes, level)
                if row < 0:
                    continue
                rough = so_far
                for deeper in range(level, len(codes) if node else 0):
                    value = rows.codes[row, deeper]
                    rough += weights[deeper] * difference(
                        metrics, memo, probes, codes, deeper, value
                    )
                    if metrics is not None and rough > reach:
                        break
                if rough <= reach:
                    distance = _distance(space, metrics, memo, item, rows.codes[row])
                    _offer(found, space, item, rows, row, distance, rings)
                    if found.limit[0] < _UNLIMITED:
                        reach = (max(found.limit[0], 0.0) + EPSILON) * _SLACK * space.stretch
            if exact and found.sizes[EXACT_MATCHES]:
                return
        # Back up to the deepest mismatching branch that could still hold a neighbour.
        node = -1
        while node < 0:
            level -= 1
            if level < item.depth:
                return
            if partial[level] + weights[level] * least_difference(metrics, level) <= reach:
                for child in range(path[level, 0], path[level, 1]):
                    apart = difference(metrics, memo, probes, codes, level, values[child])
                    so_far = partial[level] + weights[level] * apart
                    if so_far <= reach and child != path[level, 2]:
                        node = child
                        break
        path[level, 0] = node + 1
        level += 1


def search(
    space: Space,
    metrics: Metrics | None,
    queries: Queries,
    index: int,
    rings: int,
    exact: bool,
    found: Found,
) -> None:
    """Collect at least the rows in an item's nearest rings, or with `rings` 0 all rows.

    If `exact`, the item's exact matches will do where it has any. Without `metrics`, every
    feature is under overlap, and numba compiles none of the other metrics.
    """
    item = _Item(
        queries.codes[index],
        queries.probes[min(index, len(queries.probes) - 1)],
        queries.weights[min(index, len(queries.weights) - 1)],
        queries.depths[min(index, len(queries.depths) - 1)],
        queries.own_weights[min(index, len(queries.own_weights) - 1)],
    )
    delta = space.delta
    for place in range(len(found.sizes)):
        found.sizes[place] = 0
    found.limit[0] = _UNLIMITED
    if queries.own_frequency[index]:
        distance = _distance(space, metrics, found.memo, item, item.codes)
        _owe(found, distance, queries.own_outcomes[index], queries.own_frequency[index])
    # Debts come first, so that the rows after them can pay.
    for sign in range(-1, 2, 2):
        for row in range(len(delta.outcomes)):
            if delta.frequency[row] * sign > 0:
                distance = _distance(space, metrics, found.memo, item, delta.codes[row])
                if sign < 0:
                    outcome = space.outcome_places[delta.outcomes[row]]
                    _owe(found, distance, outcome, -delta.frequency[row])
                else:
                    _offer(found, space, item, delta, row, distance, rings)
    _walk(space, metrics, item, rings, exact, found)


HELPERS = (*differences.HELPERS, _distance, _owe, _file, _offer, _row_in, _walk, search)
