"""From settings to processes that answer: sockets, workers and signals."""

import errno
import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from multiprocessing.connection import Connection as Pipe
from multiprocessing.connection import wait
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from types import FrameType
from typing import NamedTuple

import uvicorn

from exemplar_store.core.errors import InputError
from exemplar_store.core.progress import notices
from exemplar_store.server.app import create_app, guarded
from exemplar_store.server.board import Board
from exemplar_store.server.connections import Connection
from exemplar_store.server.failures import log
from exemplar_store.server.service import Service
from exemplar_store.server.settings import Settings

_BACKLOG = 2048
_RESTART_SECONDS = 1


class Sockets(NamedTuple):
    http: socket.socket
    timbl: socket.socket | None = None


class Server(uvicorn.Server):
    """One worker."""

    def __init__(self, settings: Settings, board: Board | None = None) -> None:
        self.app = create_app(settings, board)
        self.service: Service = self.app.state.service
        config = uvicorn.Config(
            guarded(self.app),
            http=type("Connection", (Connection,), {"limits": settings.limits}),
            ws="none",
            lifespan="on",
            log_config=None,
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            workers=settings.workers,
            backlog=_BACKLOG,
            timeout_keep_alive=int(2 * settings.limits.idle_seconds) + 1,
        )
        super().__init__(config)
        self._interrupted = False

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Only a second Ctrl-C cuts requests short. The first may follow the supervisor's word."""
        self.should_exit = True
        if sig == signal.SIGINT:
            self.force_exit, self._interrupted = self._interrupted, True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.service.begin_stopping()
        await super().shutdown(sockets)


def listen(host: str, port: int, option: str) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError) as error:
        code = getattr(error, "errno", 0)
        if code == errno.EADDRINUSE:
            raise InputError(
                f"Port {port} is in use. Stop the program that has it, or give another {option}."
            ) from error
        cause = os.strerror(code) if code in errno.errorcode else "No such address"
        raise InputError(
            f"Cannot listen on port {port} of {host!r}: {cause}. Check --host and {option}."
        ) from error


def run(settings: Settings, sockets: Sockets, announce: Callable[[], None]) -> None:
    """Serve until SIGINT or SIGTERM. From `announce` on, connections and those are heeded."""
    _log_to_terminal()
    if settings.workers == 1:
        _work(Server(settings), sockets, announce)
    else:
        with TemporaryDirectory(prefix="exemplar-") as folder:
            _supervise(settings, sockets, Path(folder), announce)


def _work(server: Server, sockets: Sockets, announce: Callable[[], None]) -> None:
    # Each time a quick request waits on the database, a job can keep the interpreter this long.
    sys.setswitchinterval(0.0005)
    # A command defers collection to start sooner. Here old revisions' arrays would pile up.
    gc.freeze()
    gc.set_threshold(5_000, 10, 10)
    with _timbl_port(server.service, sockets.timbl):
        _on_signals(server.handle_exit)
        announce()
        server.run([sockets.http])


def _timbl_port(service: Service, listener: socket.socket | None) -> AbstractContextManager[None]:
    if not (listener and (timbl := service.settings.timbl)):
        return nullcontext()
    from exemplar_store.server.timbl import listening
    from exemplar_store.timbl.sessions import Bases

    bases = Bases(service.memory, lambda: list(service.store), timbl.model, timbl.flags, timbl.base)
    return listening(listener, bases, timbl.protocol)


def _supervise(
    settings: Settings, sockets: Sockets, folder: Path, announce: Callable[[], None]
) -> None:
    """Keep the workers alive. They stop when the pipe closes, as it does if we are killed."""
    spawning = multiprocessing.get_context("spawn")
    lifeline, our_end = spawning.Pipe(duplex=False)

    def start(number: int) -> multiprocessing.process.BaseProcess:
        own = sockets._replace(timbl=None) if number else sockets
        arguments = (settings, own, Board(folder, number), lifeline)
        worker = spawning.Process(target=_worker, args=arguments)
        worker.start()
        return worker

    _on_signals(lambda number, frame: our_end.close())
    with our_end:
        workers = [start(number) for number in range(settings.workers)]
        announce()
        while not our_end.closed:
            # On Windows a signal does not end the wait.
            wait([lifeline, *(worker.sentinel for worker in workers)], timeout=1)
            for number, worker in enumerate(workers):
                if not (our_end.closed or worker.is_alive()):
                    log.error("A worker ended with status %s. Starting another.", worker.exitcode)
                    time.sleep(_RESTART_SECONDS)
                    workers[number] = start(number)
    # New clients must be refused, not left waiting.
    for listener in filter(None, sockets):
        listener.close()
    for worker in workers:
        worker.join()


def _worker(settings: Settings, sockets: Sockets, board: Board, lifeline: Pipe) -> None:
    _log_to_terminal()
    server = Server(settings, board)

    def follow_supervisor() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        server.should_exit = True

    _work(server, sockets, Thread(target=follow_supervisor, daemon=True).start)


def _on_signals(stop: Callable[[int, FrameType | None], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)


def _log_to_terminal() -> None:
    notices.handlers.clear()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
