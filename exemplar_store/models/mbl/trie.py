"""IB1's search: a trie in flat arrays, walked depth first and pruned at the k-th distance."""

import sys
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Floats, Ints, offsets_of, spans
from exemplar_store.core.evidence import Table
from exemplar_store.models.kernels import kernel

# Distances closer than this share a ring, as in TiMBL.
EPSILON = sys.float_info.epsilon
# The distance of an exact match: in the same ring as 0, yet told apart from a mismatch of weight 0.
EXACT = -1e-300
# The trie adds weights in its own order, so its partial sums may be a few bits too high.
_SLACK = 1 + 1e-9
# Reading this many rows costs less than walking down to them.
_BUCKET = 4


class Rows(NamedTuple):
    """A table as kernels take it, with the features in the trie's order."""

    codes: Ints
    outcomes: Ints
    frequency: Ints

    @classmethod
    def of(cls, table: Table, levels: Ints) -> "Rows":
        table = Table(table.codes.take(levels, axis=1), table.outcomes, table.frequency).merged()
        return cls(table.codes, table.outcomes, table.frequency)


class Trie(NamedTuple):
    levels: Ints
    """The feature that each level branches on."""
    rows: Rows
    values: Ints
    """The value that leads to each node. Node 0 is the root; siblings are adjacent and sorted."""
    below: Ints
    """Each node's range of children, or for a leaf its range of rows with the start inverted."""

    @classmethod
    def of(cls, table: Table, levels: Ints) -> "Trie":
        rows = Rows.of(table, levels)
        starts, ends = np.array([0]), np.array([len(rows.outcomes)])
        values: list[Ints] = [np.zeros(1, np.int32)]
        below = []
        nodes = 1
        for level in range(len(levels)):
            inner = ends - starts > _BUCKET
            lengths = (ends - starts)[inner]
            inside, bounds = spans(starts[inner], lengths), offsets_of(lengths)
            column = rows.codes[:, level][inside]
            opens = np.ones(len(inside) + 1, np.bool_)
            opens[1:-1] = column[1:] != column[:-1]
            opens[bounds] = True
            cuts = np.flatnonzero(opens)
            children = nodes + np.searchsorted(cuts, bounds)
            ranges = np.column_stack([~starts, ends])
            ranges[inner] = np.column_stack([children[:-1], children[1:]])
            below.append(ranges)
            values.append(column[cuts[:-1]])
            starts, ends = inside[cuts[:-1]], inside[cuts[1:] - 1] + 1
            nodes += len(starts)
        below.append(np.column_stack([~starts, ends]))
        return cls(levels, rows, np.concatenate(values), np.concatenate(below).astype(np.int32))


class Query(NamedTuple):
    codes: Ints
    weights: Floats
    """One row for all items, or one for each."""
    own_outcomes: Ints
    own_frequency: Ints
    sum_order: Ints
    outcome_places: Ints
    k: int


class Found(NamedTuple):
    """One search's working state. Afterwards it holds the neighbours of the last item."""

    sizes: Ints
    limit: Floats
    """Where the last ring that is sought begins."""
    distances: Floats
    """The distinct distances met so far, ascending."""
    neighbour_distance: Floats
    neighbour_row: Ints
    neighbour_outcome: Ints
    neighbour_frequency: Ints
    neighbour_ring: Ints
    debt_distance: Floats
    debt_outcome: Ints
    debt_frequency: Ints
    path: Ints
    """By level: the next child to visit, the end of the children and the matching child."""
    partial: Floats
    votes: Floats

    @classmethod
    def sized(cls, rows: int, changes: int, width: int, outcomes: int) -> "Found":
        def room(size: int, dtype: type = np.int64) -> Ints:
            return np.empty(size + 1, dtype)

        rows += changes
        return cls(
            room(3),
            np.empty(1),
            np.empty(rows + 1),
            np.empty(rows + 1),
            *(room(rows), room(rows), room(rows), room(rows)),
            np.empty(changes + 1),
            *(room(changes), room(changes)),
            np.empty((width + 1, 3), np.int64),
            np.empty(width + 1),
            np.zeros(outcomes),
        )


# The places in `Found.sizes`.
_DISTANCES, NEIGHBOURS, _DEBTS = 0, 1, 2


def _distance(row: Ints, item: Ints, weights: Floats, sum_order: Ints) -> float:
    """Σ weight over the mismatching features, added in TiMBL's order: the last bit matters."""
    distance = 0.0
    mismatches = 0
    for level in sum_order:
        differs = row[level] != item[level]
        distance += weights[level] * differs
        mismatches += differs
    return distance if mismatches else EXACT


def _owe(found: Found, distance: float, outcome: int, frequency: int) -> None:
    """Note exemplars that the trie still holds but the memory does not."""
    debt = found.sizes[_DEBTS]
    found.debt_distance[debt] = distance
    found.debt_outcome[debt] = outcome
    found.debt_frequency[debt] = frequency
    found.sizes[_DEBTS] += 1


def _note_distance(found: Found, distance: float, rings: int) -> None:
    """Keep the distances of the nearest rings, and tighten the limit once there are enough."""
    distances, size = found.distances, found.sizes[_DISTANCES]
    place = size
    while place and distances[place - 1] > distance:
        place -= 1
    if place and distances[place - 1] == distance:
        return
    for later in range(size, place, -1):
        distances[later] = distances[later - 1]
    distances[place] = distance
    kept, ring, start = 0, 0, -1.0
    while kept <= size:
        if distances[kept] - start >= EPSILON:
            if ring == rings:
                break
            ring, start = ring + 1, distances[kept]
        kept += 1
    found.sizes[_DISTANCES] = kept
    if ring == rings:
        found.limit[0] = start


