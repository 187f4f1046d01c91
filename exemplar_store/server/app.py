"""The application: the routes and the page, with what surrounds them."""

import logging
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from exemplar_store.core.errors import ExemplarError
from exemplar_store.core.progress import notices
from exemplar_store.server import operations, pages, routes
from exemplar_store.server.board import Board
from exemplar_store.server.exchange import divert_notice
from exemplar_store.server.express import Express
from exemplar_store.server.failures import refusal
from exemplar_store.server.guarding import Guard
from exemplar_store.server.service import Service
from exemplar_store.server.settings import Settings


def create_app(settings: Settings, board: Board | None = None) -> FastAPI:
    service = Service(settings, board)
    notices.setLevel(logging.INFO)
    notices.addFilter(divert_notice)
    # FastAPI's pages of documentation load their scripts from another site.
    app = FastAPI(
        title="Exemplar Store",
        version=version("exemplar-store"),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        # Variables meant for another program could make it export every request's URL.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        lifespan=lambda app: service.running(),
    )
    app.state.service = service
    app.add_exception_handler(Exception, _leave_to_the_guard)
    for kind in (ExemplarError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)
    for module in (routes, operations, pages):
        app.include_router(module.router)
    return app


def guarded(app: FastAPI) -> ASGIApp:
    """What a request meets first. As FastAPI's middleware, these would run behind its own."""
    return Guard(Express(app, app.state.service), app.state.service)


async def _refuse(request: Request, error: Exception) -> Response:
    return refusal(error)


async def _leave_to_the_guard(request: Request, error: Exception) -> Response:
    raise error
