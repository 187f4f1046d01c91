"""Revisions that set a memory's layout: its creation, and later changes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from exemplar_store.access import Access
from exemplar_store.core.batch import Batch
from exemplar_store.core.errors import ConflictError, InputError
from exemplar_store.core.history import Origin
from exemplar_store.core.layout import Column, Layout, Role
from exemplar_store.core.progress import task
from exemplar_store.core.roles import Roles
from exemplar_store.formats.columns import column_names
from exemplar_store.intake.conforming import Conformer, Faults
from exemplar_store.intake.designing import Draft, design
from exemplar_store.intake.editing import conformed
from exemplar_store.intake.receipts import Receipt


def create(access: Access, columns: Sequence[str], roles: Roles) -> Receipt:
    """Make a memory with no exemplar. One that has this very layout already is left as it is."""
    if not columns:
        raise InputError("Name the columns of the new memory.")
    layout = design(column_names(columns), roles)
    with access.writing(layout) as writer:
        if not writer.before.head.latest:
            writer.finish(Origin("create"))
            return Receipt.of(writer.head)
        if writer.head.layout != layout:
            raise ConflictError(
                f"There is already a memory {access.name!r}, with other columns or roles. Choose "
                "another name, or change it with `exemplar alter`."
            )
        return Receipt.unchanged(writer.before.head)


def alter(
    access: Access,
    roles: Roles,
    add: Sequence[str],
    rename: Mapping[str, str],
    features: Sequence[str],
    symbolic: Sequence[str],
    decimal: str | None,
) -> Receipt:
    if roles.window:
        raise InputError(
            "--window makes several exemplars of a row, so only a new memory takes it."
        )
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
            # Numbers that were stored as such have a decimal point, however they were typed.
            stored = {column.id for column in old.given if _holds_numbers(column)}
            typed = [c for c in layout.given if _holds_numbers(c) and c.id not in stored]
            reader = Conformer(layout, decimal=decimal)
            pages = list(writer.before.pages())
            with task("Refiling") as advance:
                for done, page in enumerate(pages, 1):
                    held, batch = writer.before.rows(page)
                    columns = {names[column.id]: batch.columns[column.name] for column in old.given}
                    faults: Faults = {}
                    for c in (c for c in typed if c.name in columns):
                        columns[c.name] = reader.canonical(c, columns[c.name], faults)
                    batch = Batch(columns, batch.lines).reject(faults.items())
                    writer.put(conformed(batch, layout), held.positions)
                    advance(done / len(pages))
        writer.finish(Origin("alter", _difference(old, layout)))
        return Receipt.of(writer.head)


def _holds_numbers(column: Column) -> bool:
    # A label or an ignored column is stored as typed, even if it is called numeric.
    coded = column.role in (Role.FEATURE, Role.OUTCOME)
    return column.role == Role.FREQUENCY or (column.numeric and coded)


def _filing(layout: Layout) -> list[Column]:
    """All about a layout that decides how a row is stored."""
    ruled = bool(layout.derive or layout.inflect)
    return [replace(c, name="") for c in layout.columns if ruled or c.role != Role.IGNORED]


def _difference(old: Layout, new: Layout) -> str:
    before = {column.id: column for column in old.columns}
    parts = []
    for column in new.columns:
        earlier = before.get(column.id)
        if column != earlier:
            renamed = f"{earlier.name} to " if earlier and earlier.name != column.name else ""
            parts.append(f"{'' if earlier else 'new '}{renamed}{column.name} ({column.role})")
    return ", ".join(parts)
