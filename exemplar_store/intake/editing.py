"""Changing what a memory already holds: forgetting, correcting and altering."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from exemplar_store.access import Access
from exemplar_store.core.batch import Batch, Cells
from exemplar_store.core.errors import InputError
from exemplar_store.core.history import Origin
from exemplar_store.core.layout import Column, Layout, Role
from exemplar_store.core.progress import task
from exemplar_store.core.roles import Roles
from exemplar_store.formats import from_dicts
from exemplar_store.intake.conforming import Conformer, Faults
from exemplar_store.intake.designing import Draft
from exemplar_store.intake.receipts import ROWS_SHOWN, Receipt
from exemplar_store.store import upkeep
from exemplar_store.store.searching import search
from exemplar_store.store.views import Held, View

Values = Mapping[str, object]


def forget(access: Access, where: Values, revision: int | None, purge: bool) -> Receipt:
    with access.writing() as writer:
        for held, _ in _chosen(writer.before, where, revision, purge):
            writer.forget(held)
        purged = upkeep.count_forgotten(writer) if purge else 0
        if not writer.head.revision.forgotten and not purged:
            return Receipt.unchanged(writer.before.head)
        if purge:
            upkeep.purge(writer)
            writer.finish(Origin("purge"))
        else:
            chosen = [_describe(where), f"from revision {revision}" if revision else ""]
            writer.finish(Origin("forget", ", ".join(filter(None, chosen))))
    if purge:
        access.database.scrub()
    return Receipt.of(writer.head, purged=purged)


def would_forget(access: Access, where: Values, revision: int | None, purge: bool) -> Receipt:
    with access.reading() as view:
        count = 0
        shown: list[dict[str, str]] = []
        for _, batch in _chosen(view, where, revision, purge):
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
        for held, batch in search(writer.before, _wanted(where, layout)):
            columns = {column.name: batch.columns[column.name] for column in layout.given}
            columns |= {c.name: Cells.constant(text, len(batch)) for c, text in new.items()}
            writer.correct(held, _conformed(Batch(columns, batch.lines), layout))
        if not writer.head.revision.corrected:
            raise InputError(f"No row has {_describe(where)}, so there is nothing to correct.")
        writer.finish(Origin("correct", f"{_describe(where)} to {_describe(changes)}"))
        return Receipt.of(writer.head)


def alter(
    access: Access,
    roles: Roles,
    add: Sequence[str],
    rename: Mapping[str, str],
    features: Sequence[str],
    symbolic: Sequence[str],
) -> Receipt:
    with access.writing() as writer:
        old = writer.head.layout
        draft = Draft(old)
        for name, new_name in rename.items():
            draft.rename(name, new_name)
        for name in add:
            draft.add(name, optional=True)
        for name in features:
            draft.assign(name, Role.FEATURE)
        for name in symbolic:
            draft.change(name, numeric=False, separator=None)
        draft.apply(roles)
        layout = draft.finished()
        if layout == old:
            return Receipt.unchanged(writer.before.head)
        writer.set_layout(layout)
        if _filing(layout) != _filing(old):
            # The earlier rows stay, for the revisions that had the earlier layout.
            writer.clear()
            names = {column.id: column.name for column in layout.given}
            pages = list(writer.before.pages())
            with task("Refiling") as advance:
                for done, page in enumerate(pages, 1):
                    held, batch = writer.before.rows(page)
                    columns = {names[column.id]: batch.columns[column.name] for column in old.given}
                    writer.put(_conformed(Batch(columns, batch.lines), layout), held.positions)
                    advance(done / len(pages))
        writer.finish(Origin("alter", _difference(old, layout)))
        return Receipt.of(writer.head)


def _chosen(
    view: View, where: Values, revision: int | None, purge: bool
) -> Iterator[tuple[Held, Batch]]:
    if not where and revision is None:
        if purge:
            return iter(())
        raise InputError(
            "Say which rows to forget, with --where COL=VALUE, --label or --revision. "
            "`exemplar drop` removes the whole memory."
        )
    positions = None if revision is None else view.revision(revision).positions
    return search(view, _wanted(where, view.head.layout), positions)


def _texts(values: Values, layout: Layout) -> dict[Column, str]:
    batch = from_dicts([values], sets=layout.separators)
    for row in batch.rejected:
        raise InputError(f"Cannot use {dict(values)!r}: {row.reason}.")
    return {layout[name]: cells[0] for name, cells in batch.columns.items()}


def _wanted(where: Values, layout: Layout) -> dict[Column, str]:
    """Spell the values sought as they are stored."""
    faults: Faults = {}
    wanted = {
        column: Conformer(layout).canonical(column, Cells.of([text]), faults)[0]
        for column, text in _texts(where, layout).items()
    }
    for reason in faults.values():
        raise InputError(f"{reason}.")
    return wanted


def _conformed(batch: Batch, layout: Layout) -> Batch:
    batch = Conformer(layout).conform(batch)
    for row in batch.rejected:
        raise InputError(f"The exemplar at position {row.line} would not do: {row.reason}.")
    return batch


def _filing(layout: Layout) -> list[Column]:
    """All about a layout that decides how a row is stored."""
    ruled = bool(layout.derive or layout.inflect)
    return [replace(c, name="") for c in layout.columns if ruled or c.role != Role.IGNORED]


def _describe(values: Values) -> str:
    return " ".join(f"{name}={value}" for name, value in values.items())


def _difference(old: Layout, new: Layout) -> str:
    before = {column.id: column for column in old.columns}
    parts = []
    for column in new.columns:
        earlier = before.get(column.id)
        if column != earlier:
            renamed = f"{earlier.name} to " if earlier and earlier.name != column.name else ""
            parts.append(f"{'' if earlier else 'new '}{renamed}{column.name} ({column.role})")
    return ", ".join(parts)
