"""Exemplar weights. As in TiMBL, exemplars with the same values and outcome share the first's."""

import numpy as np

from exemplar_store.core.arrays import Floats, Ints, group_rows
from exemplar_store.core.exemplars import Exemplars
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.mbl.trie import Rows
from exemplar_store.models.mbl.values import Values


class ExemplarWeights:
    def __init__(self, exemplars: Exemplars, values: Values) -> None:
        assert exemplars.weights is not None
        rows = exemplars.patterns.values.take(exemplars.rows)
        columns = np.column_stack([values.coded(Items(rows)).codes, rows.lasts])
        first, groups = group_rows(columns.T, len(columns))
        self._columns, self._weights = columns[first], exemplars.weights[first]
        # Where the first entry of a group is held out, the next gives the weight.
        others = np.flatnonzero(exemplars.entries != first[groups])
        shared, second = np.unique(groups[others], return_index=True)
        self._without = self._weights[groups]
        self._without[first[shared]] = exemplars.weights[others[second]]
        self._by_levels: dict[bytes, Floats] = {}

    def on(self, rows: Rows, levels: Ints) -> Rows:
        """Give their weights to the rows, which are the same groups sorted by these levels."""
        if (weights := self._by_levels.get(levels.tobytes())) is None:
            order = group_rows(self._columns.T[[*levels, -1]], len(self._columns))[0]
            weights = self._by_levels[levels.tobytes()] = self._weights[order]
        return rows._replace(weights=weights)

    def without(self, entries: Ints) -> Floats:
        """The weight of each entry's group once the entry is held out."""
        return self._without[entries]
