"""Changing what a memory already holds: forgetting, correcting and repairing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from exemplar_store.access import Access
from exemplar_store.core.batch import Batch, Cells
from exemplar_store.core.errors import InputError
from exemplar_store.core.history import Origin
from exemplar_store.core.layout import Column, Layout
from exemplar_store.formats import from_dicts
from exemplar_store.intake.conforming import Conformer, Faults
from exemplar_store.intake.receipts import ROWS_SHOWN, Receipt
from exemplar_store.store import upkeep
from exemplar_store.store.searching import search
from exemplar_store.store.views import Held, View

Values = Mapping[str, object]


@dataclass(frozen=True)
class Choice:
    """The rows that have all these values and this label, and came in this revision."""

    where: Values
    label: str | None
    revision: int | None

    def __str__(self) -> str:
        label = "" if self.label is None else f"label {self.label}"
        revision = f"from revision {self.revision}" if self.revision else ""
        return ", ".join(filter(None, [_describe(self.where), label, revision]))

    def wanted(self, view: View) -> dict[Column, str]:
        layout = view.head.layout
        wanted = as_stored(self.where, layout)
        if self.label is not None:
            if not layout.label:
                raise InputError(
                    f"The memory {view.head.name!r} has no label. Use --where instead."
                )
            if layout.label in wanted:
                raise InputError(f"The column {layout.label.name!r} is given twice. Keep one.")
            wanted |= as_stored({layout.label.name: self.label}, layout)
        return wanted

    def rows(self, view: View, may_be_empty: bool) -> Iterator[tuple[Held, Batch]]:
        wanted = self.wanted(view)
        if self.revision is not None:
            return search(view, wanted, view.revision(self.revision).positions)
        if not wanted and not may_be_empty:
            raise InputError(
                "Say which rows to forget, with --where COL=VALUE, --label or --revision. "
                "`exemplar drop` removes the whole memory."
            )
        return search(view, wanted) if wanted else iter(())


def forget(access: Access, choice: Choice, purge: bool) -> Receipt:
    with access.writing() as writer:
        for held, _ in choice.rows(writer.before, may_be_empty=purge):
            writer.forget(held)
        purged = upkeep.count_forgotten(writer) if purge else 0
        if purged:
            upkeep.purge(writer)
            writer.finish(Origin("purge"))
        elif writer.head.revision.forgotten:
            writer.finish(Origin("forget", str(choice)))
    if purge:
        # Even with nothing left to purge, since the last attempt may have stopped short of this.
        access.database.scrub()
    if not writer.finished:
        return Receipt.unchanged(writer.before.head)
    return Receipt.of(writer.head, purged=purged)


def would_forget(access: Access, choice: Choice, purge: bool) -> Receipt:
    with access.reading() as view:
        count = 0
        shown: list[dict[str, str]] = []
        for _, batch in choice.rows(view, may_be_empty=purge):
            count += len(batch)
            shown += islice(batch.take(slice(ROWS_SHOWN)).rows(), ROWS_SHOWN - len(shown))
        purged = count + upkeep.count_forgotten(view) if purge else 0
        return Receipt.unchanged(
            view.head, forgotten=count, purged=purged, dry_run=True, rows=shown
        )


def correct(access: Access, where: Values, changes: Values) -> Receipt:
    if not where or not changes:
        raise InputError("Say which rows to correct with --where COL=VALUE, and their new values.")
    with access.writing() as writer:
        layout = writer.head.layout
        new = _texts(changes, layout)
        for held, batch in search(writer.before, as_stored(where, layout)):
            columns = {column.name: batch.columns[column.name] for column in layout.given}
            columns |= {c.name: Cells.constant(text, len(batch)) for c, text in new.items()}
            writer.correct(held, conformed(Batch(columns, batch.lines), layout))
        if not writer.head.revision.corrected:
            raise InputError(f"No row has {_describe(where)}, so there is nothing to correct.")
        writer.finish(Origin("correct", f"{_describe(where)} to {_describe(changes)}"))
        return Receipt.of(writer.head)


def check(access: Access, repair: bool) -> list[str]:
    # Nothing that this process remembers of the memory is to be trusted.
    access = Access(access.database, access.name)
    with access.reading() as view:
        differences = list(upkeep.differences(view))
    if repair and (differences or view.head.cue_pairs is None):
        with access.writing() as writer:
            upkeep.rebuild(writer)
            writer.finish(Origin("repair"))
    return differences


def _texts(values: Values, layout: Layout) -> dict[Column, str]:
    batch = from_dicts([values], sets=layout.separators)
    for row in batch.rejected:
        raise InputError(f"Cannot use {dict(values)!r}: {row.reason}.")
    return {layout[name]: cells[0] for name, cells in batch.columns.items()}


def as_stored(where: Values, layout: Layout) -> dict[Column, str]:
    """Spell the values sought as they are stored."""
    faults: Faults = {}
    wanted = {
        column: Conformer(layout).canonical(column, Cells.of([text]), faults)[0]
        for column, text in _texts(where, layout).items()
    }
    for reason in faults.values():
        raise InputError(f"{reason}.")
    return wanted


def conformed(batch: Batch, layout: Layout) -> Batch:
    batch = Conformer(layout).conform(batch)
    for row in batch.rejected:
        raise InputError(f"The exemplar at position {row.line} would not do: {row.reason}.")
    return batch


def _describe(values: Values) -> str:
    return " ".join(f"{name}={value}" for name, value in values.items())
