"""Requests for one plain item, answered before they reach FastAPI, which takes longer than IB1.

Whatever is not such a request, or finds no warm model with a shortcut, goes on to its route.
"""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from math import inf
from time import perf_counter
from typing import Any

import orjson
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from exemplar_store.access import Access
from exemplar_store.queries.warming import Fitted, current, warm
from exemplar_store.server.routes import classifying
from exemplar_store.server.routes.common import name_in
from exemplar_store.server.service import Service

_PATH = re.compile(rb"/memories/([^/]+)/classify")
_FIELDS = {"model", "items"}
_BODY_BYTES = 20_000
_BRIEF_SECONDS = 0.0002
_MOST_BRIEF = 1_000

Waiting = list[tuple[Mapping[str, Any], asyncio.Future[bytes | None]]]
Replies = tuple[list[bytes | None], float]
"""The body for each item that has a shortcut, and the seconds that they all took."""


class Express:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service
        self._waiting: dict[tuple[Access, str], Waiting] = {}
        self._brief: set[tuple[str, str]] = set()
        self._tasks: set[asyncio.Task[None]] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        found = scope.get("method") == "POST" and _PATH.fullmatch(scope["raw_path"])
        if not found:
            return await self._app(scope, receive, send)
        unread = [await receive()]
        if (asked := self._asked(found[1], unread[0])) and (reply := await asked):
            scope["route"] = classifying.router.routes[0]
            headers = [
                (b"content-length", b"%d" % len(reply)),
                (b"content-type", b"application/json"),
            ]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            return await send({"type": "http.response.body", "body": reply})

        async def again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, again, send)

    def _asked(self, name: bytes, message: Message) -> asyncio.Future[bytes | None] | None:
        given = None
        if not message.get("more_body") and len(body := message.get("body", b"")) <= _BODY_BYTES:
            with suppress(orjson.JSONDecodeError):
                given = orjson.loads(body)
        if not (isinstance(given, dict) and given.keys() <= _FIELDS):
            return None
        match given.get("model", "ib1"), given.get("items"):
            case str(model), [dict(item)]:
                access = self._service.memory(name_in(name.decode(errors="replace"))).access
                if model in access.warm and not classifying.may_be_slow(model, access.last_layout):
                    return self._join(access, model, item)
        return None

    def _join(
        self, access: Access, model: str, item: Mapping[str, Any]
    ) -> asyncio.Future[bytes | None] | None:
        if (waiting := self._waiting.get((access, model))) is None:
            waiting = self._waiting[access, model] = []
            self._tasks.add(task := asyncio.create_task(self._serve(access, model, waiting)))
            task.add_done_callback(self._tasks.discard)
        if len(waiting) >= self._service.limits.quick_items:
            return None
        waiting.append((item, asyncio.get_running_loop().create_future()))
        return waiting[-1][1]

    async def _serve(self, access: Access, model: str, waiting: Waiting) -> None:
        """Those who wait together share one look at the newest revision."""
        while turn := waiting.copy():
            waiting.clear()
            replies: list[bytes | None] = [None] * len(turn)
            # The route meets the same fault again, and words it.
            with suppress(Exception):
                # Handing over to a thread takes longer than a brief search and a local file do.
                if (access.name, model) in self._brief and (ready := current(access, model)):
                    replies, seconds = _replies(ready, turn)
                else:
                    work = partial(_replies_once_warm, access, model, turn)
                    replies, seconds = await self._service.quick(work)
                self._note_pace(access, model, seconds / len(turn))
            for (_, future), reply in zip(turn, replies, strict=True):
                if not future.done():
                    future.set_result(reply)
        del self._waiting[access, model]

    def _note_pace(self, access: Access, model: str, seconds: float) -> None:
        if len(self._brief) > _MOST_BRIEF:
            self._brief.clear()
        is_brief = access.database.path and seconds < _BRIEF_SECONDS
        (self._brief.add if is_brief else self._brief.discard)((access.name, model))


def _replies_once_warm(access: Access, text: str, turn: Waiting) -> Replies:
    model = warm(access, text)
    return _replies(model, turn) if model else ([None] * len(turn), inf)


def _replies(model: Fitted, turn: Waiting) -> Replies:
    began = perf_counter()
    origin = {"revision": model.head.latest, "model": str(model.classifier.spec)}
    records = (model.at_once(item, top=None) for item, _ in turn)
    replies = [
        orjson.dumps(origin | {"predictions": [record]}, option=orjson.OPT_APPEND_NEWLINE)
        if record
        else None
        for record in records
    ]
    return replies, perf_counter() - began
