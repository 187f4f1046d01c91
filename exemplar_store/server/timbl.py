"""The port for timblserver's clients: a thread to each connection, a reply to each line."""

import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread
from typing import Any

from exemplar_store.server.failures import described
from exemplar_store.timbl.dialogues import DIALOGUES, Dialogue
from exemplar_store.timbl.sessions import Bases

CONNECTIONS = 100
LINE_BYTES = 4 * 2**20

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


class _Connection(StreamRequestHandler):
    server: _Port
    disable_nagle_algorithm = True

    def handle(self) -> None:
        dialogue, send = self.server.dialogue(self.server.bases), self.request.sendall
        # A client that has vanished would hold its place for ever.
        self.request.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        with suppress(OSError):
            send(_said(dialogue, None))
            while not dialogue.over and (line := self.rfile.readline(LINE_BYTES + 1)):
                if len(line) > LINE_BYTES or _HTTP.match(line):
                    send(dialogue.fault(_REFUSAL))
                    break
                send(_said(dialogue, line))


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
