"""Exemplars one by one, for resampling and for the models that patterns do not satisfy."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from exemplar_store.core.arrays import Bools, Floats, Ints, Ragged, group_rows, offsets_of, sum_by
from exemplar_store.core.batch import MISSING, Cells
from exemplar_store.core.layout import Layout
from exemplar_store.core.patterns import Patterns
from exemplar_store.core.vocabulary import Vocabulary


@dataclass(frozen=True)
class Exemplars:
    """Counted exemplars in order of arrival."""

    layout: Layout
    vocabulary: Vocabulary
    patterns: Patterns
    """In order of id. Their own counts are not kept up with a selection of the exemplars."""
    rows: Ints
    """Each exemplar's row in `patterns`."""
    positions: Ints
    frequency: Ints
    """0 for the later tokens of an entry, where entries count once."""
    labels: Cells
    weights: Floats | None = None
    ignored: Mapping[str, Cells] = field(default_factory=dict)
    """Those of `Spec.ignored`, by name."""

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def entries(self) -> Ints:
        """Each exemplar's entry, named by its first token. Without a label, it is its own."""
        labels = np.where(
            self.labels.where(MISSING.__eq__), -1 - np.arange(len(self)), self.labels.codes
        )
        first, groups = group_rows([self.rows, labels], len(self))
        return first[groups]

    def take(self, chosen: Ints | Bools) -> "Exemplars":
        return replace(
            self,
            rows=self.rows[chosen],
            positions=self.positions[chosen],
            frequency=self.frequency[chosen],
            labels=self.labels.take(chosen),
            weights=None if self.weights is None else self.weights[chosen],
            ignored={name: cells.take(chosen) for name, cells in self.ignored.items()},
        )

    def by_type(self) -> "Exemplars":
        """Count each entry once."""
        return replace(self, frequency=(self.entries == np.arange(len(self))).astype(np.int64))

    def counted(self) -> Patterns:
        return self.patterns.recounted(self.rows, self.frequency, self.positions)

    def of_patterns(self, ids: Ints) -> Ints:
        """The exemplars of these patterns, in order."""
        return np.sort(self._by_pattern.take(np.searchsorted(self.patterns.ids, ids)).values)

    def described(self, ids: Ints) -> list[list[dict[str, Any]]]:
        """The entries of each of these patterns. Those without a label are listed as one."""
        weights = [] if self.weights is None else [self.weights.view(np.int64)]
        first, groups = group_rows([self.rows, self.labels.codes, *weights], len(self))
        rows = self.rows[first]
        outcomes = self.vocabulary.names(self.patterns.values.take(rows).lasts)
        found: dict[int, list[dict[str, Any]]] = {pattern: [] for pattern in ids.tolist()}
        texts = self.labels.texts
        for exemplar, label, position, pattern, outcome, frequency in zip(
            first.tolist(),
            self.labels.codes[first].tolist(),
            self.positions[first].tolist(),
            self.patterns.ids[rows].tolist(),
            outcomes,
            sum_by(groups, self.frequency).tolist(),
            strict=True,
        ):
            entry = {
                "label": texts[label] or None,
                "position": position,
                "outcome": outcome,
                "frequency": frequency,
            }
            if self.weights is not None:
                entry["weight"] = float(self.weights[exemplar])
            found[pattern] += [entry] if frequency else []
        return list(found.values())

    @cached_property
    def _by_pattern(self) -> Ragged:
        sizes = np.bincount(self.rows, minlength=len(self.patterns))
        return Ragged(offsets_of(sizes), np.argsort(self.rows, kind="stable"))
