"""A memory that lives in this process alone, and only grows."""

from dataclasses import replace
from threading import Lock
from typing import Any

import numpy as np

from exemplar_store.core import limits
from exemplar_store.core.arrays import Ints, Ragged, group_rows, sum_by
from exemplar_store.core.batch import MISSING, Batch, Cells
from exemplar_store.core.errors import LimitError
from exemplar_store.core.exemplars import Exemplars
from exemplar_store.core.layout import Layout
from exemplar_store.core.patterns import NEVER, Counts, Incidence, Pairs, Patterns
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import Value, Vocabulary, encode, look_up
from exemplar_store.models.classifier import Classifier
from exemplar_store.models.options import Need
from exemplar_store.models.spec import Spec
from exemplar_store.queries.sourcing import check_competitors


class Holding:
    """Adding only encodes the rows. The snapshot catches up with them when a model is wanted."""

    _model: tuple[Classifier, Snapshot] | None

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._values = {(column.id, MISSING): n for n, column in enumerate(layout.coded)}
        self._added: list[tuple[Ragged, Ints]] = []
        self._tokens = 0
        self._start_over()

    def __getstate__(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in ("layout", "_values", "_added", "_tokens")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_over()

    def add(self, rows: Batch, frequency: Ints) -> None:
        tokens = self._tokens + frequency.sum(dtype=np.float64)
        if tokens > limits.TOKENS:
            raise LimitError(f"The frequencies add up to more than {limits.TOKENS:,}.")
        with self._lock:
            self._added.append((encode(rows, self.layout, self._number), frequency))
            self._tokens, self._model = int(tokens), None

    def model(self, spec: Spec) -> tuple[Classifier, Snapshot]:
        with self._lock:
            if self._model is None or self._model[0].spec is not spec:
                memory = self._for(spec)
                check_competitors(spec, memory)
                self._model = spec.classifier(memory), memory
            return self._model

    def _start_over(self) -> None:
        self._lock = Lock()
        self._model = None
        self._snapshot: Snapshot | None = None
        self._patterns: dict[bytes, tuple[int, int, int]] = {}
        """The id, frequency and first position of each."""
        self._counted = self._position = 0

    def _number(self, values: list[Value]) -> Ints:
        return np.array([self._values.setdefault(value, len(self._values)) for value in values])

    def _for(self, spec: Spec) -> Snapshot:
        if spec.by_type or spec.need == Need.EXEMPLARS:
            exemplars = self._exemplars(self._added, 0)
            return Snapshot.of_exemplars(exemplars.by_type() if spec.by_type else exemplars)
        if fresh := self._added[self._counted :]:
            gain = self._exemplars(fresh, self._position)
            self._snapshot = self._advanced(gain.vocabulary, gain.counted())
            self._counted = len(self._added)
            self._position += sum(rows.size for rows, _ in fresh)
        assert self._snapshot
        return self._snapshot

    def _exemplars(self, parts: list[tuple[Ragged, Ints]], before: int) -> Exemplars:
        columns, texts = zip(*self._values, strict=True)
        frequency = np.concatenate([frequency for _, frequency in parts])
        counted = np.flatnonzero(frequency)
        values = Ragged.stack([rows for rows, _ in parts]).take(counted)
        first, rows = np.unique(values.first_equals(), return_inverse=True)
        positions = before + 1 + counted
        return Exemplars(
            self.layout,
            Vocabulary(list(texts), np.array(columns)),
            Patterns(np.arange(len(first)), values.take(first), first * 0, positions[first]),
            rows,
            positions,
            frequency[counted],
            Cells.constant(MISSING, len(counted)),
        )

    def _advanced(self, vocabulary: Vocabulary, gain: Patterns) -> Snapshot:
        earlier = self._snapshot
        if earlier is None:
            return Snapshot.of(self.layout, vocabulary, gain)
        if not len(gain):
            return earlier
        if not self._patterns:
            # Only now, so that a single fit never pays for it.
            self._tallied(earlier.patterns)
        incidence = Incidence(gain.values, vocabulary.columns == self.layout.outcome.id)
        counts = _summed(earlier.counts, incidence.counts(gain.frequency, gain.first))
        return earlier.advanced(vocabulary, counts, self._tallied(gain))

    def _tallied(self, gain: Patterns) -> Patterns:
        """Count these patterns in, and give their present state."""
        offsets, values = gain.values.offsets.tolist(), gain.values.values
        states = []
        for start, end, more, position in zip(
            offsets, offsets[1:], gain.frequency.tolist(), gain.first.tolist(), strict=False
        ):
            key = values[start:end].tobytes()
            number, frequency, first = self._patterns.get(key, (len(self._patterns), 0, position))
            self._patterns[key] = number, frequency + more, first
            states.append(self._patterns[key])
        ids, totals, firsts = np.array(states).T
        return replace(gain, ids=ids, frequency=totals, first=firsts)


def _summed(earlier: Counts, gain: Counts) -> Counts:
    ids = np.arange(len(gain.frequency))
    cues, outcomes, counts = map(
        np.concatenate, zip(earlier.cue_outcome, gain.cue_outcome, strict=True)
    )
    first, cells = group_rows([cues, outcomes], len(cues))
    return Counts(
        look_up(earlier.frequency, ids) + gain.frequency,
        np.minimum(look_up(earlier.first, ids, NEVER), gain.first),
        Pairs(cues[first], outcomes[first], sum_by(cells, counts)),
    )
