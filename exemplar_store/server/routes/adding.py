"""The routes that take in exemplars whole or not at all."""

from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Request, Response

from exemplar_store.core.batch import Rejected
from exemplar_store.core.errors import LimitError
from exemplar_store.intake.receipts import ROWS_SHOWN, Receipt
from exemplar_store.intake.sources import Source
from exemplar_store.server import replies, schemas
from exemplar_store.server.routes.common import (
    BYTES,
    MEMORY,
    answer,
    body_of,
    described,
    memory_of,
    reply,
    service_of,
)
from exemplar_store.server.routes.rows import dicts, spooled, uploaded

router = APIRouter()

Key = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        description="Rows that come again under the same key are not added again.",
    ),
]


class BadRows:
    """Collects the rows that `skip_bad_rows` passes over, until a reply takes them."""

    def __init__(self, request: Request, options: dict[str, Any]) -> None:
        self._rows: list[dict[str, Any]] = []
        self._characters, self._most = 0, service_of(request).limits.body_bytes
        if options.pop("skip_bad_rows", False):
            options["on_bad_row"] = self._add

    def beside(self, content: dict[str, Any]) -> dict[str, Any]:
        rows, self._rows, self._characters = self._rows, [], 0
        return content | {"rejected": rows} if rows else content

    def _add(self, row: Rejected) -> None:
        self._rows.append(_shown(row))
        self._characters += len(row.reason) + len(row.text)
        if self._characters > self._most:
            raise LimitError(
                f"There are too many bad rows to list. One is line {row.line}: {row.reason}"
            )


@router.post(f"{MEMORY}/exemplars", **described(Receipt, schemas.Add))
async def add(request: Request, key: Key = None) -> Response:
    """Add exemplars in one commit. The reply comes once they are durable."""
    memory, service = memory_of(request, writing=True), service_of(request)
    body = await body_of(request, schemas.Add)
    rows = dicts("exemplars", body.exemplars, service.limits)
    if len(rows) > service.limits.quick_items:
        return await answer(request, lambda: memory.add(rows, batch_key=batch_key(key)))
    return reply(request, await service.add(memory.name, rows, batch_key(key)))


@router.post(f"{MEMORY}/files", **described(replies.Ingested, BYTES))
async def ingest(
    request: Request, query: Annotated[schemas.Ingest, Query()], key: Key = None
) -> Response:
    """Ingest the file that is the body. The first one creates the memory and sets its roles."""
    memory, options = memory_of(request, writing=True), query.given()
    names = options.pop("filename", None), options.pop("origin", None)
    bad_rows = BadRows(request, options)
    async with spooled(request) as copy:

        def work() -> dict[str, Any]:
            file = uploaded(request, copy, *names)
            return bad_rows.beside(vars(memory.add(file, batch_key=batch_key(key), **options)))

        return await answer(request, work)


@router.post("/preview", **described(replies.Previewed, BYTES, named=False))
async def preview(request: Request, query: Annotated[schemas.Preview, Query()]) -> Response:
    """Show how the file that is the body would be read. Nothing is stored."""
    service_of(request).require_write()
    options = query.given()
    async with spooled(request) as copy:

        def work() -> dict[str, Any]:
            file = uploaded(request, copy, options.pop("filename", None))
            with Source.of(file, **options).open(None) as feed:
                first = next(feed.batches)
            return {
                "columns": feed.names,
                "rows": list(first.take(slice(ROWS_SHOWN)).rows()),
                "roles": feed.roles,
                "sampled": len(first),
                "distinct": {name: len(cells.texts) for name, cells in first.columns.items()},
                "rejected": list(map(_shown, islice(first.rejected, ROWS_SHOWN))),
            }

        return await answer(request, work)


def batch_key(header: str | None) -> str | None:
    """Starlette reads a header as Latin-1, where a key given with --batch-key is UTF-8."""
    return header and header.encode("latin-1").decode(errors="surrogateescape")


def _shown(row: Rejected) -> dict[str, Any]:
    # A row may be bad for the very reason that it is no text.
    reason, text = (part.encode(errors="backslashreplace").decode() for part in row[1:])
    return {"line": int(row.line), "reason": reason, "text": text}
