"""The route that most requests take."""

from typing import Any

from fastapi import APIRouter, Request, Response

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

# These go through the whole memory before their first answer, which must be open to cancelling.
_TRAINED = ("rw", "ib2", "logistic", "mixed", "svm", "forest", "mlp")


@router.post(f"{MEMORY}/classify", **described(replies.Classified, Classify))
async def classify(request: Request) -> Response:
    """Predict the outcomes of items, all from one revision."""
    memory, limits = memory_of(request), service_of(request).limits
    body = await body_of(request, Classify)

    def work() -> dict[str, Any]:
        with keywords(body, limits, body.explain) as options:
            details = options.pop("details", False)
            return classified(memory.classify(**options), details)

    few = isinstance(body.items, list) and len(body.items) <= limits.quick_items
    return await answer(request, work, few and not (body.model or "").startswith(_TRAINED))


def classified(found: Predictions, details: bool) -> dict[str, Any]:
    """As `exemplar classify --format json`. The remote store needs the details too."""
    content: dict[str, Any] = {"revision": found.revision, "model": found.model}
    if details:
        content["details"] = {name: getattr(found, name) for name in replies.Details.model_fields}
    return content | {"predictions": listed(found.records())}
