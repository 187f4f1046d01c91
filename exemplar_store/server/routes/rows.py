"""Rows that come in a request. The library would open a string as a path, so none gets through."""

import binascii
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi import Request

from exemplar_store.core.errors import InputError, LimitError
from exemplar_store.formats.source import opened
from exemplar_store.intake.sources import Upload, too_many
from exemplar_store.server.routes.common import service_of
from exemplar_store.server.schemas import ROWS, Body
from exemplar_store.server.settings import MEGABYTE, Limits

# How much larger than a body may be, its content may be once it is unzipped.
_UNZIPPED = 4
# Rows that each have keys of their own would make a table far larger than their JSON.
_CELLS_PER_ITEM = 200
_ITEMS_PER_EXPLANATION = 100


def most_items(limits: Limits, explain: bool | None = False) -> int:
    return max(1, limits.items // _ITEMS_PER_EXPLANATION) if explain else limits.items


def dicts(name: str, rows: Any, limits: Limits, explain: bool | None = False) -> list[Any]:
    if not (isinstance(rows, list) and set(map(type, rows)) <= {dict}):
        raise InputError(f'`{name}` must be a list of objects, such as [{{"word": "Wug"}}].')
    if len(rows) > (most := most_items(limits, explain)):
        raise too_many(most)
    if len(rows) > limits.quick_items:
        columns = len(set().union(*rows))
        if len(rows) * columns > _CELLS_PER_ITEM * limits.items:
            raise too_many(_CELLS_PER_ITEM * limits.items // columns)
    return rows


@contextmanager
def keywords(body: Body, limits: Limits, explain: bool | None = False) -> Iterator[dict[str, Any]]:
    """The options of a body as the library takes them, with a copy of each file among them."""
    given = body.given()
    with ExitStack() as stack:
        for name, field in type(body).model_fields.items():
            if ROWS not in field.metadata or not (name in given or field.is_required()):
                continue
            value = given.get(name)
            if isinstance(value, dict) and "base64" in value:
                given[name] = stack.enter_context(_attached(name, value, limits, explain))
            else:
                dicts(name, value, limits, explain)
        yield given


@asynccontextmanager
async def spooled(request: Request) -> AsyncIterator[Path]:
    """The whole body in a file, so that a slow sender holds no lock on the database."""
    with _temporary_path() as copy:
        with copy.open("wb") as file:
            async for piece in request.stream():
                file.write(piece)
        yield copy


def uploaded(request: Request, copy: Path, name: str | None, origin: str | None = None) -> Upload:
    return _bounded(Upload(copy, name or "", origin), service_of(request).limits.upload_bytes)


@contextmanager
def _attached(
    name: str, file: dict[str, Any], limits: Limits, explain: bool | None
) -> Iterator[Upload]:
    if file.keys() - {"name", "base64"} or set(map(type, file.values())) != {str}:
        raise InputError(f"As a file, `{name}` has the strings `base64` and `name`, and no more.")
    try:
        content = binascii.a2b_base64(file["base64"], strict_mode=True)
    except ValueError as error:
        raise InputError(f"`{name}.base64` is not Base64: {error}.") from None
    with _temporary_path() as copy:
        copy.write_bytes(content)
        upload = Upload(copy, file.get("name", ""), None, most_items(limits, explain))
        yield _bounded(upload, limits.body_bytes)


@contextmanager
def _temporary_path() -> Iterator[Path]:
    """Windows cannot open a `NamedTemporaryFile` a second time."""
    with TemporaryDirectory(prefix="exemplar-", ignore_cleanup_errors=True) as folder:
        yield Path(folder, "upload")


def _bounded(upload: Upload, body_bytes: int) -> Upload:
    size, most = 0, _UNZIPPED * body_bytes
    with opened(upload) as source:
        for piece in filter(None, source.pieces()):
            if (size := size + len(piece)) > most:
                raise LimitError(
                    f"Unzipped, the file passes {most / MEGABYTE:,g} MB. Send it in parts."
                )
    return upload
