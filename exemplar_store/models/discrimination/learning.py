"""The Rescorla-Wagner rule, applied to one event after another."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Array, Floats, Ints, Ragged
from exemplar_store.core.errors import ModelError
from exemplar_store.core.progress import task
from exemplar_store.models.discrimination.room import require
from exemplar_store.models.kernels import cores, kernel
from exemplar_store.models.spec import Spec

MOST_UPDATES = 10**13
"""About an hour on one core."""

# Outcomes are independent of each other. A block of this many runs fastest.
_WIDTH = 256
# An event's bookkeeping costs as much as this many outcomes.
_LEAST_WIDTH = 32
# Short enough that a progress bar moves and Ctrl-C is prompt.
_CUES_AT_ONCE = 4_000_000
# No run that converges comes near this multiple of λ.
_DIVERGED = 1e6


class Events(NamedTuple):
    cues: Ragged
    outcomes: Ragged
    """Like `cues`, for each distinct event."""
    order: Ints
    """The distinct event that each exemplar is, in order of arrival."""
    frequency: Ints


def learn(
    spec: Spec, events: Events, weights: Floats, alphas: Floats, watched: Ints | None = None
) -> Floats:
    """Train the weights in place. Give the watched ones, a cue and an outcome a row, by event."""
    watched = np.zeros((0, 2), np.int64) if watched is None else watched
    passes, outcomes = int(spec["passes"]), weights.shape[1]
    tokens = int(events.frequency.sum()) * passes
    cues = float(events.frequency @ (events.cues.lengths[events.order] + 1.0)) * passes
    if (updates := cues * max(outcomes, _LEAST_WIDTH)) > MOST_UPDATES:
        raise ModelError(
            f"Learning {tokens:,} events would take {updates:.1e} updates, and the limit is "
            f"{MOST_UPDATES:.0e}. Use fewer passes, frequency=type, or ndl for the equilibrium."
        )
    require(8 * tokens * len(watched), f"Tracing {tokens:,} events")
    trace = np.empty((tokens if len(watched) else 0, len(watched)))
    if not tokens:
        return trace
    step = learn_events.for_job(2 * cues * outcomes)
    rates = (float(spec["beta1"]), float(spec["beta2"]), float(spec["lambda"]))
    # Unsigned places spare compiled code its checks for negative ones.
    unsigned = Ragged._make(part.astype(np.uint64) for part in events.cues)
    lists = (*unsigned, *events.outcomes)
    width = _WIDTH if len(watched) else min(_WIDTH, max(_LEAST_WIDTH, -(-outcomes // cores())))

    def train(order: Array, traced: Floats, first: int) -> None:
        block = _aligned(weights[:, first : first + width])
        scratch = _aligned(np.zeros((2, block.shape[1])))
        with np.errstate(all="ignore"):
            step(block, first, order, *lists, alphas, *rates, scratch, watched, traced)
        weights[:, first : first + width] = block

    done, pool = 0, ThreadPoolExecutor(cores())
    try:
        with task("Learning") as advance:
            for order in _schedule(spec, events, max(1, int(_CUES_AT_ONCE * tokens / cues))):
                work = partial(train, order.astype(np.uint64), trace[done : done + len(order)])
                starts = range(0, outcomes, width)
                for ready, _ in enumerate(pool.map(work, starts), 1):
                    advance((done + len(order) * ready / len(starts)) / tokens)
                done += len(order)
    finally:
        pool.shutdown(cancel_futures=True)
    if not largest(weights) <= _DIVERGED * rates[-1]:
        raise ModelError(
            "The weights diverge, since each event overshoots its target. Lower alpha: times "
            f"beta and the cues of an event (up to {events.cues.lengths.max():,}), it should "
            "stay below 2."
        )
    return trace


def largest(weights: Floats) -> float:
    return float(np.maximum(weights.max(initial=0), -weights.min(initial=0)))


def _schedule(spec: Spec, events: Events, length: int) -> Iterator[Ints]:
    """The events to learn, in pieces. One of frequency n comes n times in each pass."""
    passes, ends = int(spec["passes"]), np.cumsum(events.frequency)
    total = int(ends[-1])
    if spec["order"] == "arrival":
        for start in range(0, total * passes, length):
            tokens = np.arange(start, min(start + length, total * passes)) % total
            yield events.order[np.searchsorted(ends, tokens, side="right")]
        return
    require(32 * total, f"Shuffling {total:,} events", "Use order=arrival or frequency=type.")
    expanded = np.repeat(events.order, events.frequency)
    # The raw stream of a bit generator, unlike `shuffle`, stays the same in every NumPy.
    stream, together = np.random.PCG64(int(spec["seed"])), max(1, length // total)
    for done in range(0, passes, together):
        keys = stream.random_raw((min(together, passes - done), total))
        shuffled = expanded[np.argsort(keys, kind="stable")].ravel()
        yield from np.split(shuffled, range(length, len(shuffled), length))


def _aligned(matrix: Floats) -> Floats:
    """A copy that starts on a cache line, so that no vector straddles two."""
    buffer = np.empty(matrix.size + 8)
    start = -buffer.ctypes.data % 64 // 8
    copy = buffer[start : start + matrix.size].reshape(matrix.shape)
    copy[:] = matrix
    return copy


@kernel()
def learn_events(
    weights: Floats,
    first: int,
    order: Array,
    cue_offsets: Array,
    cues: Array,
    outcome_offsets: Array,
    outcomes: Array,
    alphas: Floats,
    beta1: float,
    beta2: float,
    lambda_: float,
    scratch: Floats,
    watched: Ints,
    trace: Floats,
) -> None:
    """Rescorla and Wagner (1972), for the outcomes from `first` on.

    With V the activation before the event, each of its cues gains α·β₁·(λ − V) toward an outcome
    that is present, and α·β₂·(0 − V) toward one that is not.
    """
    activation, change, width = scratch[0], scratch[1], weights.shape[1]
    cue_ends, outcome_ends = cue_offsets[1:], outcome_offsets[1:]
    for moment in range(len(order)):
        event = order[moment]
        present = cues[cue_offsets[event] : cue_ends[event]]
        for place in range(width):
            activation[place] = 0.0
        # Four rows at a time keep more reads in flight, and most of the wait is for memory.
        fours = len(present) - len(present) % 4
        for start in range(0, fours, 4):
            a, b, c, d = present[start : start + 4]
            for place in range(width):
                two = weights[a, place] + weights[b, place]
                activation[place] += two + (weights[c, place] + weights[d, place])
        for cue in present[fours:]:
            for place in range(width):
                activation[place] += weights[cue, place]
        for place in range(width):
            change[place] = -beta2 * activation[place]
        for outcome in outcomes[outcome_offsets[event] : outcome_ends[event]]:
            own = outcome - first
            if 0 <= own < width:
                change[own] = beta1 * (lambda_ - activation[own])
        for cue in present:
            alpha = alphas[cue]
            for place in range(width):
                weights[cue, place] += alpha * change[place]
        for pair in range(len(watched)):
            own = watched[pair, 1] - first
            if 0 <= own < width:
                trace[moment, pair] = weights[watched[pair, 0], own]
