"""The small state of a memory: its row in `es_memories`, one revision and that one's layout."""

from dataclasses import asdict, dataclass, fields
from typing import Any

import orjson
import sqlalchemy as sa

from exemplar_store.core.errors import InputError, NoMemoryError, StorageError, unknown
from exemplar_store.core.history import Revision
from exemplar_store.core.layout import Column, Layout, Role
from exemplar_store.store.tables import columns, layouts, memories, revisions

_REVISION = [revisions.c[field.name] for field in fields(Revision)]
_MEMORY = sa.select(memories).where(memories.c.name == sa.bindparam("name"))
_SOME_REVISIONS = sa.select(*_REVISION).where(
    revisions.c.memory == sa.bindparam("memory"),
    revisions.c.revision.in_(list(map(sa.bindparam, ("asked", "latest", "known")))),
)

Stamp = tuple[str, int, str]
"""A memory's epoch, and the number and the time of its latest revision."""


@dataclass(frozen=True)
class Head:
    id: int
    name: str
    epoch: str
    """Changes with a write after which nothing that was cached can be brought up to date."""
    latest: int
    next_value: int
    next_pattern: int
    cue_pairs: int | None
    """At least the number of rows in the cue-cue table, or None once it is past its budget."""
    revision: Revision
    layout: Layout
    latest_time: str = ""
    rewinds: int = 0
    """How often this process has found a revision gone, as after restoring an older copy."""

    @property
    def lineage(self) -> tuple[str, int]:
        """What is cached under one lineage serves no other."""
        return self.epoch, self.rewinds

    @property
    def stamp(self) -> Stamp:
        return self.epoch, self.latest, self.latest_time

    @property
    def is_latest(self) -> bool:
        return self.revision.revision == self.latest


def names(connection: sa.Connection) -> list[str]:
    return sorted(connection.scalars(sa.select(memories.c.name)))


def no_memory(connection: sa.Connection, name: str) -> NoMemoryError:
    return NoMemoryError(unknown("memory", name, names(connection)))


def beyond_repair(name: str, fault: str) -> StorageError:
    return StorageError(
        f"The memory {name!r} is damaged: {fault}. No recount can mend that, so restore it from "
        "a backup."
    )


def check_revision(name: str, number: int, latest: int) -> None:
    if not 1 <= number <= latest:
        raise InputError(
            f"The memory {name!r} has revisions 1 to {latest}, not {number}. "
            "`exemplar log` lists them."
        )


def find_head(
    connection: sa.Connection, name: str, as_of: int | None = None, known: Head | None = None
) -> Head | None:
    """Read a memory's state. The `known` one must be from before the transaction began."""
    memory = connection.execute(_MEMORY, {"name": name}).first()
    if memory is None:
        return None
    number = memory.revision if as_of is None else as_of
    check_revision(name, number, memory.revision)
    wanted = {"asked": number, "latest": memory.revision, "known": known.latest if known else 0}
    rows = connection.execute(_SOME_REVISIONS, {"memory": memory.id, **wanted})
    found = {row.revision: Revision(**row._asdict()) for row in rows}
    for lost in {number, memory.revision} - found.keys():
        raise beyond_repair(name, f"es_revisions has lost revision {lost}")
    revision, rewinds = found[number], known.rewinds if known else 0
    if known and known.epoch != memory.epoch:
        known = None
    elif known and (known.latest not in found or found[known.latest].time != known.latest_time):
        known, rewinds = None, rewinds + 1
    if revision.purged:
        raise InputError(
            f"Revision {number} of {name!r} held rows that have since been purged, so its answers "
            "cannot be given again. `exemplar log` shows which revisions are whole."
        )
    if known and known.revision.layout == revision.layout:
        layout = known.layout
    else:
        layout = _layout(connection, memory.id, name, revision.layout)
    return Head(
        memory.id,
        name,
        memory.epoch,
        memory.revision,
        memory.next_value,
        memory.next_pattern,
        memory.cue_pairs,
        revision,
        layout,
        found[memory.revision].time,
        rewinds,
    )


def find_revisions(
    connection: sa.Connection, memory: int, *conditions: sa.ColumnElement[bool]
) -> list[Revision]:
    query = sa.select(*_REVISION).where(revisions.c.memory == memory, *conditions)
    found = [Revision(**row._asdict()) for row in connection.execute(query)]
    return sorted(found, key=lambda revision: revision.revision)


def _layout(connection: sa.Connection, memory: int, name: str, number: int) -> Layout:
    rows = connection.execute(
        sa.select(columns.c.id, columns.c.name, columns.c.role, columns.c.options, layouts.c.rules)
        .join(layouts, (layouts.c.memory == memory) & (layouts.c.layout == number))
        .where(columns.c.memory == memory, columns.c.layout == number)
        .order_by(columns.c.place)
    ).all()
    if not {Role.FEATURE, Role.OUTCOME} <= {row.role for row in rows}:
        raise beyond_repair(name, "es_columns or es_layouts has lost rows")
    found = (Column(row.id, row.name, Role(row.role), **_options(row.options)) for row in rows)
    return Layout(tuple(found), **_options(rows[0].rules))


def save_layout(connection: sa.Connection, memory: int, number: int, layout: Layout) -> None:
    rules = asdict(layout)
    rows = [
        {name: column.pop(name) for name in ("id", "name", "role")}
        | {"place": place, "options": _json(column)}
        for place, column in enumerate(rules.pop("columns"))
    ]
    connection.execute(layouts.insert().values(memory=memory, layout=number, rules=_json(rules)))
    connection.execute(columns.insert().values(memory=memory, layout=number), rows)


def _json(options: dict[str, Any]) -> str:
    return orjson.dumps({name: value for name, value in options.items() if value}).decode()


def _options(text: str) -> dict[str, Any]:
    options = orjson.loads(text).items()
    return {name: tuple(value) if isinstance(value, list) else value for name, value in options}
