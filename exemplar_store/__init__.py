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
    from exemplar_store.memory import Memory
    from exemplar_store.stores import Store

__all__ = [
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
_LAZY = {"Memory": "exemplar_store.memory", "Store": "exemplar_store.stores"}


def open(location: str | os.PathLike[str] | None = None) -> "Store":
    """Open a SQLite file or a `postgresql://` URL: by default `EXEMPLAR_DB`, or `exemplars.db`.

    Nothing is created until the first ingest.
    """
    from exemplar_store.stores import Store

    return Store(location or os.environ.get("EXEMPLAR_DB") or DEFAULT_DATABASE)


def example(name: str) -> str:
    """The path of `german_plural.csv` or `german_nouns.tsv`, which come with the package."""
    from pathlib import Path

    return str(Path(__file__).with_name("data") / name)


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
