"""Files, frames and streams to batches, and back. `docs/formats.md` describes each format."""

from exemplar_store.formats.catalogue import FORMATS, format_of, read, write
from exemplar_store.formats.guard import csv_cell
from exemplar_store.formats.reading import Reading, ReadOptions
from exemplar_store.formats.records import from_dicts
from exemplar_store.formats.values import SET_SEPARATOR

__all__ = [
    "FORMATS",
    "SET_SEPARATOR",
    "ReadOptions",
    "Reading",
    "csv_cell",
    "format_of",
    "from_dicts",
    "read",
    "write",
]
