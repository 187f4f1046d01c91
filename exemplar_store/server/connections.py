"""Limits on a connection outside its requests, which uvicorn sets none on."""

import asyncio
from typing import Any, ClassVar

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from exemplar_store.server.settings import Limits


class Connection(HttpToolsProtocol):
    limits: ClassVar[Limits]

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._head_bytes = 0
        self._look_for_stall(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_look.cancel()
        super().connection_lost(exc)

    def data_received(self, data: Any) -> None:
        """uvicorn passes bytes, and from 0.59 on may pass a memoryview."""
        super().data_received(data)
        # The parser begins a scope with each head, and a cycle once that head is whole.
        in_head = self.cycle is None or self.cycle.scope is not self.scope
        self._head_bytes = self._head_bytes + len(data) if in_head else 0
        if self._head_bytes > self.limits.head_bytes and not self.transport.is_closing():
            self.send_400_response("The request's URL and headers are too long.")

    def _look_for_stall(self, before: object) -> None:
        """Drop a client that for a whole period began no request, or read none of its reply."""
        unsent = self.transport.get_write_buffer_size()
        is_waiting = unsent or self.cycle is None or self.cycle.response_complete
        # What is left of the reply, which a reader that is only slow keeps changing.
        left = self.cycle and self.cycle.expected_content_length
        state = (self.cycle, unsent, left) if is_waiting else None
        if state and state == before:
            self.transport.abort()
        self._next_look = self.loop.call_later(
            self.limits.idle_seconds, self._look_for_stall, state
        )
