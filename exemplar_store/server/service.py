"""What the routes work with, at `request.app.state.service`."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from starlette.requests import Request

from exemplar_store.core.errors import StorageError
from exemplar_store.intake.grouping import Addition
from exemplar_store.intake.receipts import Receipt
from exemplar_store.memory import Memory
from exemplar_store.server.board import Board, State
from exemplar_store.server.commits import Commits
from exemplar_store.server.exchange import Arriving, current
from exemplar_store.server.failures import BusyError, CancelledError, ForbiddenError, log
from exemplar_store.server.jobs import Jobs
from exemplar_store.server.lanes import Lane, Work
from exemplar_store.server.metrics import Metrics, summed
from exemplar_store.server.settings import Settings
from exemplar_store.server.warmth import Warmth
from exemplar_store.stores import Store

T = TypeVar("T")

_QUICK_THREADS = 8
_WRITING_THREADS = 4
_TICK_SECONDS = 0.2
# How long reads may go on once the server is told to stop. Writes are not hurried.
_GRACE_SECONDS = 5


class Service:
    def __init__(self, settings: Settings, board: Board | None = None) -> None:
        self.settings, self.board = settings, board
        self.limits = limits = settings.limits
        self.store = Store(settings.database)
        self.metrics = Metrics()
        self.arriving: Arriving = {}
        self.jobs = Jobs(board.worker if board else 0)
        self.warmth = Warmth(self.store, limits.memory_bytes // settings.workers)
        self._quick = Lane("quick", _QUICK_THREADS, limits.waiting, limits.seconds)
        self._writing = Lane("writing", _WRITING_THREADS, limits.waiting, limits.seconds)
        self._long = Lane("long", limits.jobs, limits.waiting_jobs, limits.seconds)
        self._streams = Lane("streaming", limits.streams, 0, None)
        self._upkeep = Lane("upkeep", 2, 0, None)
        self._lanes = (self._quick, self._writing, self._long, self._streams)
        self._commits = Commits(self._writing, limits.waiting)
        self._inherited = board.inheritance() if board else []
        self._probe: asyncio.Future[list[str]] | None = None
        self._stopping_since: float | None = None

    def memory(self, name: str) -> Memory:
        """The memory of this name, kept warm. It touches no database, and need not exist."""
        return self.warmth.memory(name)

    async def quick(self, function: Callable[[], T]) -> T:
        """Do a short read on a thread."""
        return await self._quick.start(Work(function))

    async def likely_quick(self, request: Request, function: Callable[[], T]) -> T:
        """As `quick`, but a read that turns out to be long becomes a job."""
        done, _ = await asyncio.wait(
            [self._quick.start(work := Work(function))], timeout=self.limits.quick_seconds
        )
        return await (work.result if done else self.jobs.follow(request, work))

    async def long(self, request: Request, function: Callable[[], T]) -> T:
        """Do work as a job, which is listed, can be cancelled, and ends if the client leaves.

        The function may still be reading the request's body. Under `…/stream` it has no time limit.
        """
        exchange = current.get()
        lane = self._streams if exchange.is_stream else self._long
        # A stream's thread sends the reply, which therefore cannot end before it does.
        work = Work(function, awaited=exchange.writes or exchange.is_stream)
        lane.start(work)
        return await self.jobs.follow(request, work)

    async def add(self, name: str, rows: Sequence[Mapping[str, Any]], key: str | None) -> Receipt:
        """As `Memory.add(rows, batch_key=key)`, sharing a commit with simultaneous calls."""
        return await self._commits.add(self.memory(name).access, Addition(rows, key))

    def may_write(self) -> bool:
        return current.get().trusted and not self.settings.read_only

    def require_write(self) -> None:
        """Every route that changes anything calls this first."""
        if self.settings.read_only:
            raise ForbiddenError("This server is read-only. Start it without --read-only to write.")
        if not self.may_write():
            raise ForbiddenError("This token only reads. Writing needs that of EXEMPLAR_TOKEN.")
        current.get().writes = True

    def notices(self) -> list[str]:
        """What the library has said during this request since the last call, on any thread."""
        exchange = current.get()
        notices, exchange.notices = exchange.notices, []
        return notices

    async def probe(self, seconds: float) -> None:
        """Fail unless the database answers in time. Anyone may ask, so callers share an attempt."""
        if self._probe is None or self._probe.done():
            self._probe = self._upkeep.start(Work(lambda: list(self.store)))
        try:
            await asyncio.wait_for(asyncio.shield(self._probe), seconds)
        except TimeoutError:
            raise StorageError(f"The database has not answered for {seconds:g} s.") from None

    def states(self) -> list[State]:
        """Of every worker. Ours is posted first, so no later reader sees smaller counts."""
        return [self._posted(), *(self.board.others() if self.board else ())]

    def begin_stopping(self) -> None:
        self._stopping_since = time.monotonic()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        chores = [asyncio.create_task(chore()) for chore in (self._keep_time, self._keep_budget)]
        try:
            yield
        finally:
            for chore in chores:
                chore.cancel()
            for lane in (*self._lanes, self._upkeep):
                lane.close()
            self.store.close()

    async def _keep_time(self) -> None:
        """One clock for all requests is cheaper than a timer for each."""
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            for lane in self._lanes:
                lane.stop_overdue()
            for exchange, since in self.arriving.items():
                exchange.interrupt_if_slow(since)
            if any(lane.held for lane in self._lanes):
                self.warmth.expect_growth()
            if self._stopping_since:
                self._wind_down(time.monotonic() - self._stopping_since)
            if self.board:
                for job in self.board.cancellations():
                    self.jobs.cancel(job)
                self._posted()

    async def _keep_budget(self) -> None:
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            try:
                if self.warmth.is_due:
                    await self._upkeep.start(Work(self.warmth.review))
            except StorageError:
                pass
            except Exception:
                log.exception("The warm memories could not be measured.")

    def _wind_down(self, seconds: float) -> None:
        for job in self.jobs.running.values():
            if job.exchange.is_stream:
                job.stop(CancelledError("The server is stopping."))
        for work in (*self._quick.held, *self._long.held) if seconds > _GRACE_SECONDS else ():
            if not work.awaited:
                work.stop(BusyError("The server is stopping. Try again shortly."))

    def _posted(self) -> State:
        held = {lane.name: len(lane.held) for lane in self._lanes}
        held["adding"] = self._commits.waiting
        figures = {
            "additions_total": self._commits.additions,
            "addition_commits_total": self._commits.transactions,
            "evictions_total": self.warmth.evictions,
            "cpu_seconds_total": time.process_time(),
            "warm_bytes": self.warmth.bytes,
            "workers": 1,
        }
        samples = [
            *self._inherited,
            *self.metrics.samples(),
            *(("lane_requests", {"lane": lane}, count) for lane, count in held.items()),
            *((name, {}, value) for name, value in figures.items()),
        ]
        state = State(samples=summed(samples), jobs=self.jobs.to_list())
        if self.board:
            self.board.post(state)
        return state
