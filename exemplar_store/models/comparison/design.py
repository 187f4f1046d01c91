"""A memory as other libraries take it: a matrix of rows by cues, and the counts of the outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from exemplar_store.core.arrays import Bools, Floats, Ints, Ragged, group_rows, sum_by
from exemplar_store.core.batch import Cells
from exemplar_store.core.layout import Column
from exemplar_store.core.snapshot import Snapshot
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.discrimination.cues import Cues
from exemplar_store.models.discrimination.room import require
from exemplar_store.models.discrimination.sums import Matrix
from exemplar_store.models.spec import Spec

# A column that the earlier ones explain but for this share of its squared length adds nothing.
_ALIASED = 1e-9
# In standard deviations. A product of such numbers must still fit the libraries' floats.
_FARTHEST = 1e6


class _Scale(NamedTuple):
    mean: float
    deviation: float


class Design:
    """Rows, cues and outcomes are sorted by their texts.

    So a fit, random choices included, depends on neither the order of arrival nor the values' ids.
    """

    def __init__(self, spec: Spec, memory: Snapshot, constant: str | None) -> None:
        vocabulary, patterns = memory.vocabulary, memory.patterns
        ignored: Mapping[str, Cells] = {}
        if spec.ignored:
            # The exemplars of one pattern may be in different groups.
            each = memory.exemplars.take(memory.exemplars.frequency > 0)
            patterns = replace(each.patterns.take(each.rows), frequency=each.frequency)
            ignored = each.ignored
        self._vocabulary, exemplars = vocabulary, Items(patterns.values)
        self.cues = Cues(spec, memory, constant)
        self.cues.meet(exemplars, patterns.frequency)
        self.columns = _ranks(self.cues.names)
        """The column of each cue."""
        self.classes = _ranks(vocabulary.names(memory.outcomes))
        """The column of each outcome, given in class order."""
        graded = [f for f, levels in self.cues.levels.items() if levels.graded and levels.names]
        self._scales = {feature: self._scale(feature, memory) for feature in graded}

        matrix = self.of(exemplars)
        held = Ragged(matrix.indptr, matrix.indices)
        require(24.0 * held.size * held.lengths.max(), f"Sorting {held.size:,} rows of cues")
        amounts = [self._amounts(feature, exemplars).view(np.int64) for feature in graded]
        groups = (
            ignored.get(column.name) or vocabulary.cells(patterns.values, memory.layout, column)
            for column in spec.groups
        )
        members = [_ranks(cells.texts)[cells.codes] for cells in groups]
        first, rows = group_rows([*held.padded(-1).T, *amounts, *members], held.size)
        self.matrix: Matrix = matrix[first]
        """The distinct rows."""
        self.groups = [column[first] for column in members]
        self.frequency = sum_by(rows, patterns.frequency)

        classes = np.full(len(vocabulary), -1)
        classes[memory.outcomes] = self.classes
        found = classes[patterns.values.values]
        cells = np.unique((patterns.values.owners << 32 | found)[found >= 0])
        self.counts: Matrix = csr_array(
            (patterns.frequency[cells >> 32], (rows[cells >> 32], cells & 0xFFFFFFFF)),
            (len(first), len(self.classes)),
        )
        """How often each row has each outcome."""

    def of(self, items: Items) -> Matrix:
        """1 where an item has a cue, or for a number its standard score."""
        cues = self.cues.of(items)
        amounts = np.ones(len(cues.values))
        for feature in self._scales:
            graded = self._involving(feature)[cues.values]
            amounts[graded] *= self._amounts(feature, items)[cues.owners[graded]]
        # scikit-learn takes only indices of 32 bits.
        places = (self.columns[cues.values].astype(np.int32), cues.offsets.astype(np.int32))
        matrix = csr_array((amounts, *places), (cues.size, len(self.columns)))
        matrix.sort_indices()
        return matrix

    @property
    def units(self) -> Floats:
        """For each cue, how much of its own measure makes 1 in the matrix."""
        scales, sizes = self._scales, self.cues.sizes
        each = [prod(scales[f].deviation for f in term if f in scales) for term in sizes]
        return np.repeat(np.array(each, np.float64), list(sizes.values()))

    @cached_property
    def identified(self) -> Ints:
        """The columns that are no linear combination of those preferred to them.

        Lower terms are preferred, and a cue with a feature's commonest level comes after all
        others. That gives R's treatment coding, with the commonest level as the reference.
        """
        order = self.columns[np.lexsort((self.columns, self._orders, self._referring))]
        ordered = self.matrix[:, order]
        products = (ordered.T @ ordered).toarray()
        # Cholesky's method, passing over the columns that leave no remainder.
        factor, kept = np.zeros_like(products), list[int]()
        for place, row in enumerate(products):
            earlier = factor[: len(kept), place:]
            if row[place] - earlier[:, 0] @ earlier[:, 0] > _ALIASED * row[place]:
                rest = row[place:] - earlier[:, 0] @ earlier
                factor[len(kept), place:] = rest / np.sqrt(rest[0])
                kept.append(place)
        return np.sort(order[kept])

    @property
    def _orders(self) -> Ints:
        sizes = self.cues.sizes
        return np.repeat(list(map(len, sizes)), list(sizes.values()))

    @property
    def _referring(self) -> Bools:
        """Whether each cue involves a reference level."""
        total, references = self.frequency.sum(), {}
        for feature, levels in self.cues.levels.items():
            # Where some exemplars have no level, those are the reference.
            whole = levels.frequency.sum() == total and not (levels.graded or feature.separator)
            ranked = np.lexsort((_ranks(levels.names), -levels.frequency))
            references[feature] = ranked[0] if whole else -1
        parts = []
        for term, size in self.cues.sizes.items():
            chosen = np.arange(size)[:, None] if len(term) == 1 else self.cues.interactions[term][0]
            parts.append((chosen == [references[feature] for feature in term]).any(axis=1))
        return np.concatenate(parts)

    def _involving(self, feature: Column) -> Bools:
        sizes = self.cues.sizes
        return np.repeat([feature in term for term in sizes], list(sizes.values()))

    def _scale(self, feature: Column, memory: Snapshot) -> _Scale:
        held = memory.held(feature)
        numbers = self.cues.levels[feature].numbers(self._vocabulary.names(held))
        order = np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]
        numbers, frequency = numbers[order], memory.counts.frequency[held][order]
        shares = frequency / frequency.sum()
        mean = float((numbers * shares).sum())
        return _Scale(mean, float(np.hypot.reduce((numbers - mean) * np.sqrt(shares))) or 1.0)

    def _amounts(self, feature: Column, items: Items) -> Floats:
        """Each item's standard score. A missing number counts as the mean."""
        vocabulary, (mean, deviation) = self._vocabulary, self._scales[feature]
        rows = items.dense(vocabulary)
        own = rows.values[items.columns(vocabulary)[rows.values] == feature.id]
        used, places = np.unique(own, return_inverse=True)
        texts = [items.text(value, vocabulary) for value in used.tolist()]
        numbers = np.nan_to_num(self.cues.levels[feature].numbers(texts), nan=mean)
        farthest = _FARTHEST * deviation
        amounts: Floats = (numbers - mean).clip(-farthest, farthest)[places] / deviation
        return amounts


def _ranks(texts: Sequence[str]) -> Ints:
    return np.argsort(np.array(sorted(range(len(texts)), key=texts.__getitem__), np.int64))
