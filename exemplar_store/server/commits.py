"""Small writes that arrive while a commit is under way share the next one."""

import asyncio
from collections.abc import Mapping
from contextvars import Context
from functools import partial

from exemplar_store.access import Access
from exemplar_store.intake.grouping import Addition, add_together
from exemplar_store.intake.receipts import Receipt
from exemplar_store.server.failures import BusyError
from exemplar_store.server.lanes import Lane, Work

_ROWS_AT_ONCE = 10_000

Queue = dict[Addition, asyncio.Future[Receipt]]
Results = Mapping[Addition, Receipt | Exception]


class Commits:
    def __init__(self, lane: Lane, most_waiting: int) -> None:
        self.waiting = 0
        self.additions = 0
        self.transactions = 0
        self._lane, self._most_waiting = lane, most_waiting
        self._queues: dict[str, Queue] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def add(self, access: Access, addition: Addition) -> Receipt:
        if self.waiting >= self._most_waiting:
            raise BusyError("The server has too many writes waiting. Try again shortly.")
        if access.name not in self._queues:
            self._queues[access.name] = {}
            # The task outlives this request, so it takes nothing of its context.
            task = asyncio.create_task(self._drain(access), context=Context())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        receipt = self._queues[access.name][addition] = asyncio.Future()
        self.waiting += 1
        return await asyncio.shield(receipt)

    async def _drain(self, access: Access) -> None:
        queue = self._queues[access.name]
        while queue:
            group = _next_group(queue)
            results = await self._commit(access, group)
            for addition, result in results.items():
                if isinstance(result, Receipt):
                    queue.pop(addition).set_result(result)
                else:
                    queue.pop(addition).set_exception(result)
            added = sum(isinstance(r, Receipt) and r.added > 0 for r in results.values())
            self.waiting -= len(results)
            self.additions += added
            self.transactions += added > 0
        del self._queues[access.name]

    async def _commit(self, access: Access, group: list[Addition]) -> Results:
        # Notices about the commit as a whole go to the first request in it.
        work = group[0].context.run(Work, partial(add_together, access, group), awaited=True)
        try:
            results = await self._lane.start(work)
        except Exception as error:
            return dict.fromkeys(group, error)
        # Those that were not reached have waited as long as those that were.
        return {**dict.fromkeys(group, work.stopped), **results} if work.stopped else results


def _next_group(queue: Queue) -> list[Addition]:
    group, rows = [], 0
    for addition in queue:
        group.append(addition)
        if (rows := rows + len(addition.rows)) >= _ROWS_AT_ONCE:
            break
    return group
