"""The routes that score rows, evaluate a model and show its weights."""

from collections.abc import Callable
from io import BytesIO
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from exemplar_store.core.errors import LimitError
from exemplar_store.queries.evaluating import Evaluation
from exemplar_store.queries.weights import CueWeights, FeatureWeights, Trajectories
from exemplar_store.server import replies, schemas
from exemplar_store.server.routes.classifying import classified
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
from exemplar_store.server.routes.rows import keywords, most_items

router = APIRouter()

_EVALUATION = replies.shape(Evaluation, predictions=(replies.Classified, None))
_WEIGHTS = {"model": replies.Weights, "content": BYTES}
_MOST_JSON_WEIGHTS = 2_000_000


@router.post(f"{MEMORY}/score", **described(replies.Scored, schemas.Score))
async def score(request: Request) -> Response:
    """Give rows back with the score, probability and rank of their own outcomes."""
    memory, body = memory_of(request), await body_of(request, schemas.Score)

    def work() -> dict[str, Any]:
        with keywords(body, service_of(request).limits) as options:
            scored = memory.score(options.pop("rows", []), **options)
        return {
            name: listed(scored) if name == "rows" else getattr(scored, name)
            for name in replies.Scored.model_fields
        }

    return await answer(request, work)


@router.post(f"{MEMORY}/evaluate", **described(_EVALUATION, schemas.Evaluate))
async def evaluate(request: Request) -> Response:
    """Score a model: by leave-one-out, unless another protocol is asked for."""
    memory, limits = memory_of(request), service_of(request).limits
    body = await body_of(request, schemas.Evaluate)

    def work() -> dict[str, Any]:
        with keywords(body, limits) as options:
            options.pop("predictions", None)
            result = memory.evaluate(**options)
        content = result.to_dict()
        if body.predictions and len(result.predictions) <= most_items(limits, body.explain):
            content["predictions"] = classified(result.predictions, details=True)
        return content

    return await answer(request, work)


@router.get(f"{MEMORY}/weights", **described(replies.Weights) | {"responses": {200: _WEIGHTS}})
async def weights(request: Request, query: Annotated[schemas.Weights, Query()]) -> Response:
    """Show IB1's weights of features, or those from cues to outcomes of `ndl` and `rw`."""
    return await _weigh(request, memory_of(request).weights, query)


@router.post(
    f"{MEMORY}/weights", **described(replies.Weights, schemas.Save) | {"responses": {200: _WEIGHTS}}
)
async def save_weights(request: Request) -> Response:
    """Keep the weights of `rw` in the database, so that later queries learn only what is new."""
    memory, body = memory_of(request, writing=True), await body_of(request, schemas.Save)
    return await _weigh(request, memory.weights, body, save=True)


@router.post(
    f"{MEMORY}/trace", **described(replies.Weights, schemas.Trace) | {"responses": {200: _WEIGHTS}}
)
async def trace(request: Request) -> Response:
    """Follow some weights of `rw` from event to event."""
    return await _weigh(request, memory_of(request).trace, await body_of(request, schemas.Trace))


async def _weigh(
    request: Request,
    method: Callable[..., FeatureWeights | CueWeights | Trajectories],
    said: schemas.Save,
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
        records = listed(dict(zip(found.header, row, strict=True)) for row in found.rows())
        origin = {"revision": found.revision, "model": found.model}
        return reply(request, origin | {"weights": records})

    return await service_of(request).long(request, work)
