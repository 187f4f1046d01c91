"""The Danks equations, M·W = N: the counts of cues with cues, and of cues with outcomes."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Floats, Ints, Ragged
from exemplar_store.core.errors import ModelError
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.patterns import Incidence, Pairs
from exemplar_store.models.discrimination.room import require
from exemplar_store.models.discrimination.sums import Matrix, dense, matrix_of

# With its mirror image, and the copies that sorting them takes.
_BYTES_A_PAIR = 200
# Singular values in between, relative to the largest, may be either noise or structure.
_NOISE, _STRUCTURE = 1e-13, 1e-9


class Equations(NamedTuple):
    cues: int
    outcomes: int
    cue_cue: Pairs
    """Both halves of M. Here and in N, cells that share a place add up."""
    presence: Ints
    """For the same cells, how many patterns hold the pair, whatever their frequencies."""
    cue_outcome: Pairs


def from_counts(
    evidence: Evidence, cues: Ints, outcomes: Ints, shape: tuple[int, int]
) -> Equations:
    """Read main effects off the count tables, given the cue and the outcome of each value."""
    left, right, counts = evidence.counts.cue_outcome
    used = cues[left] >= 0
    cue_outcome = Pairs(cues[left[used]], outcomes[right[used]], counts[used])
    pairs = evidence.cue_pairs(np.flatnonzero(cues >= 0))
    return Equations(*shape, *_symmetric(pairs, cues), cue_outcome)


def from_events(
    cues: Ragged, outcomes: Ragged, frequency: Ints, shape: tuple[int, int]
) -> Equations:
    incidence = Incidence(cues, np.zeros(shape[0], np.bool_))
    pairs = incidence.cue_pairs(frequency, np.ones_like(frequency))
    present = _events(outcomes, shape[1]).sign()
    cells = (_events(cues, shape[0]).T @ (present * frequency[:, None])).tocoo()
    cue_outcome = Pairs(cells.row, cells.col, cells.data)
    return Equations(*shape, *_symmetric(pairs, np.arange(shape[0])), cue_outcome)


def solve_with_repeats(equations: Equations, cues: Ragged, frequency: Ints) -> Floats:
    """R's `removeDuplicates=FALSE`, whose M is no longer that of a least-squares fit.

    A cue that an event has k times adds k·j with one that it has j times, but only k with itself.
    """
    size = equations.cues
    require(8 * size * (3 * size + 3 * equations.outcomes), f"duplicates=keep on {size:,} cues")
    events = _events(cues, size).astype(float)
    cue_cue = dense(events.T @ (events * frequency[:, None]))
    np.fill_diagonal(cue_cue, events.T @ frequency)
    totals = cue_cue.diagonal()[:, None].copy()
    cue_outcome = matrix_of(equations.cue_outcome, equations[:2], sparse=False)
    weights, _, _, values = np.linalg.lstsq(cue_cue / totals, cue_outcome / totals, rcond=_NOISE)
    values = values / values.max(initial=0)
    too_uneven = totals.max(initial=0) * _STRUCTURE > frequency.min()
    if too_uneven or ((values > _NOISE) & (values < _STRUCTURE)).any():
        raise ModelError(
            "With duplicates=keep, these equations are too near to singular for a trustworthy "
            "solution. Use duplicates=once."
        )
    return np.asarray(weights, np.float64)


def _events(rows: Ragged, width: int) -> Matrix:
    """How often each row has each value."""
    from scipy.sparse import csr_array

    ones = np.ones(len(rows.values), np.int64)
    return csr_array((ones, (rows.owners, rows.values)), (rows.size, width))


def _symmetric(blocks: Iterable[tuple[Pairs, Ints]], places: Ints) -> tuple[Pairs, Ints]:
    parts, size = [], 0
    for (left, right, counts), presence in blocks:
        used = np.flatnonzero((places[left] >= 0) & (places[right] >= 0))
        size += len(used)
        require(size * _BYTES_A_PAIR, f"Counting {size:,} pairs of cues or more")
        mirrored = used[left[used] != right[used]]
        for rows, columns, kept in ((left, right, used), (right, left, mirrored)):
            parts.append((places[rows[kept]], places[columns[kept]], counts[kept], presence[kept]))
    left, right, counts, presence = map(np.concatenate, zip(*parts, strict=True))
    return Pairs(left, right, counts), presence
