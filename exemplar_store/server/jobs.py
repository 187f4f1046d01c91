"""Long work, which can be listed and cancelled."""

import asyncio
import secrets
import time
from dataclasses import dataclass
from typing import Any, TypeVar

from starlette.requests import Request

from exemplar_store.core.errors import ExemplarError, InputError
from exemplar_store.server.exchange import Exchange, current
from exemplar_store.server.failures import BROKE_OFF, CancelledError
from exemplar_store.server.lanes import Work

T = TypeVar("T")


@dataclass(frozen=True)
class Job:
    request: str
    exchange: Exchange
    work: Work[Any]

    def stop(self, error: ExemplarError) -> None:
        self.exchange.interrupt(error)
        self.work.stop(error)

    def to_dict(self) -> dict[str, Any]:
        work = self.work
        return {
            "request": self.request,
            "state": "stopping" if work.stopped else "running" if work.started else "waiting",
            "task": work.task,
            "progress": None if work.share is None else float(work.share),
            "seconds": round(time.perf_counter() - self.exchange.started, 1),
            "protected": self.exchange.trusted,
        }


class Jobs:
    def __init__(self, worker: int) -> None:
        self.running: dict[str, Job] = {}
        self._worker = worker

    async def follow(self, request: Request, work: Work[T]) -> T:
        """Wait for work that a lane has been given."""
        name = f"{self._worker}-{secrets.token_hex(4)}"
        job = self.running[name] = Job(f"{request.method} {request['path']}", current.get(), work)
        watch = asyncio.create_task(_stop_when_left(job))
        try:
            return await work.result
        except asyncio.CancelledError:
            job.stop(CancelledError("The client has left."))
            raise
        except InputError as error:
            # A stream's reader knows only that its body broke off, and how far it had come.
            if job.exchange.is_stream and work.stopped:
                rest = str(error).rpartition(f"{BROKE_OFF}.")[2]
                raise CancelledError(f"{work.stopped} {rest.strip()}".rstrip()) from error
            raise
        finally:
            watch.cancel()
            del self.running[name]

    def cancel(self, name: str) -> None:
        if job := self.running.get(name):
            job.stop(CancelledError("The job was cancelled."))

    def to_list(self) -> list[dict[str, Any]]:
        return [{"id": name, **job.to_dict()} for name, job in self.running.items()]


async def _stop_when_left(job: Job) -> None:
    await job.exchange.departure()
    job.stop(CancelledError("The client has left."))
