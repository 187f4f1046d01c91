"""The rows that a study scores: the memory's own, or those of a test file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from exemplar_store.core.arrays import Bools, Ints, group_rows
from exemplar_store.core.batch import MISSING, Batch, Cells, folded
from exemplar_store.core.errors import InputError
from exemplar_store.core.exemplars import Exemplars
from exemplar_store.core.layout import Layout
from exemplar_store.core.progress import notices
from exemplar_store.intake.sources import Source
from exemplar_store.store.views import View
from exemplar_store.studies.protocol import Protocol


@dataclass(frozen=True)
class Rows:
    batch: Batch
    """At least the outcome and the label."""
    frequency: Ints
    entries: Ints
    """Equal for the tokens of an entry."""
    wanted: Bools
    """Those that `where` picks."""
    groups: Ints | None = None
    folds: Cells | None = None
    """As a column or a file gives them."""

    def __len__(self) -> int:
        return len(self.batch)

    def take(self, chosen: Ints) -> "Rows":
        return Rows(
            self.batch.take(chosen),
            self.frequency[chosen],
            self.entries[chosen],
            self.wanted[chosen],
            None if self.groups is None else self.groups[chosen],
            None if self.folds is None else self.folds.take(chosen),
        )

    def wanting_all_like(self, some: Ints, patterns: Ints) -> "Rows":
        """A distinct row is tested if `where` picks any of its copies, not only the first."""
        return replace(self, wanted=np.isin(patterns, patterns[some[self.wanted[some]]]))


def own_rows(view: View, exemplars: Exemplars, protocol: Protocol) -> tuple[Rows, Ints | None]:
    """A row for each exemplar, and those that the protocol keeps if it leaves any out."""
    layout, where = exemplars.layout, {} if protocol.test else protocol.where
    named = protocol.group is not None or protocol.fold_column is not None
    folds = None
    if layout.inflect or where or protocol.within or named or protocol.fold_file:
        pages = [view.rows(page) for page in view.pages()]
        stored = Batch.stack([batch for _, batch in pages])
        counted = np.concatenate([held.frequency > 0 for held, _ in pages])
        batch = stored.take(counted)
        if protocol.fold_file:
            folds = _folds_of_file(protocol.fold_file, stored, layout).take(counted)
    else:
        outcomes = exemplars.vocabulary.cells(exemplars.patterns.values, layout, layout.outcome)
        columns = {layout.outcome.name: Cells(outcomes.texts, outcomes.codes[exemplars.rows])}
        if layout.label:
            columns[layout.label.name] = exemplars.labels
        batch = Batch(columns, exemplars.positions)
    if protocol.fold_column is not None:
        folds = batch.columns[layout[protocol.fold_column].name]
    groups = None if protocol.group is None else _groups(batch, exemplars, protocol.group)
    sides = groups if folds is None else folds.codes
    if sides is not None and (spread := sides != sides[exemplars.entries]).any():
        notices.warning(
            "Entries with tokens in several groups or folds: %s. Each is withheld whole whenever "
            "one of its tokens is tested.",
            f"{len(np.unique(exemplars.entries[spread])):,}",
        )
    wanted = _having(batch, where, layout, "--where")
    rows = Rows(batch, exemplars.frequency, exemplars.entries, wanted, groups, folds)
    if not (protocol.within or protocol.distinct):
        return rows, None
    kept = np.flatnonzero(_having(batch, protocol.within, layout, "--within"))
    if protocol.distinct:
        rows = rows.wanting_all_like(kept, exemplars.rows)
        kept = kept[np.sort(np.unique(exemplars.rows[kept], return_index=True)[1])]
    return rows, kept


def rows_of_test(source: Source, layout: Layout, protocol: Protocol) -> Rows:
    with source.open(layout) as feed:
        batch = feed.items(Batch.stack(list(feed.batches)), layout, needs_outcome=True)
    size = len(batch)
    if not size:
        raise InputError(f"{source.name or 'The input'} has no rows.")
    entries: Ints = np.arange(size)
    labels = batch.column(layout.label.name if layout.label else "")
    if protocol.distinct or any(labels.texts):
        first, patterns = group_rows((batch.columns[c.name].codes for c in layout.coded), size)
        named = np.where(labels.where(bool), labels.codes, ~entries)
        entries = group_rows([patterns, named], size)[1]
    counts = batch.column(layout.frequency.name if layout.frequency else "")
    frequency = np.array([int(text or 1) for text in counts.texts], np.int64)[counts.codes]
    rows = Rows(batch, frequency, entries, _having(batch, protocol.where, layout, "--where"))
    if not protocol.distinct:
        return rows
    return rows.wanting_all_like(np.arange(size), patterns).take(np.sort(first))


def names_of(rows: Batch, layout: Layout) -> Cells:
    """The word that is inflected, or else the label."""
    return rows.column(next(iter(layout.inflect), layout.label.name if layout.label else ""))


def _having(batch: Batch, values: Mapping[str, Any], layout: Layout, option: str) -> Bools:
    if not values:
        return np.ones(len(batch), np.bool_)
    from exemplar_store.intake.editing import as_stored
    from exemplar_store.store.searching import having

    found = having(batch, as_stored(values, layout))
    if not found.any():
        raise InputError(f"No row has the values that {option} asks for. Check their spelling.")
    return found


def _groups(batch: Batch, exemplars: Exemplars, name: str) -> Ints:
    column = exemplars.layout[name]
    if column.separator:
        raise InputError(f"--group needs one value in each row, but {column.name!r} holds sets.")
    cells = batch.columns[column.name]
    if (empty := cells.where(MISSING.__eq__)).any():
        notices.warning(
            "%s rows have no %r. Each of their entries is a group of its own.",
            f"{empty.sum():,}",
            column.name,
        )
    return np.where(empty, len(cells.texts) + exemplars.entries, cells.codes)


def _folds_of_file(source: Source, stored: Batch, layout: Layout) -> Cells:
    """Its `fold` column goes by its `row` numbers, or by the memory's label, or else in order."""
    reading = replace(source, options=replace(source.options, header=not source.options.columns))
    with (reading if source.is_bytes else source).open(None) as feed:
        batch = feed.accepted(Batch.stack(list(feed.batches)))
    columns = {folded(name): cells for name, cells in batch.columns.items()}
    numbers = [str(number) for number in range(1, max(len(stored), len(batch)) + 1)]
    key, keys, sought = "row", numbers[: len(batch)], numbers[: len(stored)]
    if key in columns:
        keys = columns[key].tolist()
    elif layout.label and folded(layout.label.name) in columns:
        key = layout.label.name
        keys, sought = columns[folded(key)].tolist(), stored.columns[key].tolist()
    with source.blamed():
        if "fold" not in columns:
            raise InputError("It needs a column 'fold', beside a column 'row' or the label.")
        folds: dict[str, str] = {}
        for name, fold in zip(keys, columns["fold"].tolist(), strict=True):
            if folds.setdefault(name, fold) != fold:
                raise InputError(f"It gives {key} {name} two folds. Keep one.")
        for name in (name for name in sought if name not in folds):
            raise InputError(f"It gives no fold for {key} {name}. Every row needs one.")
        if key == "row" and len(folds) > len(stored):
            raise InputError(
                f"It has {len(folds):,} rows and the memory {len(stored):,}. Was it made for "
                "other data, or for an earlier revision (--as-of)?"
            )
    return Cells.of([folds[name] for name in sought])
