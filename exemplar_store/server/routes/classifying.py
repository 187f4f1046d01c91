"""The route that most requests take."""

from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Request, Response

from exemplar_store.core.errors import ExemplarError
from exemplar_store.core.layout import Layout
from exemplar_store.models.spec import parse_spec
from exemplar_store.queries.predictions import Predictions
from exemplar_store.server import replies
from exemplar_store.server.routes.common import (
    MEMORY,
    answer,
    body_of,
    described,
    listed,
    memory_of,
    service_of,
)
from exemplar_store.server.routes.rows import keywords
from exemplar_store.server.schemas import Classify

router = APIRouter()

_PLAIN_CHARACTERS = 1_000


@router.post(f"{MEMORY}/classify", **described(replies.Classified, Classify))
async def classify(request: Request) -> Response:
    """Predict the outcomes of items, all from one revision."""
    memory, service = memory_of(request), service_of(request)
    body = await body_of(request, Classify)

    most = 1 if body.explain else service.limits.quick_items
    few = isinstance(body.items, list) and len(body.items) <= most

    def work() -> dict[str, Any]:
        with keywords(body, service.limits, body.explain) as options:
            details = options.pop("details", False)
            return classified(memory.classify(**options), details)

    layout = memory.access.last_layout or await service.quick(memory.access.layout)
    return await answer(request, work, few and not may_be_slow(body.model or "ib1", layout))


def may_be_slow(model: str, layout: Layout | None) -> bool:
    """The layout may be out of date, so any fault is left for the work itself to find."""
    # This runs on the event loop, and such a formula can take long even to read.
    if "^" in model or "*" in model or len(model) > _PLAIN_CHARACTERS:
        return True
    with suppress(ExemplarError):
        if layout:
            spec = parse_spec(model, layout)
            return spec.definition.slow(spec)
    return False


def classified(found: Predictions, details: bool) -> dict[str, Any]:
    """As `exemplar classify --format json`. The remote store needs the details too."""
    content: dict[str, Any] = {"revision": found.revision, "model": found.model}
    if details:
        content["details"] = {name: getattr(found, name) for name in replies.Details.model_fields}
    return content | {"predictions": listed(found.records())}
