"""The kernel that counts homogeneous supracontexts without visiting them.

A supracontext of subcontext a is homogeneous if it has, for every subcontext of another kind, a
feature on which that one mismatches. Those features make a clause, and the supracontexts sought
are the sets that hit every clause. A decision diagram holds them all: each node is a set of
clauses, which either splits into two that share no feature, or branches on one feature.
"""

from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Ints
from exemplar_store.models.kernels import kernel

LANES = 16
"""How many partners are weighed in one pass over a diagram."""

# The columns of `Diagram.nodes`. A node's feature is a number from 0 once it branches.
FIELDS = 8
_START, _END, _DIGEST, _SLOT, _FEATURE, _WITH, _WITHOUT, _PARENT = range(FIELDS)
_UNOPENED, _SPLITS = -1, -2
# The first two nodes, which no set satisfies and which every set does.
_NEVER, _ALWAYS = 0, 1

# The cells of `Diagram.state`, by which a call takes up where the last one stopped.
CELLS = 9
STEPS, SUBCONTEXT, FULL, _NODES, _USED, _OPEN, _CLOSED, _PARTNERS, _WEIGHED = range(CELLS)

# What is charged for each part of the work, so that a step takes about as long in all.
_STEPS_PER_NODE = 150
_STEPS_PER_CLAUSE = 12
_BITS = 62
_LOW = 2**31 - 1


class Problem(NamedTuple):
    """An item's subcontexts, the best matches first."""

    kinds: Ints
    sizes: Ints
    """By subcontext and modulus, as `pointers` are."""
    pointers: Ints
    moduli: Ints
    powers: Ints
    """By number of mismatches and modulus: how many sets the matching features make."""
    quadratic: bool


class Diagram(NamedTuple):
    sets: Ints
    """Each subcontext's mismatches, then a pivot, then the clauses of the nodes."""
    words: tuple[int, ...]
    """As long as a set is. A tuple's length is part of its type, so loops over it unroll."""
    nodes: Ints
    slots: Ints
    """A hash table of the nodes, with 0 for an empty slot."""
    order: Ints
    """The nodes, each after its children."""
    chances: Ints
    """By node and lane. The first lane is -1 until the node is in `order`."""
    partners: Ints
    scores: Ints
    """By feature, for choosing one to branch on."""
    state: Ints


def _ones(word: int) -> int:
    count = 0
    while word:
        word &= word - 1
        count += 1
    return count


def _within(sets: Ints, words: int, small: int, large: int) -> bool:
    outside = 0
    for word in range(words):
        outside |= sets[small * words + word] & ~sets[large * words + word]
    return not outside


def _overlap(sets: Ints, words: int, one: int, other: int) -> bool:
    shared = 0
    for word in range(words):
        shared |= sets[one * words + word] & sets[other * words + word]
    return shared != 0


def _put(sets: Ints, words: int, target: int, source: int, less: int) -> int:
    """Copy a set, without another unless that is -1. Give 0 if nothing is left."""
    left = 0
    for word in range(words):
        dropped = sets[less * words + word] if less >= 0 else 0
        sets[target * words + word] = sets[source * words + word] & ~dropped
        left |= sets[target * words + word]
    return left


def _subsumed(sets: Ints, words: int, state: Ints, large: int, start: int, end: int) -> bool:
    """Whether one of a range of sets lies within this one."""
    small = start
    while small < end and not _within(sets, words, small, large):
        small += 1
    state[STEPS] += small - start + 1
    return small < end


