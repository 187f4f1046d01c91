"""Models that ask only which features of each exemplar match an item, as AML does."""

from abc import abstractmethod
from collections import defaultdict

import numpy as np

from exemplar_store.core.arrays import Bools, Ints, Ragged, group_rows
from exemplar_store.core.errors import ModelError
from exemplar_store.core.evidence import Evidence, Lookup, Probe, Table
from exemplar_store.core.vocabulary import NO_VALUE, Items
from exemplar_store.models.classifier import Classifier, Describe, Json
from exemplar_store.models.scores import HeldOut, Scorer, Scores
from exemplar_store.models.spec import Spec


class Matcher(Classifier):
    def __init__(self, spec: Spec, evidence: Evidence) -> None:
        super().__init__(spec, evidence)
        for column in (*spec.features, self.layout.outcome):
            if column.separator:
                raise ModelError(
                    f"The column {column.name!r} holds sets, and {spec.name} takes one value in "
                    "each column. Use --model ndl, or leave a feature out with features=.-NAME."
                )
        self.wildcards: Ints = np.full(len(spec.features), NO_VALUE, np.int32)

    @abstractmethod
    def score_against(self, lookup: Lookup, codes: Ints, held_out: HeldOut) -> Scores: ...

    def codes(self, items: Ragged) -> Ints:
        return self.vocabulary.matrix(items, self.layout, self.spec.features)

    def prepare(self, evidence: Evidence, size: int) -> None:
        width = len(self.spec.features)
        for lookup in evidence.lookups(
            self.spec.features, np.zeros((0, width), int), self.wildcards
        ):
            self.warm(lookup, size)

    @abstractmethod
    def warm(self, lookup: Lookup, size: int) -> None: ...

    def score(self, evidence: Evidence, items: Items, held_out: HeldOut) -> Scorer:
        codes = self.codes(items.values)
        distinct, groups = group_rows(
            [*codes.T, held_out.outcomes, held_out.frequency, held_out.entries], len(codes)
        )
        codes, held_out = codes.take(distinct, axis=0), held_out.take(distinct)
        scores = Scores.stack(
            [
                self.score_against(lookup, codes[lookup.items], held_out.take(lookup.items))
                for lookup in evidence.lookups(self.spec.features, codes, self.wildcards)
            ]
        )
        return lambda chosen: scores.take(groups[chosen])

    def groups(self, evidence: Evidence, item: Items) -> tuple[Probe, Table]:
        probe = Probe(self.spec.features, self.codes(item.values)[0], self.wildcards)
        return probe, evidence.groups(probe)

    def exemplars_of(
        self, evidence: Evidence, probe: Probe, matches: Bools, describe: Describe
    ) -> dict[bytes, list[Json]]:
        """The exemplars that match an item in each of these ways, in order of arrival."""
        patterns = evidence.members(probe, matches)
        codes = self.codes(patterns.values)
        names = [feature.name for feature in self.spec.features]
        texts = self.vocabulary.texts
        found: dict[bytes, list[Json]] = defaultdict(list)
        ways = probe.matches(codes)
        for way, row, exemplars in zip(ways, codes.tolist(), describe(patterns), strict=True):
            values = dict(zip(names, (texts[value] for value in row), strict=True))
            found[way.tobytes()] += [exemplar | {"values": values} for exemplar in exemplars]
        return {way: sorted(group, key=lambda e: e["position"]) for way, group in found.items()}
