"""IB2: IB1 over the first few exemplars, and each later one that those before it got wrong."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from exemplar_store.core.arrays import Ints, group_rows, sum_by
from exemplar_store.core.evidence import Evidence, Lookup, Table
from exemplar_store.core.exemplars import Exemplars
from exemplar_store.core.patterns import Patterns
from exemplar_store.core.progress import task
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.classifier import Describe, Json
from exemplar_store.models.kernels import kernel
from exemplar_store.models.mbl.differences import Metrics, between_profiles
from exemplar_store.models.mbl.ib1 import IB1
from exemplar_store.models.mbl.polls import Poll
from exemplar_store.models.mbl.search import Found, Queries, Space
from exemplar_store.models.mbl.trie import Rows, Trie
from exemplar_store.models.mbl.values import Coded
from exemplar_store.models.mbl.voting import HELPERS, Results, Rule, Tally, classify
from exemplar_store.models.scores import HeldOut
from exemplar_store.models.spec import Spec

# The fewest and the most candidates for which a trie is built. They slow the search till stored.
_BLOCKS = (64, 50_000)


class IB2(IB1):
    def __init__(self, spec: Spec, evidence: Evidence) -> None:
        assert isinstance(evidence, Snapshot)
        exemplars, first = evidence.exemplars, IB1(spec, evidence)
        before = np.cumsum(exemplars.frequency) - exemplars.frequency
        given = (int(spec["bootstrap"]) - before).clip(0, exemplars.frequency)
        stored = _filtered(first, exemplars, given)
        # As in TiMBL, the statistics count an added exemplar twice.
        counted = replace(exemplars, frequency=exemplars.frequency + stored - given)
        super().__init__(spec, Snapshot.of_exemplars(counted))
        self.order = first.order
        self._stored = replace(exemplars, frequency=stored).take(stored > 0)
        rows = exemplars.patterns.values.take(self._stored.rows)
        self._table = Table(
            self.values.coded(Items(rows)).codes, rows.lasts, self._stored.frequency
        )

    def lookups(self, evidence: Evidence, codes: Ints) -> Iterator[Lookup]:
        yield Lookup(slice(len(codes)), self._table, Table.empty(len(self.features)))

    def explain(
        self, evidence: Evidence, item: Items, held_out: HeldOut, describe: Describe
    ) -> Json:
        def stored(patterns: Patterns) -> list[list[Json]]:
            return self._stored.take(self._stored.of_patterns(patterns.ids)).described(patterns.ids)

        return super().explain(evidence, item, held_out, stored)

    def reasons(self, poll: Poll, neighbours: list[Json]) -> Json:
        return {"stored": int(self._stored.frequency.sum())}


def _filtered(model: IB1, exemplars: Exemplars, given: Ints) -> Ints:
    """How many tokens of each exemplar are stored, given some from the start."""
    values = exemplars.patterns.values.take(exemplars.rows)
    codes, outcomes = model.values.coded(Items(values)).codes, values.lasts
    stored, outcome_frequency = given.copy(), model.outcome_frequency.copy()
    waiting, done = np.flatnonzero(given < exemplars.frequency), 0
    with task("Choosing exemplars") as advance:
        while done < len(waiting):
            held = np.flatnonzero(stored)
            block = waiting[done : done + int(np.clip(len(held) // 2, *_BLOCKS))]
            # The trie has the block's rows as well, with a frequency of 0 until they are stored.
            both, levels = np.concatenate([held, block]), model.levels
            columns = codes[both].take(levels, axis=1)
            first, places = group_rows([*columns.T, outcomes[both]], len(both))
            frequency = sum_by(places[: len(held)], stored[held], len(first))
            kinds = outcomes[both[first]].astype(np.int32)
            trie = Trie.of(Rows(columns[first], kinds, frequency, np.zeros(0)), levels)
            space = model.space(trie, Table.empty(len(levels)), model.order)
            space = space._replace(outcome_frequency=outcome_frequency)
            items = Coded(codes[block], ()), HeldOut.nothing(len(block))
            poll = model.poll(space, *items, model.weights[None])
            found, tokens = Found.sized(space, poll.metrics), (exemplars.frequency - given)[block]
            state = found, Tally.sized(space, found), Results.sized(space, 1)
            store_mistakes.for_job(len(block) * poll.steps)(
                space, poll.metrics, poll.queries, poll.rule, *state, places[len(held) :], tokens
            )
            stored[block] += tokens
            done += len(block)
            advance(done / len(waiting))
    return stored


@kernel(*HELPERS, apart=[between_profiles])
def store_mistakes(
    space: Space,
    metrics: Metrics | None,
    queries: Queries,
    rule: Rule,
    found: Found,
    tally: Tally,
    results: Results,
    rows: Ints,
    tokens: Ints,
) -> None:
    """Store each item's tokens in its row until it comes out right. Leave how many in `tokens`."""
    for index in range(len(rows)):
        row, stored = rows[index], 0
        outcome = space.outcome_places[space.trie.rows.outcomes[row]]
        while stored < tokens[index]:
            classify(space, metrics, queries, index, rule, found, tally, results, 0)
            if results.winners[0] == outcome:
                break
            space.trie.rows.frequency[row] += 1
            space.outcome_frequency[outcome] += 1
            stored += 1
        tokens[index] = stored
