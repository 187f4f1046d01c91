"""Why a request fails, as a status and the body `{"error": {"type": ..., "message": ...}}`."""

import logging
import time
from functools import lru_cache
from http import HTTPStatus

import orjson
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from exemplar_store.core.errors import (
    ConflictError,
    ExemplarError,
    InputError,
    LimitError,
    MissingExtraError,
    ModelError,
    NoMemoryError,
    StorageError,
)
from exemplar_store.store.database import NoDatabaseError

log = logging.getLogger("exemplar_server")


class UnauthorizedError(ExemplarError):
    """The token is missing or wrong."""


class ForbiddenError(ExemplarError):
    """The request may not write, or comes from another site."""


class NoJobError(ExemplarError):
    """No running job has that id."""


class SlowClientError(ExemplarError):
    """The body stopped coming."""


class CancelledError(ExemplarError):
    """The work was given up before its end."""


class BusyError(ExemplarError):
    """Nothing was done, and the same request may be sent again shortly."""


STATUSES: dict[type, int] = {
    ExemplarError: 400,
    UnauthorizedError: 401,
    ForbiddenError: 403,
    NoMemoryError: 404,
    NoJobError: 404,
    SlowClientError: 408,
    ConflictError: 409,
    CancelledError: 409,
    LimitError: 413,
    InputError: 422,
    ModelError: 422,
    MissingExtraError: 422,
    BusyError: 429,
    StorageError: 503,
}
BROKE_OFF = "the request broke off"
_RETRY = {"retry-after": "1"}
_HEADERS = {401: {"www-authenticate": "Bearer"}, 429: _RETRY, 503: _RETRY}
_MESSAGE_CHARACTERS = 2_000
_REPEAT_SECONDS = 10


def described(error: BaseException) -> tuple[int, dict[str, dict[str, str]]]:
    """The status and the body. A reply that has begun can send the body as its last line."""
    status, kind, message = _parts(error)
    if len(message) > _MESSAGE_CHARACTERS:
        message = f"{message[: _MESSAGE_CHARACTERS // 2]}…{message[-_MESSAGE_CHARACTERS // 2 :]}"
    # A message may quote half of a surrogate pair, which JSON cannot carry.
    message = message.encode(errors="backslashreplace").decode()
    return status, {"error": {"type": kind, "message": message}}


def refusal(error: BaseException) -> Response:
    status, body = described(error)
    headers = error.headers if isinstance(error, HTTPException) else _HEADERS.get(status)
    return Response(orjson.dumps(body), status, headers, "application/json")


def _parts(error: BaseException) -> tuple[int, str, str]:
    match error:
        # The library's own words for these two say where the database is.
        case NoDatabaseError():
            return _parts(NoMemoryError("The server holds no memory yet. Add exemplars first."))
        case StorageError():
            _log_once(str(error), time.monotonic() // _REPEAT_SECONDS)
            message = "The server cannot use its database. Try again; the server's log says more."
            return STATUSES[StorageError], StorageError.__name__, message
        case ExemplarError():
            kind = next(kind for kind in type(error).__mro__ if kind in STATUSES)
            return STATUSES[kind], kind.__name__, str(error)
        case RequestValidationError():
            first = error.errors()[0]
            return _parts(InputError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}."))
        # FastAPI wraps whatever goes wrong while it reads a body.
        case HTTPException(__cause__=ExemplarError() as cause):
            return _parts(cause)
        case HTTPException():
            message = f"{error.detail or HTTPStatus(error.status_code).phrase}."
            return error.status_code, InputError.__name__, f"{message} See /openapi.json."
        case ClientDisconnect():
            return _parts(CancelledError("The client has left."))
        case MemoryError():
            return _parts(LimitError("The server ran out of memory. Ask for less at a time."))
    log.error("A request failed.", exc_info=error)
    return 500, "InternalError", "The server failed. Its log says why."


@lru_cache(16)
def _log_once(message: str, period: float) -> None:
    """While the database is away, every request has the same thing to say."""
    log.error("%s", message)
