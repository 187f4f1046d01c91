"""One request on its way through the server: its rights, its body and what was said about it."""

import asyncio
import logging
import re
import time
from contextvars import ContextVar
from typing import Any

from starlette.types import Message, Receive

from exemplar_store.core.errors import ExemplarError, LimitError
from exemplar_store.server.failures import SlowClientError
from exemplar_store.server.settings import MEGABYTE, Limits

_LARGE = re.compile(rb"/preview|/memories/[^/]+/(?:[^/]+/)*(files|stream)")
_MOST_NOTICES = 100


class Exchange:
    def __init__(self, path: bytes, receive: Receive, limits: Limits, arriving: "Arriving") -> None:
        large = _LARGE.fullmatch(path)
        self.is_stream = bool(large and large[1] == b"stream")
        self.trusted = False
        """It has the full token, or the server has none."""
        self.writes = False
        self.notices: list[str] = []
        self.body_read = False
        self.started = time.perf_counter()
        self.after_body: asyncio.Event | None = None
        self._receive, self._limits, self._arriving = receive, limits, arriving
        self._most_bytes = limits.upload_bytes if large else limits.body_bytes
        self._bytes = 0
        self._reader: asyncio.Task[Any] | None = None
        self._interruption: ExemplarError | None = None

    def check_size(self, size: int) -> None:
        if size > self._most_bytes and not self.is_stream:
            raise LimitError(
                f"This request's body may have at most {self._most_bytes / MEGABYTE:,g} MB. "
                "Send it in parts, or as a stream."
            )

    async def receive(self) -> Message:
        """As the server gives it, but with a body that is neither too large nor too slow."""
        if self.body_read:
            return await self._receive()
        if self._interruption:
            raise self._interruption
        reader = self._reader = asyncio.current_task()
        assert reader
        self._arriving[self] = time.perf_counter()
        try:
            message = await self._receive()
        except asyncio.CancelledError:
            # As `asyncio.timeout` does it, which would double the cost of the guard.
            if self._interruption and not reader.uncancel():
                raise self._interruption from None
            raise
        finally:
            self._reader = None
            self._arriving.pop(self, None)
        self._bytes += len(message.get("body", b""))
        self.check_size(self._bytes)
        if not message.get("more_body"):
            self.body_read = True
            if self.after_body:
                self.after_body.set()
        return message

    def interrupt(self, error: ExemplarError) -> None:
        """Give this error to whoever reads the body, even in the middle of a wait."""
        if self._reader and not self._interruption:
            self._reader.cancel()
        self._interruption = self._interruption or error

    def interrupt_if_slow(self, waiting_since: float) -> None:
        limits, now = self._limits, time.perf_counter()
        is_slow = now - waiting_since > limits.idle_seconds or now - self.started > limits.seconds
        if is_slow and not self.is_stream:
            self.interrupt(
                SlowClientError(
                    f"The body paused for {limits.idle_seconds:g} s or took over "
                    f"{limits.seconds:g} s. Send it again."
                )
            )

    async def departure(self) -> None:
        """Wait until the client has left, taking nothing from the body's reader."""
        if not self.body_read:
            self.after_body = self.after_body or asyncio.Event()
            await self.after_body.wait()
        while (await self._receive())["type"] != "http.disconnect":
            pass


Arriving = dict[Exchange, float]
"""The requests that are waiting for more of their bodies, and since when."""

current: ContextVar[Exchange] = ContextVar("exchange")


def divert_notice(record: logging.LogRecord) -> bool:
    """A filter for the library's logger. Only what no request caused stays in the log."""
    if exchange := current.get(None):
        message = record.getMessage()
        if len(exchange.notices) < _MOST_NOTICES and message not in exchange.notices:
            exchange.notices.append(message)
    return not exchange
