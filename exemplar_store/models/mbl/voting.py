"""The one vote: from an item's neighbours to its outcomes, by TiMBL's rules."""

import sys
from math import exp
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Floats, Ints
from exemplar_store.models.kernels import kernel
from exemplar_store.models.mbl.differences import EPSILON, Metrics, between_profiles
from exemplar_store.models.mbl.search import (
    DISTANCES,
    EARLIER,
    EXACT_MATCHES,
    FREQUENCY,
    OUTCOME,
    Found,
    Queries,
    Space,
    search,
)
from exemplar_store.models.mbl.search import HELPERS as SEARCHING

DECAYS = ("none", "inverse", "linear", "exponential")
_NONE, _INVERSE, _LINEAR, EXPONENTIAL = range(4)
_LARGEST = sys.float_info.max
_ROUNDING = 1e-9


class Rule(NamedTuple):
    """Who votes, and how heavily. By default it is the nearest ring, with no more ado."""

    k: int = 1
    decay: int = _NONE
    alpha: float = 1.0
    beta: float = 1.0
    shortcut: bool = False
    """Whether exact matches answer alone."""
    widens: bool = False
    """Whether a tie brings in one more ring."""
    widens_shortcut: bool = False


class Tally(NamedTuple):
    """One vote's working state."""

    counts: Ints
    votes: Floats
    """Like `counts`, by outcome, and 0 between votes."""
    rings: Ints
    """For each distance found, the ring in which it voted, or 0."""
    factors: Floats
    """For each distance found, the vote of one exemplar there."""
    remainders: Floats
    exponents: Floats
    """By outcome, for sums of similarities."""

    @classmethod
    def sized(cls, space: Space, found: Found) -> "Tally":
        outcomes, distances = len(space.outcome_frequency), len(found.distances)
        by_distance = np.empty(distances, np.int64), np.empty(distances)
        return cls(
            np.zeros(outcomes, np.int64), np.zeros(outcomes), *by_distance, *np.empty((2, outcomes))
        )


class Results(NamedTuple):
    """Item i has `outcomes[offsets[i]:offsets[i + 1]]`, in class order, with their votes."""

    offsets: Ints
    outcomes: Ints
    votes: Floats
    winners: Ints
    nearest: Floats

    @classmethod
    def sized(cls, space: Space, items: int) -> "Results":
        room = items * len(space.outcome_frequency)
        votes = np.empty(room, np.int32), np.empty(room)
        return cls(
            np.zeros(items + 1, np.int64), *votes, np.empty(items, np.int64), np.empty(items)
        )


def _factor(rule: Rule, distance: float, nearest: float, furthest: float) -> float:
    """inverse: 1/(d + ε). linear: (furthest − d)/(furthest − nearest). exponential: exp(−α·d^β)."""
    if rule.decay == _INVERSE:
        return 1 / (max(distance, 0.0) + EPSILON)
    if rule.decay == _LINEAR and nearest < distance <= furthest:
        return (furthest - distance) / (furthest - nearest)
    if rule.decay == EXPONENTIAL:
        factor = exp(-rule.alpha * max(distance, 0.0) ** rule.beta)
        return factor if factor else EPSILON
    return 1.0


def _assign_rings(found: Found, rule: Rule, rings: int, alone: bool, tally: Tally) -> None:
    """If the exact matches are `alone`, they have the first ring to themselves."""
    distances, size = found.distances, found.sizes[DISTANCES]
    ring, start, furthest = 0, -_LARGEST / 2, _LARGEST
    for place in range(size):
        if distances[place] - start >= EPSILON:
            ring, start = ring + 1, distances[place]
        if ring == rings:
            furthest = start
        voting = ring <= rings and not (alone and ring == 1 and place > 0)
        tally.rings[place], tally.factors[place] = ring * voting, start
    for place in range(size):
        factor = _factor(rule, tally.factors[place], distances[0], furthest)
        tally.factors[place] = 1.0 if alone and rings == 1 else factor


