"""The routes that answer line by line while their body, which may never end, is still coming."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from starlette.types import Receive, Scope, Send

from exemplar_store.core.errors import InputError
from exemplar_store.formats.catalogue import is_text
from exemplar_store.intake.receipts import Receipt
from exemplar_store.server import failures, schemas
from exemplar_store.server.routes.adding import BadRows
from exemplar_store.server.routes.classifying import classified
from exemplar_store.server.routes.common import (
    BYTES,
    MEMORY,
    described,
    encoded,
    memory_of,
    service_of,
)
from exemplar_store.server.routes.rows import most_items

router = APIRouter()

_NDJSON = "application/x-ndjson"
_LINES: dict[str, Any] = {_NDJSON: {}}
_DESCRIBED = described(
    {"description": "An object a line. The last has `done` or `error`.", "content": _LINES},
    BYTES | _LINES,
)

Tell = Callable[[dict[str, Any]], None]


@router.post(f"{MEMORY}/stream", **_DESCRIBED)
async def add_stream(request: Request, query: Annotated[schemas.AddStream, Query()]) -> Response:
    """Add rows as they arrive, with a receipt for each commit."""
    memory, options = memory_of(request, writing=True), _options(query)
    bad_rows = BadRows(request, options)

    def work(body: _Body, tell: Tell) -> None:
        def acknowledge(receipt: Receipt, **more: Any) -> None:
            tell(bad_rows.beside(vars(receipt) | more))

        try:
            acknowledge(memory.add(body, on_commit=acknowledge, **options), done=True)
        except Exception:
            if rejected := bad_rows.beside({}):
                tell(rejected)
            raise

    return _Duplex(request, work)


@router.post(f"{MEMORY}/classify/stream", **_DESCRIBED)
async def classify_stream(
    request: Request, query: Annotated[schemas.ClassifyStream, Query()]
) -> Response:
    """Classify items as they arrive. A line is a reply of `classify`, from the newest revision."""
    memory, options = memory_of(request), _options(query)

    def work(body: _Body, tell: Tell) -> None:
        if query.explain:
            body.most_rows = most_items(service_of(request).limits, explain=True)
        for part in memory.classify_stream(body, **options):
            tell(classified(part, details=True))
        tell({"done": True})

    return _Duplex(request, work)


def _options(query: schemas.Piped) -> dict[str, Any]:
    """The format is by default JSON Lines. An empty one is left to the reader, as in a pipe."""
    format = "jsonl" if query.input_format is None else query.input_format or None
    if not is_text(format):
        raise InputError(f"{format} can only be read whole, so it is no stream. Send it as a file.")
    return query.given() | {"input_format": format}


class _Body:
    """A request's body as a pipe, in which a reader can tell a pause, and a break from the end."""

    def __init__(self) -> None:
        self.most_rows: int | None = None
        self._inlet, self._outlet = socket.socketpair()
        self._inlet.setblocking(False)
        self._whole = False

    def fileno(self) -> int:
        return self._outlet.fileno()

    def read(self, size: int) -> bytes:
        if not (piece := self._outlet.recv(size)) and not self._whole:
            # Half a line must not be taken for the last one.
            raise OSError(failures.BROKE_OFF)
        return piece

    def close(self) -> None:
        self._inlet.close()
        self._outlet.close()

    async def fill(self, request: Request) -> None:
        with self._inlet:
            async for piece in request.stream():
                await asyncio.get_running_loop().sock_sendall(self._inlet, piece)
            self._whole = True


class _Duplex(Response):
    """A failure before the first line has its own status. A later one is the last line."""

    def __init__(self, request: Request, work: Callable[[_Body, Tell], None]) -> None:
        super().__init__()
        self._request, self._work = request, work

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, loop, body, begun = self._request, asyncio.get_running_loop(), _Body(), False

        async def write(line: bytes) -> None:
            nonlocal begun
            if not begun:
                begun = True
                headers = [(b"content-type", _NDJSON.encode()), (b"x-accel-buffering", b"no")]
                await send({"type": "http.response.start", "status": 200, "headers": headers})
            await send({"type": "http.response.body", "body": line, "more_body": True})

        def tell(content: dict[str, Any]) -> None:
            asyncio.run_coroutine_threadsafe(write(encoded(request, content)), loop).result()

        filling = asyncio.create_task(body.fill(request))
        try:
            await service_of(request).long(request, lambda: self._work(body, tell))
        except Exception as error:
            if not begun:
                raise
            await write(encoded(request, failures.described(error)[1]))
        finally:
            filling.cancel()
            with suppress(Exception, asyncio.CancelledError):
                await filling
            body.close()
        await send({"type": "http.response.body"})
