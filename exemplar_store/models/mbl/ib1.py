"""IB1: the exemplars at the k nearest distances vote (Daelemans 2000, section 2.1)."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from exemplar_store.core.arrays import Floats, Ints, group_rows
from exemplar_store.core.errors import ModelError
from exemplar_store.core.evidence import Evidence, Lookup, Probe, Table
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import NO_VALUE, NOVEL, Items
from exemplar_store.models.classifier import Classifier, Describe, Json
from exemplar_store.models.mbl.differences import EPSILON
from exemplar_store.models.mbl.exemplar_weights import ExemplarWeights
from exemplar_store.models.mbl.features import Feature
from exemplar_store.models.mbl.neighbours import listed
from exemplar_store.models.mbl.polls import Poll, VotingKernel, split
from exemplar_store.models.mbl.profiles import Profiler
from exemplar_store.models.mbl.search import Queries, Space
from exemplar_store.models.mbl.settings import BY_OUTCOMES, BY_VECTOR
from exemplar_store.models.mbl.single import StandingPoll
from exemplar_store.models.mbl.trie import Rows, Trie
from exemplar_store.models.mbl.values import Coded, Values
from exemplar_store.models.mbl.voting import DECAYS, Rule, nearest_neighbours
from exemplar_store.models.options import Need
from exemplar_store.models.scores import HeldOut, Scorer, Scores, Voter
from exemplar_store.models.spec import Spec


class IB1(Classifier):
    """The rest of the family differ from it in which exemplars are polled, and how."""

    kernel: VotingKernel = nearest_neighbours

    def __init__(self, spec: Spec, evidence: Evidence) -> None:
        super().__init__(spec, evidence)
        if self.layout.outcome.separator:
            raise ModelError(
                f"The outcome {self.layout.outcome.name!r} holds sets, and {spec.name} predicts "
                "one outcome for each item. Use --model ndl."
            )
        self.selection = "random ties" if "ties" in spec.options else "plurality"
        self.values = Values(spec.features, evidence)
        self.features = [
            Feature(spec, self.values, place, self.outcome_places)
            for place in range(len(spec.features))
        ]
        self._method = spec.options.get("weighting", "none")
        weights = np.array([feature.weight(self._method) for feature in self.features])
        self.weights = self.adjusted(weights)
        """Of each feature. A binary feature has 1 here, and its weights by value."""
        ratios = weights if self._method == "gr" else [f.weight("gr") for f in self.features]
        per_value = self._diversified(np.array(ratios)) / [len(f.ids) for f in self.features]
        self.order: Ints = np.argsort(-per_value, kind="stable")
        """TiMBL's order of the features, in which their differences are added up."""
        self.levels: Ints = np.lexsort((-per_value, -self.weights))
        """The trie's order. Heavy features first prune the most."""
        self._profiler = None
        if "metric" in spec.options and any(f.metric != "overlap" for f in self.features):
            self._profiler = Profiler(spec, self.features, self.values)
        self._exemplar_weights = None
        if "exemplar_weights" in spec.options:
            assert isinstance(evidence, Snapshot)
            self._exemplar_weights = ExemplarWeights(evidence.exemplars, self.values)

    @cached_property
    def rule(self) -> Rule:
        options = self.spec.options
        k, exact = int(options["k"]), options.get("exact") == "true"
        return Rule(
            k,
            DECAYS.index(options["decay"]),
            float(options.get("alpha", 1)),
            float(options.get("beta", 1)),
            shortcut=exact or (k == 1 and "exact" not in options),
            widens=True,
            widens_shortcut=not exact,
        )

    @property
    def exhaustive(self) -> bool:
        """Whether a search has to read every row."""
        return self.features[0].metric in BY_VECTOR

    def named_weights(self) -> dict[str, float]:
        """By feature, and for a binary feature by `feature=value`."""
        named = {}
        for place, feature in enumerate(self.features):
            name = feature.column.name
            if self._profiler and feature.metric == "binary":
                weights = (self._profiler.value_weights(feature) * self.weights[place]).tolist()
                for value, weight in zip(feature.ids.tolist(), weights, strict=True):
                    named[f"{name}={self.values.text(place, value)}"] = weight
            else:
                named[name] = float(self.weights[place])
        return named

    def prepare(self, evidence: Evidence, size: int) -> None:
        nothing = Coded(np.zeros((0, len(self.features)), np.int32), ())
        for lookup in self.lookups(evidence, nothing.codes):
            space = self.space(self.trie(lookup.table, self.levels), lookup.delta, self.order)
            self.warm(self.poll(space, nothing, HeldOut.nothing(0), self.weights[None]), size)

    def warm(self, empty: Poll, size: int) -> None:
        empty.warm(size)

    def score(self, evidence: Evidence, items: Items, held_out: HeldOut) -> Scorer:
        codes, novel = self.values.coded(items)
        # Sorted like the trie, so that items that are close in time share cache lines.
        columns = [codes[:, place] for place in self.levels]
        distinct, groups = group_rows(
            [*columns, held_out.outcomes, held_out.frequency, held_out.entries], len(codes)
        )
        codes, held_out = codes.take(distinct, axis=0), held_out.take(distinct)
        parts, places, done = [], np.empty(len(codes), np.int64), 0
        for lookup in self.lookups(evidence, codes):
            served = Coded(codes[lookup.items], novel), held_out.take(lookup.items)
            for poll in self.polls(lookup, *served):
                parts.append(poll.run().scores)
                places[lookup.items][poll.items] = done + np.arange(len(poll.items))
                done += len(poll.items)
        scores, places = Scores.stack(parts), places[groups]
        return lambda chosen: scores.take(places[chosen])

    def voter(self, evidence: Evidence) -> Voter | None:
        if type(self) is not IB1 or self.selection != "plurality" or not self._competing.all():
            return None
        # The other metrics need a profile of each value, so the poll is set up with all of them.
        size = 1 + (max(len(feature.ids) for feature in self.features) if self._profiler else 0)
        codes = np.full((size, len(self.features)), NOVEL, np.int32)
        for place, feature in enumerate(self.features) if self._profiler else ():
            codes[: len(feature.ids), place] = feature.ids
        (lookup,) = self.lookups(evidence, codes[:1])
        (poll,) = self.polls(lookup, Coded(codes, [""]), HeldOut.nothing(size))
        blind_to_text = ("overlap", "binary", *BY_OUTCOMES)
        return StandingPoll(poll, [feature.metric in blind_to_text for feature in self.features])

    def explain(
        self, evidence: Evidence, item: Items, held_out: HeldOut, describe: Describe
    ) -> Json:
        coded, features = self.values.coded(item), self.spec.features
        probe = Probe(features, coded.codes[0], np.full(len(features), NO_VALUE))
        if by_masks := self.spec.need == Need.MASKS:
            lookup = Lookup(slice(1), evidence.groups(probe), Table.empty(len(features)))
        else:
            assert isinstance(evidence, Snapshot)
            # A row of the delta can stand in for another, so it would not do for naming them.
            (lookup,) = self.lookups(evidence.merged, coded.codes)
        (poll,) = self.polls(lookup, coded, held_out)
        neighbours = listed(self.explained(poll), probe, evidence, self.values, by_masks, describe)
        weights = self.weights_without(coded, held_out)[0].tolist()
        names = [feature.name for feature in features]
        return {
            "weights": dict(zip(names, weights, strict=True)),
            "metrics": dict(zip(names, (f.metric for f in self.features), strict=True)),
            "order": [names[place] for place in poll.space.trie.levels[poll.space.sum_order]],
            "widened": neighbours[-1]["ring"] > self.explained(poll).rule.k,
            "neighbours": neighbours,
        } | self.reasons(poll, neighbours)

    def explained(self, poll: Poll) -> Poll:
        """The poll whose voters an explanation lists."""
        return poll

    def reasons(self, poll: Poll, neighbours: list[Json]) -> Json:
        """What an explanation says besides."""
        return {}

    def lookups(self, evidence: Evidence, codes: Ints) -> Iterator[Lookup]:
        return self.values.lookups(evidence, codes)

    def adjusted(self, weights: Floats) -> Floats:
        """From the weights that the counts give, in the last axis, to those that are used."""
        return self._diversified(weights)

    def weights_without(self, items: Coded, held_out: HeldOut) -> Floats:
        """The weights for each item, or one row of them for all."""
        if (
            self._method == "none"
            or "statistics" in self.spec.options
            or not held_out.frequency.any()
        ):
            return self.weights[None]
        by_feature = [
            feature.weights_without(self._method, ids, held_out)
            for feature, ids in zip(self.features, items.codes.T, strict=True)
        ]
        return self.adjusted(np.column_stack(by_feature))

    def polls(self, lookup: Lookup, items: Coded, held_out: HeldOut) -> Iterator[Poll]:
        """Polls that between them take each item once."""
        weights = self.weights_without(items, held_out)
        space = self.space(self.trie(lookup.table, self.levels), lookup.delta, self.order)
        if not (self._profiler and self._profiler.binary and held_out.frequency.any()):
            yield self.poll(space, items, held_out, weights)
            return
        # The weight of every value depends on the outcome that is held out.
        for alike in split(held_out[:2], len(items.codes)):
            yield self.poll(space, items, held_out, weights, alike)

    def trie(self, table: Table, levels: Ints) -> Trie:
        # Any order of levels gives IB1's answers, so a trie outlives the weights that shaped it.
        given = tuple(feature.given_weight for feature in self.features)
        even = [feature.metric == "overlap" for feature in self.features]
        return Trie.kept(table, levels, (self._method, given), self.exhaustive, even)

    def space(self, trie: Trie, delta: Table, order: Ints) -> Space:
        stretch = 1.0
        if self._exemplar_weights:
            trie = trie._replace(rows=self._exemplar_weights.on(trie.rows, trie.levels))
            stretch = float(trie.rows.weights.max()) + EPSILON
        changes, sum_order = Rows.of(delta, trie.levels), np.argsort(trie.levels)[order]
        return Space(trie, changes, sum_order, stretch, self.outcome_places, self.outcome_frequency)

    def poll(
        self,
        space: Space,
        items: Coded,
        held_out: HeldOut,
        weights: Floats,
        chosen: Ints | None = None,
    ) -> Poll:
        """IB1's poll of the chosen items, or of all."""
        if chosen is None:
            chosen = np.arange(len(items.codes))
        else:
            items, held_out = Coded(items.codes[chosen], items.novel), held_out.take(chosen)
            weights = weights[chosen] if len(weights) > 1 else weights
        levels, own_weights = space.trie.levels, np.ones(1)
        if self._exemplar_weights:
            own_weights = self._exemplar_weights.without(held_out.entries)
        metrics = None
        probes: Ints = np.zeros((1, len(levels)), np.int64)
        if self._profiler:
            metrics, probes = self._profiler.metrics(items, held_out, levels)
        queries = Queries(
            items.codes.take(levels, axis=1),
            probes,
            weights.take(levels, axis=1),
            np.zeros(1, np.int64),
            held_out.outcomes,
            held_out.frequency,
            own_weights,
        )
        rows = len(space.trie.rows.codes)
        if not self.exhaustive:
            rows = min(rows, (200 if metrics is None else 500) * self.rule.k)
        steps = len(levels) * (rows + len(space.delta.codes))
        if (first := self.features[levels[0]]).metric != "overlap":
            # Where values differ by degrees, a search compares all those of the first level.
            steps += 30 * len(first.ids)
        return Poll(chosen, self.kernel, space, metrics, queries, self.rule, steps)

    def _diversified(self, weights: Floats) -> Floats:
        if "diversify" not in self.spec.options:
            return weights
        shifted: Floats = weights - weights.min(axis=-1, keepdims=True) + EPSILON
        return shifted
