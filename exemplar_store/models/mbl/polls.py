"""Running the kernels over many items."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Array, Ints, Ragged, group_rows
from exemplar_store.models.kernels import Kernel, in_chunks
from exemplar_store.models.mbl.differences import Metrics
from exemplar_store.models.mbl.search import EXACT, Found, Queries, Space
from exemplar_store.models.mbl.voting import Results, Rule, Tally
from exemplar_store.models.scores import Scores

VotingKernel = Kernel[[Space, Metrics | None, Queries, Rule, Found, Tally, Results], None]


class Polled(NamedTuple):
    scores: Scores
    winners: Ints


@dataclass(frozen=True)
class Poll:
    """Some items, whose neighbours are sought in one space and vote by one rule."""

    items: Ints
    """Their places among all the items."""
    kernel: VotingKernel
    space: Space
    metrics: Metrics | None
    queries: Queries
    rule: Rule
    steps: float
    """A rough cost of one item."""
    details: Mapping[str, Array] = field(default_factory=dict)
    alike: Ints | None = None
    """Items with the same number here get the same votes, so that one can stand for all."""

    def take(self, chosen: Ints) -> "Poll":
        return replace(
            self,
            items=self.items[chosen],
            queries=self.queries.take(chosen),
            details={name: figures[chosen] for name, figures in self.details.items()},
            alike=None if self.alike is None else self.alike[chosen],
        )

    def run(self) -> Polled:
        if self.alike is not None:
            first, groups = group_rows([self.alike], len(self.alike))
            scores, winners = replace(self.take(first), alike=None).run()
            scores = scores.take(groups)
            return Polled(
                scores._replace(details={**scores.details, **self.details}), winners[groups]
            )
        size = len(self.queries.codes)
        function = self.kernel.for_job(size * self.steps)
        parts = in_chunks(
            lambda chunk: self._run(function, self.queries.take(chunk))[0],
            size,
            self.steps + len(self.space.outcome_frequency),
        )
        scores = Scores.stack([part.scores for part in parts])
        winners = np.concatenate([part.winners for part in parts])
        return Polled(scores._replace(details={**scores.details, **self.details}), winners)

    def warm(self, size: int) -> None:
        """Load the kernel, if so many items will need it compiled."""
        self._run(self.kernel.for_job(size * self.steps), self.queries)

    def traced(self) -> tuple[Found, Tally]:
        """The working state after the vote on a single item."""
        return self._run(self.kernel.for_job(self.steps), self.queries)[1:]

    def _run(self, function: Callable[..., None], queries: Queries) -> tuple[Polled, Found, Tally]:
        found = Found.sized(self.space, self.metrics)
        tally, results = (
            Tally.sized(self.space, found),
            Results.sized(self.space, len(queries.codes)),
        )
        function(self.space, self.metrics, queries, self.rule, found, tally, results)
        used = results.offsets[-1]
        outcomes = Ragged(results.offsets, results.outcomes[:used].copy())
        details = {"distance": np.where(results.nearest == EXACT, 0.0, results.nearest)}
        scores = Scores(outcomes, results.votes[:used].copy(), details)
        return Polled(scores, results.winners), found, tally


def split(columns: Sequence[Ints], size: int) -> Iterator[Ints]:
    """The places of the items that agree in these columns, group by group."""
    groups = group_rows(columns, size)[1]
    yield from np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
