"""The port for timblserver's clients: a thread to each connection, a reply to each line."""

import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread
from time import perf_counter
from typing import Any

from exemplar_store.server.failures import described
from exemplar_store.timbl.dialogues import DIALOGUES, Dialogue
from exemplar_store.timbl.sessions import Bases

CONNECTIONS = 100
LINE_BYTES = 4 * 2**20

_PIECE_BYTES = 2**16
_EAGER_SECONDS = 0.0001
_AT_ONCE = getattr(socket, "MSG_DONTWAIT", 0)
# A page on any site can make a browser post to this port.
_HTTP = re.compile(rb"[A-Z]+ \S+ HTTP/")
_REFUSAL = f"This port takes no HTTP, and no line of over {LINE_BYTES:,} bytes."


class _Port(ThreadingTCPServer):
    def __init__(self, listener: socket.socket, bases: Bases, protocol: str) -> None:
        super().__init__(listener.getsockname(), _Connection, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.bases, self.dialogue = bases, DIALOGUES[protocol]
        self.clients: set[socket.socket] = set()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        if len(self.clients) < CONNECTIONS:
            self.clients.add(request)
            return True
        with suppress(OSError):
            request.sendall(b"Maximum connections exceeded.\ntry again later...\n")
        return False

    def close_request(self, request: Any) -> None:
        self.clients.discard(request)
        super().close_request(request)


class _Connection(BaseRequestHandler):
    server: _Port

    def handle(self) -> None:
        link, dialogue = self.request, self.server.dialogue(self.server.bases)
        with suppress(OSError):
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # A client that has vanished would hold its place for ever.
            link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            link.sendall(_said(dialogue, None))
            for line in self._lines():
                if len(line) > LINE_BYTES or (b" HTTP/" in line and _HTTP.match(line)):
                    link.sendall(dialogue.fault(_REFUSAL))
                    break
                link.sendall(_said(dialogue, line))
                if dialogue.over:
                    break

    def _lines(self) -> Iterator[bytes]:
        rest = b""
        while len(rest) <= LINE_BYTES and (piece := self._received()):
            *lines, rest = (rest + piece).split(b"\n")
            yield from lines
        if rest:
            yield rest

    def _received(self) -> bytes:
        """A script's next line is moments away, and to sleep for it would add a quarter.

        Only a lone connection keeps looking, since several would fight over the interpreter.
        """
        link: socket.socket = self.request
        until = perf_counter() + _EAGER_SECONDS * (len(self.server.clients) == 1)
        while perf_counter() < until:
            try:
                return link.recv(_PIECE_BYTES, _AT_ONCE)
            except BlockingIOError:
                pass
        return link.recv(_PIECE_BYTES)


def _said(dialogue: Dialogue, line: bytes | None) -> bytes:
    try:
        return dialogue.greeting() if line is None else dialogue.reply(line.decode())
    except UnicodeDecodeError:
        return dialogue.fault("The line is not UTF-8.")
    except Exception as error:
        return dialogue.fault(described(error)[1]["error"]["message"])


@contextmanager
def listening(listener: socket.socket, bases: Bases, protocol: str) -> Iterator[None]:
    """Serve a listening socket until the block ends. Answers under way are still sent."""
    with _Port(listener, bases, protocol) as port:
        Thread(target=port.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield
        finally:
            port.shutdown()
            for client in list(port.clients):
                with suppress(OSError):
                    client.shutdown(socket.SHUT_RD)
