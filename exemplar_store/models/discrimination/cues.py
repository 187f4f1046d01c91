"""From the values of an exemplar to its cues, as a formula and the options define them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from exemplar_store.core.arrays import Ints, Ragged, group_rows, offsets_of, row_keys, spans, sum_by
from exemplar_store.core.evidence import Evidence
from exemplar_store.core.vocabulary import Items
from exemplar_store.models.discrimination.levels import Levels, check_absent
from exemplar_store.models.discrimination.room import require
from exemplar_store.models.formula import Term
from exemplar_store.models.spec import Spec

BACKGROUND = "(background)"


class Combinations(NamedTuple):
    """The cues of an interaction: a level of each of its features, in sorted rows."""

    levels: Ints
    frequency: Ints


class Cues:
    """A model's cues: the main effects, then the interactions, then the background.

    Adding exemplars never changes the order of two cues, so sums over them keep every bit.
    """

    def __init__(self, spec: Spec, evidence: Evidence, constant: str | None = None) -> None:
        """`constant` names a cue that every item is to have, as it has the background."""
        check_absent(spec, evidence)
        self._vocabulary, self._layout = evidence.vocabulary, evidence.layout
        self.levels = {feature: Levels(feature, spec, evidence) for feature in spec.features}
        self._main = [term[0] for term in spec.terms if len(term) == 1]
        # The background is the interaction of no feature at all.
        terms = [term for term in spec.terms if len(term) > 1]
        self._constant = constant or BACKGROUND
        terms += [()] * bool(constant or spec.options.get("background") == "yes")
        self.interactions = {
            term: Combinations(np.zeros((0, len(term)), np.int64), np.zeros(0, np.int64))
            for term in terms
        }

    def __len__(self) -> int:
        return sum(self.sizes.values())

    @property
    def sizes(self) -> dict[Term, int]:
        """How many cues each term has, in order."""
        main: dict[Term, int] = {(f,): len(self.levels[f].names) for f in self._main}
        return main | {term: len(cues.levels) for term, cues in self.interactions.items()}

    @cached_property
    def frequency(self) -> Ints:
        main = [self.levels[feature].frequency for feature in self._main]
        return np.concatenate(main + [cues.frequency for cues in self.interactions.values()])

    @cached_property
    def names(self) -> list[str]:
        """`Agent=Group` and `Agent=Group:Patient=Activity`. The cues of a lone set are bare."""
        bare = len(self._layout.features) == 1 and self._layout.features[0].separator
        named = {
            feature: [
                name if bare or levels.graded else f"{feature.name}={name}" for name in levels.names
            ]
            for feature, levels in self.levels.items()
        }
        names = [name for feature in self._main for name in named[feature]]
        for term, cues in self.interactions.items():
            parts = [named[feature] for feature in term]
            for levels in cues.levels.tolist():
                names.append(":".join(map(list.__getitem__, parts, levels)) or self._constant)
        return names

    def meet(self, rows: Items, frequency: Ints) -> None:
        """Add the combinations that occur in these exemplars. This comes before all other use."""
        for term, (owners, levels) in self._combined(rows):
            known = self.interactions[term]
            levels = np.concatenate([known.levels, levels])
            first, groups = group_rows(levels.T, len(levels))
            totals = sum_by(groups, np.append(known.frequency, frequency[owners]))
            self.interactions[term] = Combinations(levels[first], totals)

    def of_values(self, items: Items | None = None) -> Ints:
        """The main effect of each stored value, and then of the items' novel ones, or -1."""
        levels, columns = self._levels_of(items)
        starts = np.full(columns.max() + 2, -1)
        sizes = np.array([len(self.levels[feature].names) for feature in self._main], np.int64)
        starts[[feature.id for feature in self._main]] = offsets_of(sizes)[:-1]
        return np.where((levels >= 0) & (starts[columns] >= 0), starts[columns] + levels, -1)

    def of(self, items: Items, repeats: bool = False) -> Ragged:
        """Each item's cues, ascending. What the memory has not seen is no cue."""
        rows = items.dense(self._vocabulary)
        parts = [(rows.owners, self.of_values(items)[rows.values])]
        start = sum(len(self.levels[feature].names) for feature in self._main)
        for term, (owners, levels) in self._combined(items):
            known = self.interactions[term].levels
            parts.append((owners, rows_among(levels, known, start)))
            start += len(known)
        keys = np.concatenate([(owners << 32 | cues)[cues >= 0] for owners, cues in parts])
        return _rows(keys, rows.size, repeats)

    def _levels_of(self, items: Items | None) -> tuple[Ints, Ints]:
        """The level and the column of each value, by its dense number."""
        vocabulary = self._vocabulary
        columns = items.columns(vocabulary) if items else vocabulary.columns
        found = np.full(len(columns), -1)
        for feature, levels in self.levels.items():
            found[levels.values] = levels.of_values
            if items and feature.numeric:
                novel = np.flatnonzero(columns[len(vocabulary) :] == feature.id)
                texts = [items.novel[place][1] for place in novel.tolist()]
                found[len(vocabulary) + novel] = levels.of_numbers(texts)
        return found, columns

    def _combined(self, items: Items) -> Iterable[tuple[Term, tuple[Ints, Ints]]]:
        """For each interaction, its combinations of levels in the items, and the item of each."""
        if not self.interactions:
            return
        rows, (levels, columns) = items.dense(self._vocabulary), self._levels_of(items)
        found, homes = levels[rows.values], columns[rows.values]
        keys = (rows.owners << 32 | found)[found >= 0]
        own = {
            feature: _rows(keys[homes[found >= 0] == feature.id], rows.size, repeats=False)
            for feature in {feature for term in self.interactions for feature in term}
        }
        count = sum(
            np.prod([own[feature].lengths for feature in term], axis=0, dtype=float).sum()
            for term in self.interactions
        )
        require(48 * count, f"Listing the {count:,.0f} cues of the interactions")
        for term in self.interactions:
            yield term, _product([own[feature] for feature in term], rows.size)


def rows_among(sought: Ints, known: Ints, start: int) -> Ints:
    """The place of each row among some sorted rows, counted from `start`, or -1."""
    both = np.concatenate([known, sought])
    held, keys = np.split(row_keys(both.T, len(both)), [len(known)])
    places = np.searchsorted(held, keys)
    return np.where(np.append(held, -1)[places] == keys, start + places, -1)


def _product(factors: Sequence[Ragged], size: int) -> tuple[Ints, Ints]:
    """Every choice of one value from the same row of each factor, and that row."""
    owners: Ints = np.arange(size)
    chosen: Ints = np.zeros((size, 0), np.int64)
    for factor in factors:
        counts = factor.lengths[owners]
        values = factor.values[spans(factor.offsets[owners], counts)]
        owners = np.repeat(owners, counts)
        chosen = np.column_stack([np.repeat(chosen, counts, axis=0), values])
    return owners, chosen


def _rows(keys: Ints, size: int, repeats: bool) -> Ragged:
    """Sorted rows, from keys that hold a row above the 32 bits of a value."""
    keys = np.sort(keys)
    if not repeats:
        keys = keys[np.diff(keys, prepend=-1) != 0]
    return Ragged(offsets_of(np.bincount(keys >> 32, minlength=size)), keys & 0xFFFFFFFF)
