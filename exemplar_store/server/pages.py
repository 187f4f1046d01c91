"""The web page's own files, which hold no data and so need no token."""

from importlib.resources import files
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Response

# The system's own table may call a script plain text, which browsers refuse to run.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_FILES = {
    file.name: file
    for file in files("exemplar_store.server").joinpath("page").iterdir()
    if PurePath(file.name).suffix in _TYPES
}

router = APIRouter(include_in_schema=False)


@router.get("/")
def page() -> Response:
    return page_file("index.html")


@router.get("/page/{name}")
def page_file(name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404)
    return Response(_FILES[name].read_bytes(), media_type=_TYPES[PurePath(name).suffix])
