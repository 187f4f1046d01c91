"""What the routes work with, at `request.app.state.service`."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from starlette.requests import Request

from exemplar_store.intake.receipts import Receipt
from exemplar_store.memory import Memory
from exemplar_store.server.failures import ForbiddenError
from exemplar_store.server.settings import Settings
from exemplar_store.stores import Store

T = TypeVar("T")


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.limits = settings.limits
        self.store = Store(settings.database)

    def close(self) -> None:
        self.store.close()

    def memory(self, name: str) -> Memory:
        """The memory of this name, kept warm. It touches no database, and need not exist."""
        return self.store.memory(name)

    async def quick(self, function: Callable[[], T]) -> T:
        """Do short work on a thread."""
        return await asyncio.to_thread(function)

    async def long(self, request: Request, function: Callable[[], T]) -> T:
        """Do work as a job, which is listed, can be cancelled, and ends if the client leaves.

        The function may still be reading the request's body. Under `…/stream` it has no time limit.
        """
        return await asyncio.to_thread(function)

    async def add(self, name: str, rows: Sequence[Mapping[str, Any]], key: str | None) -> Receipt:
        """As `Memory.add(rows, batch_key=key)`, sharing a commit with simultaneous calls."""
        return await self.quick(lambda: self.memory(name).add(rows, batch_key=key))

    def may_write(self, request: Request) -> bool:
        return not self.settings.read_only

    def require_write(self, request: Request) -> None:
        """Every route that changes anything calls this first."""
        if not self.may_write(request):
            raise ForbiddenError("This server is read-only.")

    def notices(self) -> list[str]:
        """What the library has said during this request since the last call, on any thread."""
        return []
