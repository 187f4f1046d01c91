"""A poll that stands ready for one item after another."""

from collections.abc import Sequence

import numpy as np

from exemplar_store.core.arrays import Ints
from exemplar_store.core.vocabulary import NOVEL
from exemplar_store.models.mbl.polls import Poll
from exemplar_store.models.mbl.search import EXACT, Found
from exemplar_store.models.mbl.voting import Results, Tally
from exemplar_store.models.scores import Vote


class StandingPoll:
    """Keeps the kernel's arrays, which take far longer to set up than one search takes.

    The poll's items between them hold every value that may be asked about.
    """

    def __init__(self, poll: Poll, takes_novel: Sequence[bool]) -> None:
        self._poll, self._takes_novel = poll, takes_novel
        self._levels: list[int] = poll.space.trie.levels.tolist()
        self._probes: list[dict[int, int]] = []
        if poll.metrics:
            columns = zip(
                poll.queries.codes.T.tolist(), poll.queries.probes.T.tolist(), strict=True
            )
            self._probes = [dict(zip(*column, strict=True)) for column in columns]
        self._idle: list[_Booth] = []

    def __call__(self, values: Sequence[int]) -> Vote | None:
        poll, codes = self._poll, [values[place] for place in self._levels]
        if NOVEL in values and not all(
            takes for takes, value in zip(self._takes_novel, values, strict=True) if value == NOVEL
        ):
            return None
        try:
            booth = self._idle.pop()
        except IndexError:
            booth = _Booth(poll)
        booth.codes[:] = codes
        if self._probes:
            booth.probes[:] = list(map(dict.__getitem__, self._probes, codes))
        poll.kernel.for_job(poll.steps)(*booth.arguments)
        offsets, outcomes, votes, winners, nearest = booth.results
        size, distance = offsets.item(1), nearest.item()
        vote = Vote(
            outcomes[:size].tolist(),
            votes[:size].tolist(),
            winners.item(),
            0.0 if distance == EXACT else distance,
        )
        self._idle.append(booth)
        return vote


class _Booth:
    """The arrays of one thread."""

    def __init__(self, poll: Poll) -> None:
        space, metrics = poll.space, poll.metrics
        first = poll.queries.take(np.arange(1))
        queries = first._replace(codes=first.codes.copy(), probes=first.probes.copy())
        self.codes: Ints = queries.codes[0]
        self.probes: Ints = queries.probes[0]
        found, self.results = Found.sized(space, metrics), Results.sized(space, 1)
        tally = Tally.sized(space, found)
        self.arguments = space, metrics, queries, poll.rule, found, tally, self.results
