"""Values as numbers: a row becomes the list of its values' ids."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np

from exemplar_store.core.arrays import Array, Ints, Ragged, offsets_of, spans
from exemplar_store.core.batch import MISSING, Batch, Cells
from exemplar_store.core.layout import Column, Layout

Value = tuple[int, str]
"""A column's id and a text."""

# An item's values that the memory never stored are numbered from here.
NOVEL = 2**30
NO_VALUE = -1


def encode(batch: Batch, layout: Layout, number: Callable[[list[Value]], Ints]) -> Ragged:
    """List the value ids of each row, asking `number` once for those of the distinct values."""
    split = [_split(batch.column(column.name), column) for column in layout.coded]
    ids = number(
        [
            (column.id, text)
            for column, (texts, _) in zip(layout.coded, split, strict=True)
            for text in texts
        ]
    ).astype(np.int32)
    starts = offsets_of(np.array([len(texts) for texts, _ in split])).tolist()
    parts = [ids[start:][rows.values] for start, (_, rows) in zip(starts, split, strict=False)]
    if not layout.has_sets:
        return Ragged.of(np.column_stack(parts))
    lengths = [rows.lengths for _, rows in split]
    offsets = offsets_of(np.sum(lengths, axis=0))
    values, filled = np.empty(offsets[-1], np.int32), offsets[:-1]
    for part, length in zip(parts, lengths, strict=True):
        values[spans(filled, length)] = part
        filled = filled + length
    return Ragged(offsets, values)


def _split(cells: Cells, column: Column) -> tuple[list[str], Ragged]:
    """The distinct values of a column, and those of each row as places among them."""
    if column.separator is None:
        return cells.texts, Ragged.of(cells.codes[:, None])
    sets = [column.members(text) for text in cells.texts]
    members = Cells.of(list(chain.from_iterable(sets)))
    offsets = offsets_of(np.fromiter(map(len, sets), np.int64, len(sets)))
    return members.texts, Ragged(offsets, members.codes).take(cells.codes)


def look_up(table: Array, ids: Ints, default: float = 0) -> Array:
    """Index a table by value id, with a default for the ids past its end."""
    if len(ids) < len(table):
        found: Array = table.take(ids, mode="clip")
        found[ids >= len(table)] = default
        return found
    return np.append(table, np.array(default, table.dtype)).take(ids, mode="clip")


@dataclass(frozen=True)
class Items:
    """Rows to classify, encoded as patterns are."""

    values: Ragged
    novel: Sequence[Value] = ()

    def take(self, rows: Ints) -> "Items":
        return Items(self.values.take(rows), self.novel)

    def dense(self, vocabulary: "Vocabulary") -> Ragged:
        """The values, with the novel ones numbered on from the vocabulary's."""
        offsets, values = self.values
        if self.novel:
            values = np.where(values >= NOVEL, values - NOVEL + len(vocabulary), values)
        return Ragged(offsets, values)

    def columns(self, vocabulary: "Vocabulary") -> Ints:
        """The column of each value, by its dense number."""
        return np.append(vocabulary.columns, np.array([c for c, _ in self.novel], np.int64))

    def text(self, value: int, vocabulary: "Vocabulary") -> str:
        stored = len(vocabulary)
        return vocabulary.texts[value] if value < stored else self.novel[value - stored][1]


@dataclass(frozen=True)
class Vocabulary:
    """Every value that a memory has stored, by id. Forgotten ones are still here."""

    texts: list[str] = field(default_factory=list)
    columns: Ints = field(default_factory=lambda: np.zeros(0, np.int64))

    def __len__(self) -> int:
        return len(self.texts)

    def extended(self, size: int, ids: Ints, columns: Ints, texts: list[str]) -> "Vocabulary":
        """Add newer values. A purged value leaves a gap, which belongs to no column."""
        gap = size - len(self)
        longer = Vocabulary(self.texts + [MISSING] * gap, np.append(self.columns, np.full(gap, -1)))
        longer.columns[ids] = columns
        for value, text in zip(ids.tolist(), texts, strict=True):
            longer.texts[value] = text
        return longer

    @cached_property
    def ids(self) -> dict[Value, int]:
        values = zip(self.columns.tolist(), self.texts, strict=True)
        return {value: number for number, value in enumerate(values)}

    def missing(self, columns: Sequence[Column]) -> Ints:
        """The id that stands for an empty cell in each column. Every memory stores one."""
        return np.array([self.ids[column.id, MISSING] for column in columns], np.int32)

    def cue_names(self, cues: Ints, layout: Layout) -> list[str]:
        """`Agent=Group`, or the bare name where a single set holds all the cues."""
        features = layout.features
        bare = len(features) == 1 and features[0].separator
        prefixes = {feature.id: "" if bare else f"{feature.name}=" for feature in features}
        values = zip(self.columns[cues].tolist(), self.names(cues), strict=True)
        return [prefixes[column] + text for column, text in values]

    def names(self, ids: Ints) -> list[str]:
        return [self.texts[value] for value in ids.tolist()]

    def items(self, batch: Batch, layout: Layout) -> Items:
        novel: list[Value] = []

        def number(values: list[Value]) -> Ints:
            ids = np.array([self.ids.get(value, NOVEL) for value in values], np.int64)
            unseen = np.flatnonzero(ids == NOVEL)
            ids[unseen] += np.arange(len(unseen))
            novel.extend(values[place] for place in unseen.tolist())
            return ids

        return Items(encode(batch, layout, number), novel)

    def matrix(self, rows: Ragged, layout: Layout, columns: Sequence[Column]) -> Ints:
        """The value of each row in each of these single-valued columns."""
        if not layout.has_sets:
            places = [layout.places[column.id] for column in columns]
            return rows.values.reshape(rows.size, len(layout.coded)).take(places, axis=1)
        matrix = np.full((rows.size, len(columns)), NOVEL, np.int32)
        owners, homes = rows.owners, look_up(self.columns, rows.values, -1)
        for place, column in enumerate(columns):
            here = homes == column.id
            matrix[owners[here], place] = rows.values[here]
        return matrix

    def cells(self, rows: Ragged, layout: Layout, column: Column) -> Cells:
        """Turn one column of stored patterns back into text."""
        if column.separator is None:
            used, codes = np.unique(self.matrix(rows, layout, [column])[:, 0], return_inverse=True)
            return Cells(self.names(used), codes)
        offsets, values = rows.keep(self.columns[rows.values] == column.id)
        texts = self.names(values)
        bounds = zip(offsets[:-1].tolist(), offsets[1:].tolist(), strict=True)
        return Cells.of([column.separator.join(texts[start:end]) for start, end in bounds])
