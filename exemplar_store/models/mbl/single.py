"""A poll that stands ready for one item after another."""

from collections.abc import Callable, Sequence
from functools import partial
from struct import Struct
from typing import Any

import numpy as np

from exemplar_store.core.vocabulary import NOVEL
from exemplar_store.models.mbl.polls import Poll
from exemplar_store.models.mbl.search import EXACT, Found
from exemplar_store.models.mbl.voting import Results, Tally
from exemplar_store.models.scores import Vote

# Binding the kernel to its arrays costs as much as it saves over this many votes.
_VOTES_UNBOUND = 100


class StandingPoll:
    """Keeps the kernel's arrays, which take far longer to set up than one search takes.

    The poll's items between them hold every value that may be asked about.
    """

    def __init__(self, poll: Poll, takes_novel: Sequence[bool]) -> None:
        self._poll = poll
        self._need_text = [place for place, takes in enumerate(takes_novel) if not takes]
        self._levels: list[int] = poll.space.trie.levels.tolist()
        self._probes: list[dict[int, int]] = []
        if poll.metrics:
            codes, probes = poll.queries.codes.T.tolist(), poll.queries.probes.T.tolist()
            self._probes = [dict(zip(*c, strict=True)) for c in zip(codes, probes, strict=True)]
        self._idle: list[_Booth] = []

    def __call__(self, values: Sequence[int]) -> Vote | None:
        if self._need_text and NOVEL in map(values.__getitem__, self._need_text):
            return None
        try:
            booth = self._idle.pop()
        except IndexError:
            booth = _Booth(self._poll)
        codes = list(map(values.__getitem__, self._levels))
        booth.put_codes(*codes)
        if self._probes:
            booth.put_probes(*map(dict.__getitem__, self._probes, codes))
        booth.vote()
        offsets, outcomes, votes, winners, nearest = booth.results
        size, distance = offsets[1], 0.0 if nearest[0] == EXACT else nearest[0]
        vote = outcomes[:size].tolist(), votes[:size].tolist(), winners[0], distance
        self._idle.append(booth)
        return vote


class _Booth:
    """The arrays of one thread. Their buffers are quicker to use, a few numbers at a time."""

    def __init__(self, poll: Poll) -> None:
        space, metrics, first = poll.space, poll.metrics, poll.queries.take(np.arange(1))
        queries = first._replace(codes=first.codes.copy(), probes=first.probes.copy())
        self.put_codes, self.put_probes = (
            partial(Struct(f"{array.size}{array.dtype.char}").pack_into, array.data, 0)
            for array in (queries.codes, queries.probes)
        )
        found, results = Found.sized(space, metrics), Results.sized(space, 1)
        self.results: list[Any] = [array.data for array in results]
        self._arguments = (
            space,
            metrics,
            queries,
            poll.rule,
            found,
            Tally.sized(space, found),
            results,
        )
        self._poll, self._votes = poll, 0
        self._bound: Callable[[], None] | None = None

    def vote(self) -> None:
        if self._bound:
            return self._bound()
        kernel, self._votes = self._poll.kernel, self._votes + 1
        if self._votes > _VOTES_UNBOUND:
            self._bound = kernel.bound(*self._arguments)
        return kernel.for_job(self._poll.steps)(*self._arguments)
