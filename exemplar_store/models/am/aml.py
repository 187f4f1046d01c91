"""Analogical Modeling: exemplars in homogeneous supracontexts point at each other."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from exemplar_store.core.arrays import Ints, Ragged
from exemplar_store.core.errors import ModelError
from exemplar_store.core.evidence import Evidence, Lookup, Table
from exemplar_store.core.vocabulary import NO_VALUE, Items
from exemplar_store.models.am.lattice import Columns, Lattice, Query, count_pointers, whole_numbers
from exemplar_store.models.classifier import Describe, Json
from exemplar_store.models.kernels import in_chunks
from exemplar_store.models.matching import Matcher
from exemplar_store.models.scores import HeldOut, Scores
from exemplar_store.models.spec import Spec

MOST_FEATURES = 23


class AML(Matcher):
    def __init__(self, spec: Spec, evidence: Evidence) -> None:
        super().__init__(spec, evidence)
        self._width = len(spec.features)
        # An exemplar's pointers, at most the tokens times the supracontexts, must fit 62 bits.
        most = min(MOST_FEATURES, 62 - int(self.outcome_frequency.sum()).bit_length())
        if self._width > most:
            raise ModelError(
                f"AML takes at most {most} features on this memory, and the model has "
                f"{self._width}. Choose some with aml:features=a+b or aml:features=.-c."
            )
        self._bits = 1 << np.arange(self._width)
        self._missing = self.vocabulary.missing(spec.features)
        if spec["nulls"] == "match":
            self.wildcards = self._missing

    def warm(self, lookup: Lookup, size: int) -> None:
        count = count_pointers.for_job(size * self._steps(lookup.table))
        nothing = np.zeros((0, self._width), np.int32)
        self._run(count, self._columns(lookup), nothing, HeldOut.nothing(0))

    def score_against(self, lookup: Lookup, codes: Ints, held_out: HeldOut) -> Scores:
        rows, steps = self._columns(lookup), self._steps(lookup.table)
        count = count_pointers.for_job(len(codes) * steps)

        def score(chunk: slice) -> Scores:
            return self._run(count, rows, codes[chunk], held_out.take(chunk))[0]

        return Scores.stack(in_chunks(score, len(codes), steps + 3 * len(self.outcomes)))

    def explain(
        self, evidence: Evidence, item: Items, held_out: HeldOut, describe: Describe
    ) -> Json:
        probe, groups = self.groups(evidence, item)
        rows = Columns.of(groups)
        count = count_pointers.for_job(self._steps(groups))
        scores, lattice = self._run(count, rows, probe.values[None], held_out)
        total = sum(scores.values.tolist())
        scoring = lattice.pointers[lattice.masks] > 0
        if self.spec["given"] == "exclude":
            scoring &= lattice.masks != self._query(probe.values[None], held_out).active
        matches = probe.matches(rows.codes.T[scoring])
        masks = lattice.masks[scoring].tolist()
        mask_of = dict(zip((way.tobytes() for way in matches), masks, strict=True))

        members: dict[int, list[Json]] = {}
        for way, exemplars in self.exemplars_of(evidence, probe, matches, describe).items():
            each = int(lattice.pointers[mask_of[way]])
            for exemplar in exemplars:
                pointers = each * exemplar["frequency"]
                exemplar |= {"pointers": str(pointers), "share": pointers / total}
            members.setdefault(mask_of[way], []).extend(exemplars)
        gangs = [self._gang(mask, exemplars, total) for mask, exemplars in members.items()]
        analogical_set = [exemplar for exemplars in members.values() for exemplar in exemplars]
        return {
            "pointers": str(total),
            "analogical_set": sorted(analogical_set, key=_by_pointers),
            "gangs": sorted(gangs, key=_by_pointers),
        }

    def _gang(self, mask: int, exemplars: list[Json], total: int) -> Json:
        exemplars = sorted(exemplars, key=lambda exemplar: exemplar["position"])
        by_outcome: Counter[str] = Counter()
        for exemplar in exemplars:
            by_outcome[exemplar["outcome"]] += int(exemplar["pointers"])
        values = enumerate(exemplars[0]["values"].items())
        return {
            "context": {
                name: text if mask >> place & 1 else None for place, (name, text) in values
            },
            "size": sum(exemplar["frequency"] for exemplar in exemplars),
            "position": exemplars[0]["position"],
            "pointers": str(by_outcome.total()),
            "share": by_outcome.total() / total,
            "outcomes": {outcome: str(pointers) for outcome, pointers in by_outcome.most_common()},
            "labels": [exemplar["label"] for exemplar in exemplars if exemplar["label"]],
        }

    def _steps(self, table: Table) -> int:
        return len(table) * (self._width + 4) + (2 * self._width << self._width)

    def _columns(self, lookup: Lookup) -> Columns:
        table, delta = lookup.table, lookup.delta
        if len(delta):
            # Every item reads every row, so there is nothing to gain by keeping them apart.
            return Columns.of(Table.stack([table, delta]))
        if "columns" not in table.indexes:
            table.indexes["columns"] = Columns.of(table)
        columns: Columns = table.indexes["columns"]
        return columns

    def _query(self, codes: Ints, held_out: HeldOut) -> Query:
        nulls = self.spec["nulls"]
        absent = codes == self._missing
        null, everything = absent @ self._bits, np.full(len(codes), self._bits.sum())
        # A feature that nothing matches is in no supracontext that has exemplars.
        comparable = everything ^ null if nulls in ("exclude", "mismatch") else everything
        return Query(
            codes=np.where(absent, NO_VALUE, codes) if nulls == "mismatch" else codes,
            wildcards=self.wildcards,
            granted=null * (nulls == "match"),
            active=comparable if nulls == "exclude" else everything,
            own_masks=comparable,
            own_outcomes=held_out.outcomes,
            own_frequency=held_out.frequency,
            outcome_places=self.outcome_places,
            quadratic=self.spec["counting"] == "quadratic",
            without_given=self.spec["given"] == "exclude",
        )

    def _run(
        self, count: Callable[..., None], rows: Columns, codes: Ints, held_out: HeldOut
    ) -> tuple[Scores, Lattice]:
        lattice = Lattice.sized(len(rows.outcomes), self._width, len(self.outcomes))
        offsets = np.zeros(len(codes) + 1, np.int64)
        room = len(codes) * len(self.outcomes)
        outcomes, digits = np.empty(room, np.int32), np.empty((room, 3), np.int64)
        count(rows, self._query(codes, held_out), lattice, offsets, outcomes, digits)
        used = offsets[-1]
        return Scores(
            Ragged(offsets, outcomes[:used].copy()), whole_numbers(digits[:used])
        ), lattice


def _by_pointers(part: Json) -> tuple[int, int]:
    return -int(part["pointers"]), part["position"]