def _node(diagram: Diagram, end: int) -> int:
    """The node for the clauses just written, of which none subsumes another. It may be old."""
    sets, words, nodes, state = diagram.sets, len(diagram.words), diagram.nodes, diagram.state
    start, digest = state[_USED], 0
    if start == end:
        return _ALWAYS
    for place in range(start * words, end * words):
        mixed = ((sets[place] & _LOW) * 1_540_483_477 + (sets[place] >> 31) * 668_265_263) >> 15
        digest += ((mixed ^ mixed >> 17) & _LOW) * 374_761_393 >> 24
    state[STEPS] += _STEPS_PER_NODE + _STEPS_PER_CLAUSE * words * (end - start)
    slot = digest & (len(diagram.slots) - 1)
    while diagram.slots[slot]:
        node = int(diagram.slots[slot])
        first, last = nodes[node, _START], nodes[node, _END]
        same = nodes[node, _DIGEST] == digest and last - first == end - start
        for step in range(end - start if same else 0):
            same &= _subsumed(sets, words, state, start + step, first, last)
            same &= _subsumed(sets, words, state, first + step, start, end)
        if same:
            return node
        slot = (slot + 1) & (len(diagram.slots) - 1)
    node = diagram.slots[slot] = int(state[_NODES])
    nodes[node, _START], nodes[node, _END], nodes[node, _FEATURE] = start, end, _UNOPENED
    nodes[node, _DIGEST], nodes[node, _SLOT], diagram.chances[node, 0] = digest, slot, -1
    state[_NODES], state[_USED] = node + 1, end
    return node


def _begin(problem: Problem, diagram: Diagram, own: int) -> int:
    """Write a subcontext's clauses, list the partners that point to it, and give the end."""
    sets, words, state, kinds = diagram.sets, len(diagram.words), diagram.state, problem.kinds
    state[_PARTNERS] = state[_WEIGHED] = state[_CLOSED] = 0
    state[_NODES] = 2
    start = end = state[_USED] = len(kinds) + 1
    # Most are outdone by a better match of another kind, which no supracontext can shut out.
    for other in range(own):
        if _within(sets, words, other, own) and kinds[other] != kinds[own]:
            state[STEPS] += other
            return start
    state[STEPS] += 5 * len(kinds)
    for other in range(len(kinds)):
        if kinds[other] != kinds[own]:
            _put(sets, words, end, other, own)
            end += not _subsumed(sets, words, state, end, start, end)
    kept = start
    for clause in range(start, end):
        _put(sets, words, kept, clause, -1)
        kept += not _subsumed(sets, words, state, clause, clause + 1, end)
    for other in range(len(kinds)):
        points = kinds[other] == kinds[own] if problem.quadratic else other == own
        if points and not _subsumed(sets, words, state, other, start, kept):
            diagram.partners[state[_PARTNERS]] = other
            state[_PARTNERS] += 1
    return kept


def _choose(diagram: Diagram, pivot: int, start: int, end: int) -> int:
    """Put in the pivot the features of one component, or the one feature to branch on."""
    sets, words, scores = diagram.sets, len(diagram.words), diagram.scores
    _put(sets, words, pivot, start, -1)
    reached, before = 1, 0
    while before < reached < end - start:
        reached, before = 0, reached
        diagram.state[STEPS] += 2 * (end - start)
        for clause in range(start, end):
            if _overlap(sets, words, clause, pivot):
                reached += 1
                for word in range(words):
                    sets[pivot * words + word] |= sets[clause * words + word]
    if reached < end - start:
        return _SPLITS
    # The commonest feature, with short clauses counting for more (Jeroslow and Wang's rule).
    best = 0
    for feature in range(len(scores)):
        scores[feature] = 0
    for clause in range(start, end):
        length = 0
        for word in range(words):
            length += _ones(sets[clause * words + word])
        diagram.state[STEPS] += 2 * length
        for word in range(words):
            left = sets[clause * words + word]
            while left:
                feature = word * _BITS + _ones(~left & (left - 1))
                scores[feature] += 1 + (2**20 >> min(length, 20))
                best = feature if scores[feature] > scores[best] else best
                left &= left - 1
    for word in range(words):
        sets[pivot * words + word] = 1 << best % _BITS if word == best // _BITS else 0
    return best


def _open(diagram: Diagram, node: int, pivot: int) -> None:
    sets, words, nodes, state = diagram.sets, len(diagram.words), diagram.nodes, diagram.state
    start, end = nodes[node, _START], nodes[node, _END]
    feature = nodes[node, _FEATURE] = _choose(diagram, pivot, start, end)
    # With the pivot, the clauses that have it are done with. Without it, they are shorter.
    for child in range(_WITH, _WITHOUT + 1):
        first = last = state[_USED]
        possible = True
        for clause in range(start, end if child == _WITHOUT else start):
            if _overlap(sets, words, clause, pivot):
                possible &= _put(sets, words, last, clause, pivot if feature >= 0 else -1) != 0
                last += 1
        shortened = last
        for clause in range(start, end if child == _WITH or feature >= 0 else start):
            if not _overlap(sets, words, clause, pivot):
                _put(sets, words, last, clause, -1)
                last += not _subsumed(sets, words, state, last, first, shortened)
        nodes[node, child] = _node(diagram, last) if possible else _NEVER


