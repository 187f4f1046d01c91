"""The routes that run studies. Each calls the method of its own name."""

from typing import Any

from fastapi import APIRouter, Request, Response

from exemplar_store.memory import Memory
from exemplar_store.queries.evaluating import Evaluation
from exemplar_store.server import replies, schemas
from exemplar_store.server.routes.classifying import classified
from exemplar_store.server.routes.common import (
    MEMORY,
    answer,
    body_of,
    described,
    memory_of,
    service_of,
)
from exemplar_store.server.routes.rows import keywords, most_items
from exemplar_store.studies.comparison import Comparison
from exemplar_store.studies.importance import Importance
from exemplar_store.studies.points import Curve
from exemplar_store.studies.tuning import Tuning
from exemplar_store.studies.wug_results import WugTest

router = APIRouter()

_EVALUATION = replies.shape(Evaluation, predictions=(replies.Classified, None))
STUDIES: dict[str, tuple[type[schemas.Body], type]] = {
    "evaluate": (schemas.Evaluate, _EVALUATION),
    "compare": (schemas.Compare, replies.shape(Comparison, results=(list[_EVALUATION], ...))),  # type: ignore[valid-type]
    "wug": (schemas.Wug, replies.shape(WugTest)),
    "curve": (schemas.Curve, replies.shape(Curve)),
    "tune": (schemas.Tune, replies.shape(Tuning)),
    "importance": (schemas.Importance, replies.shape(Importance)),
}


def _add_route(name: str, kind: type[schemas.Body], shape: type) -> None:
    async def study(request: Request) -> Response:
        memory, limits = memory_of(request), service_of(request).limits
        body = await body_of(request, kind)

        def work() -> dict[str, Any]:
            with keywords(body, limits) as options:
                result = getattr(memory, name)(**options)
            content: dict[str, Any] = result.to_dict()
            if options.get("predictions"):
                _add_predictions(result, content, most_items(limits, options.get("explain")))
            return content

        return await answer(request, work)

    summary = getattr(Memory, name).__doc__.partition("\n")[0]
    router.post(f"{MEMORY}/{name}", name=name, description=summary, **described(shape, kind))(study)


def _add_predictions(result: Evaluation | Comparison, content: dict[str, Any], most: int) -> None:
    evaluations = result.results if isinstance(result, Comparison) else [result]
    found = [each.predictions for each in evaluations if each.predictions]
    if sum(map(len, found)) <= most:
        for predictions, part in zip(found, content.get("results", [content]), strict=True):
            part["predictions"] = classified(predictions, details=True)


for name, (kind, shape) in STUDIES.items():
    _add_route(name, kind, shape)
