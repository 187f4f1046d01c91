"""Analogical Modeling: exemplars in homogeneous supracontexts point at each other."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from exemplar_store.core.arrays import Array, Bools, Ints, Ragged, group_rows, offsets_of, spans
from exemplar_store.core.errors import ModelError
from exemplar_store.core.evidence import Evidence, Lookup, Probe, Table
from exemplar_store.core.patterns import Patterns
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import NO_VALUE, Items
from exemplar_store.models.am.gangs import Gang, explanation
from exemplar_store.models.am.numbers import Pointers
from exemplar_store.models.am.scoring import WORK_LIMIT, Counting, Own
from exemplar_store.models.am.subcontexts import Comparison, Rows, packed
from exemplar_store.models.classifier import Classifier, Describe, Json
from exemplar_store.models.options import Need
from exemplar_store.models.scores import HeldOut, Scorer, Scores
from exemplar_store.models.spec import Spec

if TYPE_CHECKING:
    from exemplar_store.models.am.recall import Recall

# With more, a score could pass the range of floating point, in which probabilities are given.
MOST_FEATURES = 500

Mask = tuple[int, ...]


class AML(Classifier):
    def __init__(self, spec: Spec, evidence: Evidence) -> None:
        super().__init__(spec, evidence)
        for column in (*spec.features, self.layout.outcome):
            if column.separator:
                raise ModelError(
                    f"The column {column.name!r} holds sets, and {spec.name} takes one value in "
                    "each column. Use --model ndl, or leave a feature out with features=.-NAME."
                )
        if len(spec.features) > MOST_FEATURES:
            raise ModelError(
                f"AML takes at most {MOST_FEATURES} features, and the model has "
                f"{len(spec.features)}. Choose some with aml:features=a+b or aml:features=.-c."
            )
        missing = self.vocabulary.missing(spec.features)
        self._wildcards = missing if spec["nulls"] == "match" else np.full_like(missing, NO_VALUE)
        if spec["selection"] == "random":
            self.selection = "random"
        self._comparison = Comparison(spec["nulls"], spec["given"] == "exclude", missing)
        quadratic = spec["counting"] == "quadratic"
        work_limit = int(spec.options.get("work_limit", WORK_LIMIT))
        self._counting = Counting(self._comparison, quadratic, self.outcome_places, work_limit)
        names, texts = [feature.name for feature in spec.features], self.vocabulary.texts
        self._names = names
        # A whole run's explanations list the same exemplars over and over.
        self._values = lru_cache(20_000)(
            lambda row: {name: texts[value] for name, value in zip(names, row, strict=True)}
        )
        self._patterns: Rows | None = None
        self._recall: Recall | None = None
        self._decimals = 0
        if spec.need == Need.EXEMPLARS:
            from exemplar_store.models.am import recall

            assert isinstance(evidence, Snapshot)
            self._recall = recall.Recall(spec, evidence.exemplars)
            self._decimals = self._recall.places * (1 + quadratic)

    def prepare(self, evidence: Evidence, size: int) -> None:
        nothing = np.zeros((0, len(self._names)), np.int32)
        for lookup in evidence.lookups(self.spec.features, nothing, self._wildcards):
            self._counting.sweeping(_rows(lookup), nothing, size)

    def score(self, evidence: Evidence, items: Items, held_out: HeldOut) -> Scorer:
        codes, recall = self._codes(items.values), self._recall
        alike = [*codes.T, held_out.outcomes, held_out.frequency, held_out.entries]
        # Beside a column of sets, all novel values have one code, yet each item has its own draw.
        seeds = self.seeds(items) if recall and recall.chance < 1 else np.zeros(len(codes), int)
        alike.append(np.unique(seeds, return_inverse=True)[1])
        distinct, groups = group_rows(alike, len(codes))
        codes, held_out = codes.take(distinct, axis=0), held_out.take(distinct)
        outcomes, entries = self.outcomes[held_out.outcomes], held_out.entries
        if recall is None:
            parts = []
            for lookup in evidence.lookups(self.spec.features, codes, self._wildcards):
                own = Own(outcomes[lookup.items], held_out.frequency[lookup.items])
                parts.append(self._counting.scores(_rows(lookup), codes[lookup.items], own))
            scores = Scores.stack(parts)
        else:
            scores = self._recalled(recall, codes, outcomes, entries, seeds[distinct])
        scores = self._completed(scores)
        return lambda chosen: scores.take(groups[chosen])

    def _recalled(
        self, recall: "Recall", codes: Ints, outcomes: Ints, entries: Ints, seeds: Ints
    ) -> Scores:
        """Score together the items that recall the same exemplars, and the rest one by one."""
        alone = recall.differs_without(entries)
        shared, single, parts = np.flatnonzero(~alone), np.flatnonzero(alone), []

        def recalled(place: int) -> tuple[Rows, int, int]:
            item = single[place]
            return recall.rows_of(recall.tokens(int(seeds[item]), int(entries[item]))), 0, 0

        if len(shared):
            own = Own(outcomes[shared], recall.amounts_of(entries[shared]))
            parts.append(self._counting.scores(recall.rows, codes[shared], own))
        if len(single):
            parts.append(self._counting.one_by_one(recall.rows, codes[single], recalled))
        return Scores.stack(parts).take(np.argsort(np.append(shared, single)))

    def explain(
        self, evidence: Evidence, item: Items, held_out: HeldOut, describe: Describe
    ) -> Json:
        codes, recall = self._codes(item.values)[0], self._recall
        probe = Probe(self.spec.features, codes, self._wildcards)
        own = (int(self.outcomes[held_out.outcomes[0]]), int(held_out.frequency[0]))
        if recall:
            tokens = recall.tokens(int(self.seeds(item)[0]), int(held_out.entries[0]))
            rows, own = recall.rows_of(tokens), (0, 0)
        elif isinstance(evidence, Snapshot):
            rows = self._patterns = self._patterns or self._rows_of(evidence.patterns)
        else:
            rows = Rows.of(evidence.groups(probe))
        subcontexts = self._comparison.subcontexts(rows, codes, *own)
        pointers = self._counting.pointers(subcontexts)
        scoring = subcontexts.rows[(pointers > 0)[subcontexts.homes]]

        if not isinstance(evidence, Snapshot):
            patterns = evidence.members(probe, probe.matches(rows.columns.T[scoring]))
        elif recall:
            ids = recall.patterns_of(scoring)
            patterns = evidence.patterns.take(np.searchsorted(evidence.patterns.ids, ids))
            describe = recall.describer(describe, scoring, tokens)
        else:
            patterns = evidence.patterns.take(scoring)
        gangs = self._gangs(item, subcontexts.matches[:, pointers > 0], pointers[pointers > 0])
        self._enrol(gangs, codes, patterns, describe)
        return explanation(list(gangs.values()), self._decimals)

    def _gangs(self, item: Items, matches: Bools, pointers: Array) -> dict[Mask, Gang]:
        """The subcontexts that score, as yet without their members."""
        values = item.dense(self.vocabulary).values
        homes = dict(
            zip(item.columns(self.vocabulary)[values].tolist(), values.tolist(), strict=True)
        )
        codes = [homes[feature.id] for feature in self.spec.features]
        texts = np.array([item.text(code, self.vocabulary) for code in codes], object)
        contexts = np.where(matches.T, texts, np.array(None)).tolist()
        return {
            mask: Gang(dict(zip(self._names, context, strict=True)), each, [])
            for mask, context, each in zip(
                _masks(matches), contexts, pointers.tolist(), strict=True
            )
        }

    def _enrol(
        self, gangs: dict[Mask, Gang], item: Ints, patterns: Patterns, describe: Describe
    ) -> None:
        """Put the exemplars of these patterns in their gangs."""
        columns = self._rows_of(patterns).columns
        masks = _masks(self._comparison.matches(columns, item))
        rows = zip(*columns.tolist(), strict=True)
        scaled = self._recall.scaled if self._recall else {1.0: 1}
        for mask, row, exemplars in zip(masks, rows, describe(patterns), strict=True):
            for exemplar in exemplars:
                _, each, members = gangs[mask]
                amount = exemplar["frequency"] * scaled[exemplar.get("weight", 1.0)]
                exemplar["values"], exemplar["pointers"] = self._values(row).copy(), each * amount
                members.append(exemplar)

    def _codes(self, rows: Ragged) -> Ints:
        return self.vocabulary.matrix(rows, self.layout, self.spec.features)

    def _rows_of(self, patterns: Patterns) -> Rows:
        values = patterns.values
        return Rows.of(Table(self._codes(values), values.lasts, patterns.frequency))

    def _completed(self, scores: Scores) -> Scores:
        """Give an empty analogical set every outcome at 0, and weights their decimal point."""
        outcomes, values, _ = scores
        if (empty := outcomes.lengths == 0).any():
            lengths = np.where(empty, len(self.outcomes), outcomes.lengths)
            listed = Ragged(offsets_of(lengths), spans(np.zeros_like(lengths), lengths))
            scored, filled = ~empty[listed.owners], np.zeros(len(listed.values), values.dtype)
            listed.values[scored], filled[scored] = outcomes.values, values
            outcomes, values = listed, filled
        if self._decimals:
            values = np.array([Pointers.of(whole, self._decimals) for whole in values.tolist()])
        return Scores(outcomes, values)


def _rows(lookup: Lookup) -> Rows:
    table, delta = lookup.table, lookup.delta
    if (delta.frequency < 0).any():
        return Rows.of(Table.stack([table, delta]).merged())
    if "rows" not in table.indexes:
        table.indexes["rows"] = Rows.of(table.merged())
    rows: Rows = table.indexes["rows"]
    if not len(delta):
        return rows
    return Rows(
        np.hstack([rows.columns, delta.codes.T]),
        np.append(rows.outcomes, delta.outcomes),
        np.append(rows.amounts, delta.frequency),
    )


def _masks(matches: Bools) -> Iterator[Mask]:
    return zip(*packed(matches).tolist(), strict=True)
