"""IB1: the exemplars at the k nearest distances vote (Daelemans and van den Bosch 2005)."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from exemplar_store.core.arrays import Floats, Ints, Ragged
from exemplar_store.core.evidence import Evidence, Lookup, Table
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.classifier import Describe, Json
from exemplar_store.models.kernels import in_chunks
from exemplar_store.models.matching import Matcher
from exemplar_store.models.mbl.trie import (
    EPSILON,
    NEIGHBOURS,
    Found,
    Query,
    Rows,
    Trie,
    nearest_neighbours,
)
from exemplar_store.models.mbl.weighting import Contingency
from exemplar_store.models.scores import HeldOut, Scores
from exemplar_store.models.spec import Spec


class IB1(Matcher):
    def __init__(self, spec: Spec, evidence: Evidence) -> None:
        super().__init__(spec, evidence)
        self._k, self._method = int(spec["k"]), spec["weighting"]
        self._values = [evidence.held(feature) for feature in spec.features]
        self._value_places = np.zeros(len(self.vocabulary), np.int64)
        for values in self._values:
            self._value_places[values] = np.arange(len(values))
        ratios = np.array([table.weight("gr") for table in self._tables])
        # TiMBL's feature order, whatever the weighting.
        per_value = ratios / [len(values) for values in self._values]
        self._sum_order = np.argsort(-per_value, kind="stable")
        if self._method in ("gr", "none"):
            self.weights = ratios if self._method == "gr" else np.ones(len(ratios))
        else:
            self.weights = np.array([table.weight(self._method) for table in self._tables])
        # Heavy features first prune the most.
        self._levels = np.lexsort((-per_value, -self.weights))
        self.sort_order = self._levels.tolist()

    @cached_property
    def _tables(self) -> list[Contingency]:
        cues, outcomes, counts = self.counts.cue_outcome
        columns = self.vocabulary.columns[cues]
        values, outcomes = self._value_places[cues], self.outcome_places[outcomes]
        order = np.lexsort((outcomes, values, columns))
        ids = [feature.id for feature in self.spec.features]
        bounds = np.searchsorted(columns[order], np.add.outer([0, 1], ids)).T
        parts = (order[start:end] for start, end in bounds)
        return [Contingency(values[part], outcomes[part], counts[part]) for part in parts]

    def warm(self, lookup: Lookup, size: int) -> None:
        nothing = np.zeros((0, len(self.weights)), np.int32)
        search = nearest_neighbours.for_job(size * self._steps(lookup.table))
        self._run(search, lookup, nothing, HeldOut.nothing(0), self.weights[None])

    def score_against(self, lookup: Lookup, codes: Ints, held_out: HeldOut) -> Scores:
        weights = self._weights_without(codes, held_out)
        steps = self._steps(lookup.table) + len(lookup.delta) * len(self.weights)
        search = nearest_neighbours.for_job(len(codes) * steps)
        self._trie(lookup.table)

        def score(chunk: slice) -> Scores:
            own = weights[chunk] if len(weights) > 1 else weights
            return self._run(search, lookup, codes[chunk], held_out.take(chunk), own)[0]

        return Scores.stack(in_chunks(score, len(codes), steps + len(self.outcomes)))

    def explain(
        self, evidence: Evidence, item: Items, held_out: HeldOut, describe: Describe
    ) -> Json:
        probe, groups = self.groups(evidence, item)
        lookup = Lookup(slice(1), groups, Table.empty(len(self.weights)))
        search = nearest_neighbours.for_job(self._steps(groups))
        weights = self._weights_without(probe.values[None], held_out)
        _, found = self._run(search, lookup, probe.values[None], held_out, weights)
        voters = np.flatnonzero(found.neighbour_ring[: found.sizes[NEIGHBOURS]])
        trie = self._trie(groups)
        codes = trie.rows.codes[found.neighbour_row[voters]][:, np.argsort(trie.levels)]
        matches = probe.matches(codes)
        distances = found.neighbour_distance[voters].clip(0).tolist()
        distance_of = dict(zip((way.tobytes() for way in matches), distances, strict=True))
        names = [feature.name for feature in self.spec.features]

        neighbours: list[Json] = []
        for way, exemplars in self.exemplars_of(evidence, probe, matches, describe).items():
            differs = [name for name, same in zip(names, way, strict=True) if not same]
            neighbours += [
                e | {"distance": distance_of[way], "differs": differs} for e in exemplars
            ]
        neighbours.sort(key=lambda neighbour: (neighbour["distance"], neighbour["position"]))
        ring, start = 0, -1.0
        for neighbour in neighbours:
            if neighbour["distance"] - start >= EPSILON:
                ring, start = ring + 1, neighbour["distance"]
            neighbour["ring"] = ring
        return {
            "weights": dict(zip(names, self.weights.tolist(), strict=True)),
            "widened": ring > self._k,
            "neighbours": neighbours,
        }

    def _steps(self, table: Table) -> int:
        """A rough cost of one item's search."""
        return len(self.weights) * min(len(table), 200 * self._k)

    def _trie(self, table: Table) -> Trie:
        # Any order of levels gives the same answers, so a trie outlives the weights that shaped it.
        key = f"trie by {self._method}"
        if key not in table.indexes:
            table.indexes[key] = Trie.of(table, self._levels)
        trie: Trie = table.indexes[key]
        return trie

    def _weights_without(self, codes: Ints, held_out: HeldOut) -> Floats:
        if self._method == "none" or not held_out.frequency.any():
            return self.weights[None]
        return np.column_stack(
            [
                table.weights_without(self._method, self._value_places[values], *held_out[:2])
                for table, values in zip(self._tables, codes.T, strict=True)
            ]
        )

    def _run(
        self,
        search: Callable[..., None],
        lookup: Lookup,
        codes: Ints,
        held_out: HeldOut,
        weights: Floats,
    ) -> tuple[Scores, Found]:
        trie = self._trie(lookup.table)
        delta = Rows.of(lookup.delta, trie.levels)
        query = Query(
            codes.take(trie.levels, axis=1),
            weights.take(trie.levels, axis=1),
            held_out.outcomes,
            held_out.frequency,
            np.argsort(trie.levels)[self._sum_order],
            self.outcome_places,
            self._k,
        )
        found = Found.sized(
            len(lookup.table), len(lookup.delta), len(self.weights), len(self.outcomes)
        )
        offsets = np.zeros(len(codes) + 1, np.int64)
        room = len(codes) * len(self.outcomes)
        outcomes, votes = np.empty(room, np.int32), np.empty(room)
        search(trie, delta, query, found, offsets, outcomes, votes)
        used = offsets[-1]
        return Scores(Ragged(offsets, outcomes[:used].copy()), votes[:used].copy()), found