def _count(found: Found, by_weight: bool, tally: Tally, outcomes: Ints) -> int:
    """Add up count·factor, nearest ring first. List the outcomes with votes, and say how many."""
    neighbours, size, first = found.neighbours, 0, 0
    last = found.sizes[DISTANCES] - 1
    for place in range(last + 1):
        if place < last and tally.rings[place + 1] == tally.rings[place]:
            continue
        # A ring's whole counts are multiplied, so that the order of its rows cannot matter.
        for step in range(2 if tally.rings[place] and tally.factors[place] > 0 else 0):
            for within in range(first, place + 1):
                neighbour = found.latest[within]
                while neighbour >= 0:
                    outcome = neighbours[neighbour, OUTCOME]
                    if not step:
                        tally.counts[outcome] += neighbours[neighbour, FREQUENCY]
                    else:
                        weight = found.neighbour_weight[neighbour]
                        vote = weight if by_weight else tally.counts[outcome] * tally.factors[place]
                        if vote and not tally.votes[outcome]:
                            outcomes[size] = outcome
                            size += 1
                        tally.votes[outcome] += vote
                        tally.counts[outcome] = 0
                    neighbour = neighbours[neighbour, EARLIER]
        first = place + 1
    return size


def _in_class_order(tally: Tally, outcomes: Ints, size: int) -> None:
    if size * size > 4 * len(tally.votes):
        size = 0
        for outcome in range(len(tally.votes)):
            if tally.votes[outcome]:
                outcomes[size] = outcome
                size += 1
        return
    for place in range(1, size):
        while place and outcomes[place - 1] > outcomes[place]:
            outcomes[place - 1], outcomes[place] = outcomes[place], outcomes[place - 1]
            place -= 1


def _declare(
    space: Space, queries: Queries, index: int, size: int, tally: Tally, results: Results, slot: int
) -> bool:
    """Write an item's votes and its winner, and say whether it was a tie.

    As in TiMBL, an outcome ties with an earlier one if it has less than ε fewer votes. It is
    given the same vote where it wins so, or where only rounding parts them.
    """
    start = results.offsets[slot]
    top, leader, commonest, tied = 0.0, start, 0, False
    for place in range(start, start + size):
        outcome = results.outcomes[place]
        vote, tally.votes[outcome] = tally.votes[outcome], 0
        results.votes[place] = vote
        frequency = space.outcome_frequency[outcome]
        frequency -= queries.own_frequency[index] * (outcome == queries.own_outcomes[index])
        if vote > top:
            top, leader, commonest, tied = vote, place, frequency, False
            results.winners[slot] = outcome
        elif top - vote < EPSILON:
            tied = True
            if frequency > commonest:
                commonest, results.winners[slot] = frequency, outcome
    for place in range(leader + 1, start + size if tied else 0):
        rounded = top - results.votes[place] < min(EPSILON, top * _ROUNDING)
        if rounded or results.outcomes[place] == results.winners[slot]:
            results.votes[place] = top
    results.offsets[slot + 1] = start + size
    return tied


def classify(
    space: Space,
    metrics: Metrics | None,
    queries: Queries,
    index: int,
    rule: Rule,
    found: Found,
    tally: Tally,
    results: Results,
    slot: int,
) -> None:
    """Let the k nearest distances vote. A tie adds a ring, which stays only if it settles it."""
    outcomes = results.outcomes[results.offsets[slot] :]
    weighted = len(space.trie.rows.weights) > 0
    for attempt in range(3):
        if attempt < 2:
            exact = rule.shortcut and not attempt
            search(space, metrics, queries, index, rule.k + attempt, exact, found)
        alone = rule.shortcut and found.sizes[EXACT_MATCHES] > 0
        rings = (1 if alone else rule.k) + (attempt == 1)
        _assign_rings(found, rule, rings, alone, tally)
        size = _count(found, weighted and alone and rings == 1, tally, outcomes)
        _in_class_order(tally, outcomes, size)
        tied = _declare(space, queries, index, size, tally, results, slot)
        if not (tied and (rule.widens_shortcut if alone else rule.widens)):
            break
    results.nearest[slot] = found.distances[0]


HELPERS = (*SEARCHING, _factor, _assign_rings, _count, _in_class_order, _declare, classify)


@kernel(*HELPERS, apart=[between_profiles])
def nearest_neighbours(
    space: Space,
    metrics: Metrics | None,
    queries: Queries,
    rule: Rule,
    found: Found,
    tally: Tally,
    results: Results,
) -> None:
    """IB1, with k counting distances rather than exemplars (Daelemans 2000, section 2.1)."""
    for index in range(len(queries.codes)):
        classify(space, metrics, queries, index, rule, found, tally, results, index)
