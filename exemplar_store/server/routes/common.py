"""What the routes share: the memory that is named, JSON in and JSON out."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar
from urllib.parse import unquote

import orjson
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from exemplar_store.core.errors import InputError, LimitError, unknown
from exemplar_store.memory import Memory
from exemplar_store.server.schemas import Body
from exemplar_store.server.service import Service
from exemplar_store.server.settings import MEGABYTE

B = TypeVar("B", bound=Body)

MEMORY = "/memories/{name}"
REPLY_BYTES = 256 * MEGABYTE
BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}

_MOST_BRACKETS = 2_000_000
_MOST_MEMBERS = 50_000
_NAME_CHARACTERS = 100
_NAME = {
    "name": "name",
    "in": "path",
    "required": True,
    "description": "The memory's name, percent-encoded.",
    "schema": {"type": "string"},
}


def described(
    reply: Any, body: type[Body] | dict[str, Any] | None = None, named: bool = True
) -> dict[str, Any]:
    """The keywords that describe a route. A reply or body is a class, or is in OpenAPI's terms."""
    extra: dict[str, Any] = {"parameters": [_NAME]} if named else {}
    if isinstance(body, type):
        body = {"application/json": {"schema": body.model_json_schema()}}
    if body:
        extra["requestBody"] = {"required": True, "content": body}
    response = reply if isinstance(reply, dict) else {"model": reply}
    kind = JSONResponse if "model" in response else Response
    return {"responses": {200: response}, "response_class": kind, "openapi_extra": extra}


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


def memory_of(request: Request, writing: bool = False) -> Memory:
    service = service_of(request)
    if writing:
        service.require_write()
    return service.memory(name_in(request.path_params["name"]))


def name_in(segment: str) -> str:
    """Bytes that are no text become unprintable, and so no name."""
    return unquote(segment, errors="surrogateescape")


async def body_of(request: Request, kind: type[B]) -> B:
    """No other request is answered meanwhile, so its cost is bounded before each step."""
    text = await request.body() or b"{}"
    if len(text) > _MOST_BRACKETS and text.count(b"{") + text.count(b"[") > _MOST_BRACKETS:
        raise LimitError(
            f"A body may open at most {_MOST_BRACKETS:,} brackets and braces. Send it in parts, "
            "or as a stream."
        )
    try:
        given = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise InputError(f"The body is not JSON: {error}.") from None
    if not isinstance(given, dict):
        raise InputError("The body must be a JSON object. /openapi.json lists its fields.")
    fields, members = kind.model_fields, 0
    for name, value in given.items():
        if name not in fields:
            raise InputError(unknown("option", name[:_NAME_CHARACTERS], fields))
        # Pydantic words a fault for every member. It does not look into rows.
        if isinstance(value, list | dict) and fields[name].annotation is not Any:
            members += len(value)
    if members > _MOST_MEMBERS:
        raise LimitError(f"The options may list at most {_MOST_MEMBERS:,} values. Give fewer.")
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None


def reply(request: Request, content: Any) -> Response:
    return Response(encoded(request, content), media_type="application/json")


def encoded(request: Request, content: Any) -> bytes:
    """A dict or a dataclass as a line of JSON, with any notices that the library has given."""
    if notices := service_of(request).notices():
        content = (content if isinstance(content, dict) else vars(content)) | {"notices": notices}
    return orjson.dumps(content, option=orjson.OPT_APPEND_NEWLINE)


async def answer(request: Request, work: Callable[[], Any], quick: bool = False) -> Response:
    """Do the work and write its JSON, both away from the event loop."""
    service = service_of(request)
    run = service.likely_quick if quick else service.long
    return await run(request, lambda: reply(request, work()))


def listed(records: Iterable[Any]) -> orjson.Fragment:
    """A JSON array, of which only the bytes are ever held."""
    array = bytearray()
    for record in records:
        array += b"," + orjson.dumps(record)
        if len(array) > REPLY_BYTES:
            raise LimitError(
                f"The reply would pass {REPLY_BYTES // MEGABYTE} MB. Ask for fewer items or "
                "outcomes, or for no explanations."
            )
    return orjson.Fragment(b"".join([b"[", memoryview(array)[1:], b"]"]))
