"""A request whose reply is read while its body is still being sent, which httpx cannot do."""

import http.client
import io
import selectors
import socket
import ssl
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from threading import Lock, Thread
from typing import Any, Self, TypeVar, cast

import httpx

from exemplar_store.remote.link import CONNECT_SECONDS, Json, Link

T = TypeVar("T")

_WAIT_SECONDS = 0.5


class _SharedSocket(io.RawIOBase):
    """Two threads take turns at it and wait outside their turns. TLS breaks if both use it."""

    def __init__(self, connected: socket.socket) -> None:
        connected.setblocking(False)
        self._socket, self._lock = connected, Lock()

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._turn(self._socket.recv_into, buffer, selectors.EVENT_READ)

    def sendall(self, data: bytes) -> None:
        left = memoryview(data)
        while left:
            left = left[self._turn(self._socket.send, left, selectors.EVENT_WRITE) :]

    def close(self) -> None:
        with self._lock, self._socket, suppress(OSError):
            # This wakes the other thread, as closing alone would not.
            self._socket.shutdown(socket.SHUT_RDWR)

    def _turn(self, call: Callable[[Any], int], data: Any, event: int) -> int:
        while True:
            with ExitStack() as stack:
                with self._lock:
                    try:
                        return call(data)
                    except (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
                        selector = stack.enter_context(selectors.DefaultSelector())
                        selector.register(self._socket, event)
                # TLS may have needed the other direction.
                selector.select(_WAIT_SECONDS)


class Duplex:
    """One thread sends, and another takes the lines."""

    def __init__(self, link: Link, url: httpx.URL) -> None:
        host, self._link = url.raw_host.decode(), link
        connection = (
            http.client.HTTPSConnection(
                host, url.port or 443, timeout=CONNECT_SECONDS, context=link.tls
            )
            if link.tls
            else http.client.HTTPConnection(host, url.port or 80, timeout=CONNECT_SECONDS)
        )
        headers = link.headers | {"transfer-encoding": "chunked"}
        try:
            connection.request("POST", url.raw_path.decode(), headers=headers)
        except OSError as error:
            connection.close()
            raise link.unreachable(error) from None
        self._socket = _SharedSocket(connection.sock)
        self._fault: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._socket.close()

    def send(self, pieces: Iterable[bytes], whole_rows: bool = False) -> None:
        """If the pieces fail, the server is told of an end only where each one is `whole_rows`."""
        try:
            if not all(map(self._put, filter(None, pieces))):
                return
        except BaseException as error:
            self._fault = error
            # An interrupt may have come in the middle of a piece.
            if not (whole_rows and isinstance(error, Exception)):
                self._socket.close()
                return
        self._put(b"")

    def lines(self) -> Iterator[Json]:
        """Every line up to the one that says `done`. A failure to get the pieces is raised here."""
        try:
            yield from self._lines()
        except Exception:
            if not self._fault:
                raise
        finally:
            self._socket.close()
        if self._fault:
            raise self._fault

    def _lines(self) -> Iterator[Json]:
        response = http.client.HTTPResponse(cast(socket.socket, self._socket), method="POST")
        try:
            response.begin()
            if response.status != httpx.codes.OK:
                self._link.read(response.status, response.read())
            for text in response:
                line = self._link.read(response.status, text)
                done = "done" in line
                yield line
                if done:
                    return
        except (OSError, http.client.HTTPException) as error:
            raise self._link.unanswered(error) from None
        raise self._link.unanswered("the reply broke off")

    def _put(self, piece: bytes) -> bool:
        """Whether the server still listens. If not, its reply says why."""
        with suppress(OSError):
            self._socket.sendall(b"%x\r\n%b\r\n" % (len(piece), piece))
            return True
        return False


def aside(function: Callable[[], T]) -> "Future[T]":
    """Run a function on a thread that, unlike an executor's, may wait for ever on a pipe."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future
