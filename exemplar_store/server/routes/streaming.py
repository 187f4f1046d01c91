"""The route that commits rows as they arrive, and acknowledges them meanwhile."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Query, Request, Response
from starlette.types import Receive, Scope, Send

from exemplar_store.intake.receipts import Receipt
from exemplar_store.server import failures, schemas
from exemplar_store.server.routes.adding import BadRows
from exemplar_store.server.routes.common import BYTES, MEMORY, described, memory_of, service_of

router = APIRouter()

_NDJSON = "application/x-ndjson"
_LINES = {_NDJSON: {}}
_ACKNOWLEDGEMENTS = {
    "description": "A receipt a line, for each commit. The last line has `done` or `error`.",
    "content": _LINES,
}

Tell = Callable[[dict[str, Any]], None]


@router.post(f"{MEMORY}/stream", **described(_ACKNOWLEDGEMENTS, BYTES | _LINES))
async def stream(request: Request, query: Annotated[schemas.Streaming, Query()]) -> Response:
    """Add the rows of a body that may never end. Its format is by default JSON Lines."""
    memory, service = memory_of(request, writing=True), service_of(request)
    # An empty format leaves it to the reader, as a pipe into `exemplar ingest` does.
    options = query.given() | {"input_format": query.input_format or None}
    if query.input_format is None:
        options["input_format"] = "jsonl"
    bad_rows = BadRows(request, options)

    def work(body: _Body, tell: Tell) -> None:
        def acknowledge(receipt: Receipt, **more: Any) -> None:
            notices = service.notices()
            tell(bad_rows.beside(vars(receipt) | more | ({"notices": notices} if notices else {})))

        try:
            acknowledge(memory.add(body, on_commit=acknowledge, **options), done=True)
        except Exception:
            if rejected := bad_rows.beside({}):
                tell(rejected)
            raise

    return _Duplex(request, work)


class _Body:
    """A request's body as a pipe, in which a reader can tell a pause, and a break from the end."""

    def __init__(self) -> None:
        self._inlet, self._outlet = socket.socketpair()
        self._inlet.setblocking(False)
        self._whole = False

    def fileno(self) -> int:
        return self._outlet.fileno()

    def read(self, size: int) -> bytes:
        if not (piece := self._outlet.recv(size)) and not self._whole:
            # Half a line must not be taken for the last one.
            raise OSError("the request broke off")
        return piece

    def close(self) -> None:
        self._outlet.close()

    async def fill(self, request: Request) -> None:
        with self._inlet:
            async for piece in request.stream():
                await asyncio.get_running_loop().sock_sendall(self._inlet, piece)
            self._whole = True


class _Duplex(Response):
    """Sends lines while the body is still coming. A failure before the first has its own status."""

    def __init__(self, request: Request, work: Callable[[_Body, Tell], None]) -> None:
        super().__init__()
        self._request, self._work = request, work

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        loop, body, begun = asyncio.get_running_loop(), _Body(), False

        async def line(content: dict[str, Any]) -> None:
            nonlocal begun
            if not begun:
                begun = True
                headers = [(b"content-type", _NDJSON.encode()), (b"x-accel-buffering", b"no")]
                await send({"type": "http.response.start", "status": 200, "headers": headers})
            data = orjson.dumps(content, option=orjson.OPT_APPEND_NEWLINE)
            await send({"type": "http.response.body", "body": data, "more_body": True})

        def tell(content: dict[str, Any]) -> None:
            asyncio.run_coroutine_threadsafe(line(content), loop).result()

        filling = asyncio.create_task(body.fill(self._request))
        try:
            await service_of(self._request).long(self._request, lambda: self._work(body, tell))
        except Exception as error:
            if not begun:
                raise
            await line(failures.described(error)[1])
        finally:
            filling.cancel()
            with suppress(Exception, asyncio.CancelledError):
                await filling
            body.close()
        await send({"type": "http.response.body"})