def _weigh(problem: Problem, diagram: Diagram, own: int) -> None:
    """Add the pointers from the next few partners.

    A node's value is the chance that a random subset of the features which the partner shares
    hits its clauses. Modulo an odd number, halving is exact.
    """
    sets, words, nodes, state = diagram.sets, len(diagram.words), diagram.nodes, diagram.state
    chances, partners, first = diagram.chances, diagram.partners, state[_WEIGHED]
    lanes = min(LANES, state[_PARTNERS] - first)
    for place in range(len(problem.moduli)):
        modulus = problem.moduli[place]
        for step in range(state[_CLOSED]):
            node = diagram.order[step]
            feature, high, low = nodes[node, _FEATURE], nodes[node, _WITH], nodes[node, _WITHOUT]
            word, bit = feature // _BITS, feature % _BITS
            for lane in range(lanes if feature == _SPLITS else 0):
                chances[node, lane] = np.int64(chances[high, lane]) * chances[low, lane] % modulus
            for lane in range(0 if feature == _SPLITS else lanes):
                lacks = sets[partners[first + lane] * words + word] >> bit & 1
                both = np.int64(chances[low, lane]) + chances[low if lacks else high, lane]
                both = (both + (both & 1) * modulus) >> 1
                chances[node, lane] = both - modulus * (both >= modulus)
        root = diagram.order[state[_CLOSED] - 1] if state[_CLOSED] else _ALWAYS
        for lane in range(lanes):
            partner, mismatches = partners[first + lane], 0
            for word in range(words):
                mismatches += _ones(sets[own * words + word] | sets[partner * words + word])
            shared = chances[root, lane] * problem.powers[mismatches, place] % modulus
            problem.pointers[own, place] += shared * problem.sizes[partner, place] % modulus
    state[STEPS] += len(problem.moduli) * lanes * (10 + 2 * state[_CLOSED])
    state[_WEIGHED] += lanes


@kernel(_ones, _within, _overlap, _put, _subsumed, _node, _begin, _choose, _open, _weigh)
def count_supracontexts(problem: Problem, diagram: Diagram, until: int) -> None:
    """Give each token of subcontext a its pointers, Σ |b|·H(a ∩ b) over the b of its kind.

    H(M) is the number of subsets of M that are homogeneous supracontexts (Skousen 1989), and
    linear counting gives H(a) alone. Return once the steps pass `until`, or if room runs out.
    """
    nodes, state, chances, size = diagram.nodes, diagram.state, diagram.chances, len(problem.kinds)
    for lane in range(LANES):
        chances[_NEVER, lane], chances[_ALWAYS, lane] = 0, 1
    while state[SUBCONTEXT] < size and state[STEPS] <= until:
        own, node = state[SUBCONTEXT], state[_OPEN]
        room = len(diagram.sets) // len(diagram.words) - state[_USED]
        if state[_NODES] + 2 > len(nodes) or room < 3 * size:
            state[FULL] = 1
            return
        if not state[_NODES]:
            state[_OPEN] = _node(diagram, _begin(problem, diagram, own))
            nodes[state[_OPEN], _PARENT] = _ALWAYS
        elif node != _ALWAYS:
            if nodes[node, _FEATURE] == _UNOPENED:
                _open(diagram, node, size)
            child = nodes[node, _WITH if chances[nodes[node, _WITH], 0] < 0 else _WITHOUT]
            if chances[child, 0] < 0:
                nodes[child, _PARENT], state[_OPEN] = node, child
            else:
                diagram.order[state[_CLOSED]], chances[node, 0] = node, 0
                state[_CLOSED], state[_OPEN] = state[_CLOSED] + 1, nodes[node, _PARENT]
        elif state[_WEIGHED] < state[_PARTNERS]:
            _weigh(problem, diagram, own)
        else:
            for old in range(2, state[_NODES]):
                diagram.slots[nodes[old, _SLOT]] = 0
            state[SUBCONTEXT], state[_NODES] = own + 1, 0
