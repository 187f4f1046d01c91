"""A request whose reply is read while its body is still being sent, which httpx cannot do."""

import http.client
import socket
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread
from typing import Self, TypeVar

import httpx

from exemplar_store.remote.link import CONNECT_SECONDS, Json, Link

T = TypeVar("T")


class Duplex:
    """One thread sends, and another takes the lines."""

    def __init__(self, link: Link, url: httpx.URL) -> None:
        host, self._link = url.raw_host.decode(), link
        self._connection = (
            http.client.HTTPSConnection(
                host, url.port or 443, timeout=CONNECT_SECONDS, context=link.tls
            )
            if link.tls
            else http.client.HTTPConnection(host, url.port or 80, timeout=CONNECT_SECONDS)
        )
        headers = link.headers | {"transfer-encoding": "chunked"}
        try:
            self._connection.request("POST", url.raw_path.decode(), headers=headers)
        except OSError as error:
            self._connection.close()
            raise link.unreachable(error) from None
        self._socket: socket.socket = self._connection.sock
        self._socket.settimeout(None)
        self._response = http.client.HTTPResponse(self._socket, method="POST")
        self._fault: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._break_off()
        self._response.close()
        self._connection.close()

    def send(self, pieces: Iterable[bytes], whole_rows: bool = False) -> None:
        """If the pieces fail, the server is told of an end only where each one is `whole_rows`."""
        try:
            if not all(map(self._put, filter(None, pieces))):
                return
        except BaseException as error:
            self._fault = error
            if not whole_rows:
                self._break_off()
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
            self._break_off()
        if self._fault:
            raise self._fault

    def _lines(self) -> Iterator[Json]:
        response = self._response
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

    def _break_off(self) -> None:
        # TLS's own `shutdown` would leave the other thread writing in the clear.
        with suppress(OSError):
            socket.socket.shutdown(self._socket, socket.SHUT_RDWR)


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
