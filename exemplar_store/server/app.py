"""The application: the routes and the page, with what surrounds them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from exemplar_store.core.errors import ExemplarError
from exemplar_store.server.failures import refusal
from exemplar_store.server.service import Service
from exemplar_store.server.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    service = Service(settings)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        service.close()

    # FastAPI's pages of documentation load their scripts from another site.
    app = FastAPI(
        title="Exemplar Store",
        version=version("exemplar-store"),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
    )
    app.state.service = service
    for kind in (ExemplarError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)
    app.get("/health")(lambda: {"status": "ready"})
    for name in ("exemplar_store.server.routes", "exemplar_store.server.pages"):
        if find_spec(name) and hasattr(module := import_module(name), "router"):
            app.include_router(module.router)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    return refusal(error)
