"""The JSON API. `docs/http.md` describes it."""

from fastapi import APIRouter
from starlette.routing import Match
from starlette.types import Scope

from exemplar_store.server.replies import Failure
from exemplar_store.server.routes import (
    adding,
    asking,
    classifying,
    keeping,
    streaming,
    studying,
)


class _Router(APIRouter):
    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        """Route by the path as it was sent, since a name may hold `%2F`."""
        if scope["path"].startswith("/memories/"):
            scope["path"] = scope["raw_path"].decode(errors="replace")
        return super().matches(scope)


# What is no readable HTTP, such as a URL past its limit, is refused in plain text.
_REFUSED = {"model": Failure, "content": {"text/plain": {}}}

router = _Router(responses={"4XX": _REFUSED, "503": {"model": Failure}})
for module in (classifying, adding, streaming, keeping, asking, studying):
    router.include_router(module.router)
