"""Pointers by counting hitting sets, for an item with many features."""

import numpy as np

from exemplar_store.core.arrays import Array, Ints
from exemplar_store.models.am.diagram import (
    CELLS,
    FIELDS,
    FULL,
    LANES,
    STEPS,
    SUBCONTEXT,
    Diagram,
    Problem,
    count_supracontexts,
)
from exemplar_store.models.am.numbers import WORD, from_remainders, moduli_for
from exemplar_store.models.am.subcontexts import Subcontexts, packed
from exemplar_store.models.kernels import checkpoint

_FIRST_NODES = 2**12
_CLAUSES_PER_NODE = 16
# The steps of the limit that allow room for one node. So the limit bounds memory too.
_STEPS_FOR_ROOM = 1_500
# Calls start short, so that a small job stays interpreted, and end soon enough for Ctrl-C.
_FIRST_CALL, _LONGEST_CALL = 400_000, 50_000_000


def pointers(subcontexts: Subcontexts, quadratic: bool, limit: int) -> Array | None:
    """The same as the lattice gives, or None if that needs more than the limit allows."""
    varying = subcontexts.varying
    mismatches = ~subcontexts.matches[varying]
    order = np.argsort(mismatches.sum(axis=0), kind="stable")
    width, size = mismatches.shape
    sizes = subcontexts.sizes[order] if quadratic else np.ones(size, np.int64)
    moduli = moduli_for(int(sizes.sum()).bit_length() + width)
    problem = Problem(
        subcontexts.kinds[order].astype(np.int64),
        (sizes[:, None] % np.array(moduli)).astype(np.int64),
        np.zeros((size, len(moduli)), np.int64),
        np.array(moduli),
        np.array([[pow(2, shared, m) for m in moduli] for shared in range(width, -1, -1)]),
        quadratic,
    )
    # Words enough for all the features, so that one compiled kernel serves every item.
    sets = np.zeros((size, -(-len(varying) // WORD)), np.int64)
    masks = packed(mismatches[:, order])
    sets[:, : len(masks)] = masks.T
    if not _count(problem, sets, limit):
        return None
    found = np.zeros(size, object)
    scoring = np.flatnonzero(problem.pointers.any(axis=1))
    found[order[scoring]] = from_remainders(problem.pointers[scoring], moduli)
    return found


def _count(problem: Problem, sets: Ints, limit: int) -> bool:
    diagram, call = _empty(sets, _FIRST_NODES), _FIRST_CALL
    while diagram.state[SUBCONTEXT] < len(sets) and diagram.state[STEPS] <= limit:
        checkpoint()
        if diagram.state[FULL]:
            if 4 * len(diagram.nodes) * _STEPS_FOR_ROOM > limit:
                return False
            # Begin again with more room, and count the steps afresh.
            diagram = _empty(sets, 4 * len(diagram.nodes))
            problem.pointers[:] = 0
        count = count_supracontexts.for_job(call)
        call = _FIRST_CALL if count is count_supracontexts.plain else _LONGEST_CALL
        count(problem, diagram, min(int(diagram.state[STEPS]) + call, limit))
    return bool(diagram.state[STEPS] <= limit)


def _empty(mismatches: Ints, nodes: int) -> Diagram:
    size, words = mismatches.shape
    sets = np.empty((4 * size + _CLAUSES_PER_NODE * nodes) * words, np.int64)
    sets[: mismatches.size] = mismatches.ravel()
    return Diagram(
        sets=sets,
        words=tuple(range(words)),
        nodes=np.empty((nodes, FIELDS), np.int64),
        slots=np.zeros(2 * nodes, np.int64),
        order=np.empty(nodes, np.int64),
        chances=np.empty((nodes, LANES), np.int32),
        partners=np.empty(size, np.int64),
        scores=np.empty(words * WORD, np.int64),
        state=np.zeros(CELLS, np.int64),
    )
