"""Copying a memory, history and all, from one database to another of either kind."""

import sqlalchemy as sa

from exemplar_store.core.errors import ConflictError
from exemplar_store.core.progress import task
from exemplar_store.store import heads
from exemplar_store.store.bulk import insert
from exemplar_store.store.tables import OF_MEMORY, feature_index, memories, saved
from exemplar_store.store.writing import new_epoch

# One row of the index may list a whole batch of patterns, and one of saved weights has megabytes.
_ROWS_AT_ONCE = {feature_index: 200, saved: 4}


def copy(source: sa.Connection, name: str, target: sa.Connection, new_name: str) -> None:
    memory = source.execute(sa.select(memories).where(memories.c.name == name)).first()
    if memory is None:
        raise heads.no_memory(source, name)
    if new_name in heads.names(target):
        raise ConflictError(
            f"The target already holds a memory {new_name!r}. Drop it, or give the copy another "
            "name."
        )
    state = memory._asdict() | {"name": new_name, "epoch": new_epoch()}
    del state["id"]
    key = target.execute(memories.insert(), state).inserted_primary_key
    assert key is not None
    with task(f"Copying {name}") as advance:
        for done, table in enumerate(OF_MEMORY):
            advance(done / len(OF_MEMORY))
            columns = [column for column in table.c if column.name != "memory"]
            query = sa.select(*columns).where(table.c.memory == memory.id)
            size = _ROWS_AT_ONCE.get(table, 50_000)
            for rows in source.execute(query.execution_options(yield_per=size)).partitions():
                if table is saved:
                    target.execute(
                        saved.insert().values(memory=key[0]), [r._asdict() for r in rows]
                    )
                    continue
                cells = zip(columns, zip(*rows, strict=True), strict=True)
                insert(target, table, {"memory": key[0]} | {c.name: part for c, part in cells})