def _offer(found: Found, rows: Rows, row: int, distance: float, query: Query, rings: int) -> None:
    if distance - found.limit[0] >= EPSILON:
        return
    outcome, frequency = query.outcome_places[rows.outcomes[row]], rows.frequency[row]
    # Only totals by distance and outcome matter, so any such row can pay a debt.
    for debt in range(found.sizes[_DEBTS]):
        if found.debt_distance[debt] == distance and found.debt_outcome[debt] == outcome:
            paid = min(frequency, found.debt_frequency[debt])
            found.debt_frequency[debt] -= paid
            frequency -= paid
    if frequency:
        neighbour = found.sizes[NEIGHBOURS]
        found.neighbour_distance[neighbour] = distance
        found.neighbour_row[neighbour] = row
        found.neighbour_outcome[neighbour] = outcome
        found.neighbour_frequency[neighbour] = frequency
        found.sizes[NEIGHBOURS] += 1
        _note_distance(found, distance, rings)


def _search(trie: Trie, delta: Rows, query: Query, index: int, rings: int, found: Found) -> None:
    """Collect at least all the rows in the nearest rings."""
    item, weights = query.codes[index], query.weights[index if len(query.weights) > 1 else 0]
    found.sizes[_DISTANCES] = found.sizes[NEIGHBOURS] = found.sizes[_DEBTS] = 0
    found.limit[0] = np.inf
    if query.own_frequency[index]:
        _owe(found, EXACT, query.own_outcomes[index], query.own_frequency[index])
    for row in range(len(delta.outcomes)):
        if delta.frequency[row] < 0:
            distance = _distance(delta.codes[row], item, weights, query.sum_order)
            _owe(found, distance, query.outcome_places[delta.outcomes[row]], -delta.frequency[row])

    path, partial, values, rows = found.path, found.partial, trie.values, trie.rows
    node, level, so_far = 0, 0, 0.0
    reach = np.inf
    while True:
        start, end = trie.below[node, 0], trie.below[node, 1]
        if start >= 0:
            low, high = start, end
            while high - low > 1:
                middle = (low + high) >> 1
                low, high = (middle, high) if values[middle] <= item[level] else (low, middle)
            matches = values[low] == item[level]
            path[level, 0], path[level, 1], path[level, 2] = start, end, low if matches else -1
            partial[level] = so_far + weights[level]
            level += 1
            if matches:
                node = low
                continue
        else:
            for row in range(~start, end):
                rough = so_far
                for deeper in range(level, len(item)):
                    rough += weights[deeper] * (rows.codes[row, deeper] != item[deeper])
                if rough <= reach:
                    distance = _distance(rows.codes[row], item, weights, query.sum_order)
                    _offer(found, rows, row, distance, query, rings)
                    reach = (found.limit[0] + EPSILON) * _SLACK
        # Back up to the deepest mismatching branch that could still hold a neighbour.
        while level:
            node = path[level - 1, 0]
            node += node == path[level - 1, 2]
            if node < path[level - 1, 1] and partial[level - 1] <= reach:
                break
            level -= 1
        if not level:
            break
        path[level - 1, 0], so_far = node + 1, partial[level - 1]

    for row in range(len(delta.outcomes)):
        if delta.frequency[row] > 0:
            distance = _distance(delta.codes[row], item, weights, query.sum_order)
            _offer(found, delta, row, distance, query, rings)


def _vote(found: Found, k: int, outcomes: Ints, votes: Floats) -> tuple[int, bool]:
    """Write the votes of the rings found, in class order. Give their number, and if they tie."""
    distances = found.distances
    # With k = 1, exact matches leave the first ring to themselves.
    alone = k == 1 and distances[0] == EXACT
    size = 0
    for neighbour in range(found.sizes[NEIGHBOURS]):
        distance = found.neighbour_distance[neighbour]
        found.neighbour_ring[neighbour] = 0
        if distance - found.limit[0] >= EPSILON or (alone and EXACT < distance < EPSILON):
            continue
        found.neighbour_ring[neighbour] = 1
        outcome = found.neighbour_outcome[neighbour]
        if not found.votes[outcome]:
            place = size
            while place and outcomes[place - 1] > outcome:
                outcomes[place] = outcomes[place - 1]
                place -= 1
            outcomes[place] = outcome
            size += 1
        found.votes[outcome] += found.neighbour_frequency[neighbour]
    top, tied = 0.0, False
    for place in range(size):
        votes[place], found.votes[outcomes[place]] = found.votes[outcomes[place]], 0
        if votes[place] >= top:
            top, tied = votes[place], votes[place] == top
    return size, tied


@kernel(_distance, _owe, _note_distance, _offer, _search, _vote)
def nearest_neighbours(
    trie: Trie,
    delta: Rows,
    query: Query,
    found: Found,
    offsets: Ints,
    outcomes: Ints,
    votes: Floats,
) -> None:
    """Let the k nearest distances vote on each item (Aha, Kibler and Albert 1991).

    As in TiMBL, a tie brings in one more ring, whose vote stands only if it breaks the tie.
    """
    for index in range(len(query.codes)):
        start = offsets[index]
        for attempt in range(3):
            _search(trie, delta, query, index, query.k + (attempt == 1), found)
            size, tied = _vote(found, query.k, outcomes[start:], votes[start:])
            offsets[index + 1] = start + size
            if not tied:
                break
