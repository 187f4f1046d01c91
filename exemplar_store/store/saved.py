"""Weights that were saved on request. They only spare work: no answer depends on them."""

import io
from collections.abc import Mapping
from zipfile import BadZipFile

import numpy as np

from exemplar_store.core.arrays import Array
from exemplar_store.core.errors import ConflictError
from exemplar_store.core.history import Revision
from exemplar_store.core.progress import notices
from exemplar_store.store import heads
from exemplar_store.store.database import Database
from exemplar_store.store.heads import Head
from exemplar_store.store.tables import revisions, saved
from exemplar_store.store.views import View

# Both databases limit one value to about a gigabyte.
_PART_BYTES = 8_000_000


def find(view: View, model: str) -> Revision | None:
    """The revision that a model was saved at, if the memory has done nothing but grow since."""
    own = view.select(saved, "revision").where(saved.c.model == model, saved.c.part == 0)
    number = view.connection.scalar(own)
    if number is None or number > view.head.revision.revision:
        return None
    changes = view.select(revisions, "revision").where(
        revisions.c.revision.between(number + 1, view.head.revision.revision),
        revisions.c.forgotten + revisions.c.corrected > 0,
    )
    if view.connection.scalar(changes.limit(1)) is not None:
        return None
    revision = view.revision(number)
    return revision if revision.layout == view.head.revision.layout else None


def load(view: View, model: str) -> dict[str, Array] | None:
    file = io.BytesIO()
    query = view.select(saved, "data").where(saved.c.model == model).order_by(saved.c.part)
    file.writelines(view.connection.scalars(query.execution_options(yield_per=1)))
    file.seek(0)
    try:
        with np.load(file, allow_pickle=False) as arrays:
            return dict(arrays)
    except (BadZipFile, EOFError, OSError, ValueError):
        notices.warning("The saved weights are damaged, so learning starts again. Save them anew.")
        return None


def store(database: Database, head: Head, model: str, arrays: Mapping[str, Array]) -> None:
    """Replace a model's saved weights with those of this head's revision."""
    file = io.BytesIO()
    np.savez(file, **arrays)  # type: ignore[arg-type]
    data = file.getbuffer()
    with database.writing(head.name) as connection:
        # Or else the weights could bring back what a purge has just erased.
        now = heads.find_head(connection, head.name)
        if now is None or now.epoch != head.epoch:
            raise ConflictError(
                f"The memory {head.name!r} was purged, repaired or dropped while its weights were "
                "being learned, so they were not saved. Try again."
            )
        connection.execute(saved.delete().where(saved.c.memory == head.id, saved.c.model == model))
        row = saved.insert().values(memory=head.id, model=model, revision=head.revision.revision)
        for part, start in enumerate(range(0, len(data), _PART_BYTES)):
            connection.execute(
                row, {"part": part, "data": bytes(data[start : start + _PART_BYTES])}
            )
