"""The routes that list, create, look into, change and drop memories."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PureWindowsPath
from tempfile import TemporaryFile
from typing import IO, Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from exemplar_store.core.errors import NoMemoryError
from exemplar_store.core.history import Revision
from exemplar_store.intake.editing import Choice
from exemplar_store.intake.receipts import Receipt
from exemplar_store.queries import browsing
from exemplar_store.queries.describing import Info
from exemplar_store.server import replies, schemas
from exemplar_store.server.routes.common import (
    BYTES,
    MEMORY,
    answer,
    body_of,
    described,
    memory_of,
    service_of,
)
from exemplar_store.server.settings import MEGABYTE

router = APIRouter()


@router.get("/memories", **described(replies.Memories, named=False))
async def memories(request: Request) -> Response:
    """List the memories."""
    service = service_of(request)

    def work() -> dict[str, Any]:
        found = []
        for name in service.store:
            # It may have been dropped meanwhile.
            with suppress(NoMemoryError):
                found.append(service.memory(name).info())
        return {"memories": found, "writable": service.may_write()}

    return await answer(request, work, quick=True)


@router.get(MEMORY, **described(Info))
async def info(request: Request, query: Annotated[schemas.Revision, Query()]) -> Response:
    """Show a memory's columns and outcomes."""
    memory = memory_of(request)
    return await answer(request, lambda: memory.info(**query.given()), query.as_of is None)


@router.put(MEMORY, **described(Receipt, schemas.Create))
async def create(request: Request) -> Response:
    """Create an empty memory. The outcome is by default the last column."""
    name, store = memory_of(request, writing=True).name, service_of(request).store
    body = await body_of(request, schemas.Create)
    return await answer(request, lambda: store.create(name, **body.given()))


@router.delete(MEMORY, **described(replies.Dropped))
async def drop(request: Request) -> Response:
    """Remove a memory with all its history."""
    name = memory_of(request, writing=True).name

    def work() -> dict[str, str]:
        service_of(request).store.drop(name)
        return {"dropped": name}

    return await answer(request, work)


@router.get(f"{MEMORY}/exemplars", **described(browsing.Page))
async def browse(request: Request, query: Annotated[schemas.Browse, Query()]) -> Response:
    """Give a page of the exemplars, or of those that have some values."""
    access, choice = memory_of(request).access, Choice(query.where or {}, query.label, None)
    paging = (query.after, query.limit, query.order == "newest", query.as_of)
    unfiltered = not query.where and query.label is None
    return await answer(request, lambda: browsing.browse(access, choice, *paging), unfiltered)


@router.post(f"{MEMORY}/forget", **described(Receipt, schemas.Forget))
async def forget(request: Request) -> Response:
    """Forget the rows that have all these values, this label, and came in this revision."""
    body = await body_of(request, schemas.Forget)
    memory = memory_of(request, writing=not body.dry_run)
    return await answer(request, lambda: memory.forget(**body.given()))


@router.post(f"{MEMORY}/correct", **described(Receipt, schemas.Correct))
async def correct(request: Request) -> Response:
    """Give new values to the rows that have all of `where`. They keep their places."""
    memory, body = memory_of(request, writing=True), await body_of(request, schemas.Correct)
    return await answer(request, lambda: memory.correct(**body.given()))


@router.post(f"{MEMORY}/alter", **described(Receipt, schemas.Alter))
async def alter(request: Request) -> Response:
    """Add or rename columns, or change their roles."""
    memory, body = memory_of(request, writing=True), await body_of(request, schemas.Alter)
    return await answer(request, lambda: memory.alter(**body.given()))


@router.post(f"{MEMORY}/check", **described(replies.Checked, schemas.Check))
async def check(request: Request) -> Response:
    """Recount everything, and list what differs."""
    repair = bool((await body_of(request, schemas.Check)).repair)
    memory = memory_of(request, writing=repair)

    def work() -> dict[str, Any]:
        differences = memory.check(repair=repair)
        return {"name": memory.name, "ok": repair or not differences, "differences": differences}

    return await answer(request, work)


@router.get(f"{MEMORY}/log", **described(replies.Log))
async def log(request: Request) -> Response:
    """List the revisions, any of which `as_of` can ask."""
    memory = memory_of(request)
    return await answer(
        request, lambda: {"name": memory.name, "revisions": [*map(_without_folder, memory.log())]}
    )


def _without_folder(revision: Revision) -> Revision:
    """Where a file lay, on the server or a colleague's machine, is not for every reader."""
    if revision.action not in ("ingest", "sync") or not revision.source:
        return revision
    # Windows's paths are divided by either kind of slash.
    return replace(revision, source=PureWindowsPath(revision.source).name)


@router.get(f"{MEMORY}/export", **described({"content": BYTES}))
async def export(request: Request, query: Annotated[schemas.Export, Query()]) -> Response:
    """Give the exemplars, or their counts, as a file."""
    memory = memory_of(request)

    def work() -> IO[bytes]:
        # Written whole first, so that a failure has a status and a slow reader holds nothing up.
        file = TemporaryFile()  # noqa: SIM115
        try:
            memory.export(file, **query.given())
        except BaseException:
            file.close()
            raise
        return file

    file = await service_of(request).long(request, work)
    return download(file, f"{memory.name}.{query.format}")


def download(file: IO[bytes], name: str) -> Response:
    """Send a file that has just been written, and close it."""

    def pieces() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(MEGABYTE), b"")

    headers = {
        "content-length": str(file.seek(0, 2)),
        "content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
    }
    return StreamingResponse(pieces(), headers=headers, media_type=next(iter(BYTES)))
