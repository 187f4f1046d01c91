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
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.am.gangs import Gang, explanation
from exemplar_store.models.am.numbers import Pointers
from exemplar_store.models.am.scoring import WORK_LIMIT, Counting, Own
from exemplar_store.models.am.subcontexts import Comparison, Rows, packed
from exemplar_store.models.classifier import Describe, Json
from exemplar_store.models.matching import Matcher
from exemplar_store.models.options import Need
from exemplar_store.models.scores import HeldOut, Scorer, Scores
from exemplar_store.models.spec import Spec

if TYPE_CHECKING:
    from exemplar_store.models.am.recall import Recall

# With more, a score could pass the range of floating point, in which probabilities are given.
MOST_FEATURES = 500

Mask = tuple[int, ...]


class AML(Matcher):
    def __init__(self, spec: Spec, evidence: Evidence) -> None:
        super().__init__(spec, evidence)
        if len(spec.features) > MOST_FEATURES:
            raise ModelError(
                f"AML takes at most {MOST_FEATURES} features, and the model has "
                f"{len(spec.features)}. Choose some with aml:features=a+b or aml:features=.-c."
            )
        missing = self.vocabulary.missing(spec.features)
        if spec["nulls"] == "match":
            self.wildcards = missing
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

    def warm(self, lookup: Lookup, size: int) -> None:
        rows = _rows(lookup)
        self._counting.sweeping(rows, rows.columns.T[:0], size)

    def score(self, evidence: Evidence, items: Items, held_out: HeldOut) -> Scorer:
        if (recall := self._recall) is None:
            return super().score(evidence, items, held_out)
        codes = self.codes(items.values)
        distinct, groups = group_rows([*codes.T, held_out.entries], len(codes))
        codes, entries = codes[distinct], held_out.entries[distinct]
        if recall.chance == 1:
            own = Own(self.outcomes[held_out.outcomes[distinct]], recall.amounts_of(entries))
            scores = self._counting.scores(recall.rows, codes, own)
        else:
            seeds = self.seeds(items.take(distinct)).tolist()
            scores = self._counting.one_by_one(
                recall.rows,
                codes,
                lambda item: (recall.rows_of(recall.tokens(seeds[item], entries[item])), 0, 0),
            )
        scores = self._completed(scores)
        return lambda chosen: scores.take(groups[chosen])

    def score_against(self, lookup: Lookup, codes: Ints, held_out: HeldOut) -> Scores:
        own = Own(self.outcomes[held_out.outcomes], held_out.frequency)
        return self._completed(self._counting.scores(_rows(lookup), codes, own))

    def explain(
        self, evidence: Evidence, item: Items, held_out: HeldOut, describe: Describe
    ) -> Json:
        codes, recall = self.codes(item.values)[0], self._recall
        own = (int(self.outcomes[held_out.outcomes[0]]), int(held_out.frequency[0]))
        if recall:
            tokens = recall.tokens(int(self.seeds(item)[0]), int(held_out.entries[0]))
            rows, own = recall.rows_of(tokens), (0, 0)
        elif isinstance(evidence, Snapshot):
            rows = self._patterns = self._patterns or self._rows_of(evidence.patterns)
        else:
            rows = Rows.of(self.groups(evidence, item)[1])
        subcontexts = self._comparison.subcontexts(rows, codes, *own)
        pointers = self._counting.pointers(subcontexts)
        scoring = subcontexts.rows[(pointers > 0)[subcontexts.homes]]

        if not isinstance(evidence, Snapshot):
            probe = Probe(self.spec.features, codes, self.wildcards)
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
        codes = self.codes(item.dense(self.vocabulary))[0].tolist()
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

    def _rows_of(self, patterns: Patterns) -> Rows:
        values = patterns.values
        return Rows.of(Table(self.codes(values), values.lasts, patterns.frequency))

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
