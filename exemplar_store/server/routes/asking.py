"""The routes that score rows and show a model's weights."""

from collections.abc import Callable
from io import BytesIO
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from exemplar_store.core.errors import LimitError
from exemplar_store.server import replies, schemas
from exemplar_store.server.routes.common import (
    BYTES,
    MEMORY,
    REPLY_BYTES,
    answer,
    body_of,
    described,
    listed,
    memory_of,
    reply,
    service_of,
)
from exemplar_store.server.routes.keeping import download
from exemplar_store.server.routes.rows import keywords

router = APIRouter()

_WEIGHTS = {"model": replies.Weights, "content": BYTES}
_MOST_JSON_WEIGHTS = 1_000_000


@router.post(f"{MEMORY}/score", **described(replies.Scored, schemas.Score))
async def score(request: Request) -> Response:
    """Give rows back with the score, probability and rank of their own outcomes."""
    memory, body = memory_of(request), await body_of(request, schemas.Score)

    def work() -> dict[str, Any]:
        with keywords(body, service_of(request).limits) as options:
            scored = memory.score(**options)
        return {
            name: listed(scored) if name == "rows" else getattr(scored, name)
            for name in replies.Scored.model_fields
        }

    return await answer(request, work)


@router.get(f"{MEMORY}/weights", **described(_WEIGHTS))
async def weights(request: Request, query: Annotated[schemas.Weights, Query()]) -> Response:
    """Show IB1's weights of features, or a network's from cues to outcomes."""
    return await _weigh(request, memory_of(request).weights, query)


@router.post(f"{MEMORY}/weights", **described(_WEIGHTS, schemas.Weighing))
async def save_weights(request: Request) -> Response:
    """Keep the weights of `rw` in the database, so that later queries learn only what is new."""
    memory, body = memory_of(request, writing=True), await body_of(request, schemas.Weighing)
    return await _weigh(request, memory.weights, body, save=True)


@router.post(f"{MEMORY}/trace", **described(_WEIGHTS, schemas.Trace))
async def trace(request: Request) -> Response:
    """Follow some weights of `rw` from event to event."""
    return await _weigh(request, memory_of(request).trace, await body_of(request, schemas.Trace))


async def _weigh(
    request: Request,
    method: Callable[..., Any],
    said: schemas.Weighing,
    **more: Any,
) -> Response:
    options = said.given() | more
    as_arrays = options.pop("format", None) == "npz"

    def work() -> Response:
        found = method(**options)
        if found.values.nbytes > REPLY_BYTES:
            raise LimitError(
                f"{found.values.size:,} weights are too many for a reply. Choose fewer cues with "
                "features=, or use the database directly."
            )
        if as_arrays:
            found.save(file := BytesIO())
            return download(file, "weights.npz")
        if found.values.size > _MOST_JSON_WEIGHTS:
            raise LimitError(
                f"{found.values.size:,} weights are too many for JSON. Use format=npz."
            )
        return reply(request, found.to_dict())

    return await service_of(request).long(request, work)
