"""The command that shares a database."""

import os
import socket

from exemplar_store import DEFAULT_DATABASE
from exemplar_store.cli.running import Run


def serve(run: Run, host: str = "127.0.0.1", port: int = 8000, read_only: bool = False) -> None:
    """Share the memories over HTTP and in a browser.

    Example: exemplar serve --port 8000
    """
    import uvicorn

    from exemplar_store.server.app import create_app
    from exemplar_store.server.settings import Settings

    database = run.database or os.environ.get("EXEMPLAR_DB") or DEFAULT_DATABASE
    app = create_app(Settings(database, read_only=read_only))
    listener = socket.create_server(("127.0.0.1", port))
    run.output.text([f"Serving at http://127.0.0.1:{listener.getsockname()[1]}"])
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
