"""A durable exemplar memory for IB1, Analogical Modeling and Naive Discriminative Learning."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from exemplar_store.core.errors import (
    ConflictError,
    ExemplarError,
    InputError,
    LimitError,
    ModelError,
    NoMemoryError,
    StorageError,
)

if TYPE_CHECKING:
    from exemplar_store.evaluation.cluster import ClusterError
    from exemplar_store.memory import Memory
    from exemplar_store.stores import Store

__all__ = [
    "ClusterError",
    "ConflictError",
    "ExemplarError",
    "InputError",
    "LimitError",
    "Memory",
    "ModelError",
    "NoMemoryError",
    "StorageError",
    "Store",
    "example",
    "open",
]

DEFAULT_DATABASE = "exemplars.db"

# Imported on first use, so that `exemplar --help` does not wait for NumPy and SQLAlchemy.
_LAZY = {
    "ClusterError": "exemplar_store.evaluation.cluster",
    "Memory": "exemplar_store.memory",
    "Store": "exemplar_store.stores",
}


def open(location: str | os.PathLike[str] | None = None, *, token: str | None = None) -> "Store":
    """Open a SQLite file, a `postgresql://` URL or a server's `http://` or `https://` URL.

    The default is `EXEMPLAR_DB`, or else `exemplars.db`. Nothing is created until the first
    ingest. A server's `token` is by default `EXEMPLAR_TOKEN`.
    """
    from exemplar_store.stores import Store, is_server

    location = location or os.environ.get("EXEMPLAR_DB") or DEFAULT_DATABASE
    if isinstance(location, str) and is_server(location):
        from exemplar_store.remote import RemoteStore

        return RemoteStore(location, os.environ.get("EXEMPLAR_TOKEN") if token is None else token)
    if token is not None:
        raise InputError("`token` is for a server's http:// or https:// URL. Leave it out.")
    return Store(location)


def example(name: str) -> str:
    """The path of `german_plural.csv` or `german_nouns.tsv`, which come with the package."""
    from pathlib import Path

    return str(Path(__file__).with_name("data") / name)


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
