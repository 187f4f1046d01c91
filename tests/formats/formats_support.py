"""Ways to read and write that the format tests share."""

import io
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import pytest

from exemplar_store.core.batch import Batch
from exemplar_store.core.roles import Roles
from exemplar_store.formats import ReadOptions, from_dicts, read, write

SHARED = Path(__file__).parents[2].parent / "shared"


class Trickle(io.RawIOBase):
    """A stream that hands over exactly these pieces."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = filter(None, pieces)

    def read(self, size: int = -1) -> bytes:
        return next(self._pieces, b"")


def present(path: Path) -> Path:
    if not path.exists():
        pytest.skip(f"{path.name} is third-party data that the project does not ship")
    return path


def load(source: Any, known: Collection[str] = (), **options: Any) -> Batch:
    """Read everything. A string or bytes is a file's content."""
    if isinstance(source, str):
        source = source.encode()
    if isinstance(source, bytes):
        source = io.BytesIO(source)
    with read(source, ReadOptions(**options), known=known) as reading:
        return Batch.stack(list(reading.batches))


def cells(batch: Batch) -> list[list[str]]:
    return [list(row.values()) for row in batch.rows()]


def table(source: Any, known: Collection[str] = (), **options: Any) -> list[list[str]]:
    """The names and then the rows of a source that has no bad ones."""
    batch = load(source, known, **options)
    assert batch.rejected == ()
    return [list(batch.columns), *cells(batch)]


def exported(rows: Sequence[Sequence[str]], format: str, **roles: Any) -> bytes:
    """Write the names and rows, a batch for each row."""
    names, *body = rows
    target = io.BytesIO()
    batches = [from_dicts([dict(zip(names, row, strict=True))]) for row in body]
    write(batches, target, format, Roles(**roles))
    return target.getvalue()
