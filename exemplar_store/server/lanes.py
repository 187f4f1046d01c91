"""Bounded pools of threads, and work on them that can be given up."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any, Generic, TypeVar

from exemplar_store.core import progress
from exemplar_store.core.errors import ExemplarError, LimitError
from exemplar_store.models.kernels import enlist
from exemplar_store.server.failures import BusyError
from exemplar_store.store.database import while_waiting

T = TypeVar("T")


class Work(Generic[T]):
    """A function on its way to a thread. Told to stop, it does at its next report of progress."""

    def __init__(self, function: Callable[[], T], awaited: bool = False) -> None:
        self.awaited = awaited
        """Once begun, it is waited for. Only its own end tells whether a write has committed."""
        self.result: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self.started = False
        self.stopped: ExemplarError | None = None
        self.task: str | None = None
        self.share: float | None = None
        self._function, self._context = function, copy_context()
        self._over = Event()

    def stop(self, error: ExemplarError) -> None:
        # The thread sets `started` and then looks at `stopped`, so one of us sees the other.
        self.stopped = self.stopped or error
        if not (self.awaited and self.started):
            self._over.set()
            self.settle(None, error)

    def settle(self, value: Any, error: BaseException | None) -> None:
        if not self.result.done():
            self.result.set_exception(error) if error else self.result.set_result(value)

    def run(self) -> tuple[T | None, BaseException | None]:
        self.started = True
        try:
            return self._context.run(self._call), None
        except StopIteration:  # No future takes this one.
            return None, RuntimeError("The work raised StopIteration.")
        except BaseException as error:
            return None, error

    def _call(self) -> T:
        self._check()
        progress.reporter.set(self._reporting)
        while_waiting.set(self._check)
        enlist(0, self._over)
        return self._function()

    def _check(self) -> None:
        if self.stopped:
            raise self.stopped

    @contextmanager
    def _reporting(self, description: str) -> Iterator[progress.Advance]:
        self._check()
        # The outermost task is the one whose share is that of the whole.
        is_outer = self.task is None

        def advance(share: float | None) -> None:
            self._check()
            if is_outer:
                self.share = share

        self.task = self.task or description
        try:
            yield advance
        finally:
            if is_outer:
                self.task = self.share = None


class Lane:
    """Its threads are daemons, so that a computation nobody waits for cannot hold up the exit."""

    def __init__(self, name: str, threads: int, waiting: int, seconds: float | None) -> None:
        self.name = name
        self.held: dict[Work[Any], float] = {}
        """Since when, in order of arrival. Work that was given up keeps its place until it ends."""
        self._most_threads, self._most_held, self._seconds = threads, threads + waiting, seconds
        self._threads = 0
        self._queue: SimpleQueue[Work[Any] | None] = SimpleQueue()

    def start(self, work: Work[T]) -> asyncio.Future[T]:
        if len(self.held) >= self._most_held:
            raise BusyError(f"The server is busy with {self.name} requests. Try again shortly.")
        if self._threads <= len(self.held) and self._threads < self._most_threads:
            Thread(target=self._serve, name=self.name, daemon=True).start()
            self._threads += 1
        self.held[work] = time.monotonic()
        self._queue.put(work)
        return work.result

    def stop_overdue(self) -> None:
        for work, since in self.held.items():
            if self._seconds is None or time.monotonic() - since < self._seconds:
                return
            work.stop(
                LimitError(
                    f"The request was given up after {self._seconds:g} s. Ask for less at a time, "
                    "or start the server with a longer --time-limit."
                )
            )

    def close(self) -> None:
        for _ in range(self._threads):
            self._queue.put(None)

    def _serve(self) -> None:
        while work := self._queue.get():
            # The loop has closed if the server stopped without waiting for this.
            outcome = work.run()
            with suppress(RuntimeError):
                work.result.get_loop().call_soon_threadsafe(self._finish, work, *outcome)
            # An idle thread must not keep a request's rows alive.
            del work, outcome

    def _finish(self, work: Work[Any], value: Any, error: BaseException | None) -> None:
        del self.held[work]
        work.settle(value, error)
