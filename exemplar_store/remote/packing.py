"""Rows and options in the forms in which a server takes them."""

import binascii
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import chain
from typing import Any

import numpy as np
import orjson

from exemplar_store import formats
from exemplar_store.core.batch import clean
from exemplar_store.core.errors import InputError
from exemplar_store.core.roles import Roles
from exemplar_store.formats.catalogue import no_source
from exemplar_store.formats.columns import BadRowError
from exemplar_store.formats.records import as_mapping
from exemplar_store.formats.source import opened
from exemplar_store.formats.values import LISTS, text_of
from exemplar_store.intake.sources import Source

ROWS = ("items", "rows", "test", "fold_file")
"""The keywords that take rows."""
_VALUES = ("where", "within", "changes")

Separators = Callable[[], dict[str, str]]
"""Asks for those of the memory's sets, by which a table's lists are joined."""


@dataclass(frozen=True)
class Packed:
    """A source as bytes, with the keywords that read them back."""

    pieces: Iterator[bytes]
    options: dict[str, Any]
    bad_rows: int = 0
    """Those that could not be put into bytes, and went to the source's `divert`."""
    empty: bool = False
    """There were no dicts, which is no error, though an empty file is one."""


def pack(source: Source, separators: Separators) -> Packed:
    options = _said(source.roles) | ({"decimal": source.decimal} if source.decimal else {})
    if source.is_bytes:
        reading = _said(source.options)
        format = reading.pop("format", None) or formats.format_of(source.name)
        return Packed(_content(source), options | reading | {"input_format": format})
    if source.is_table:
        return _table(source, separators(), options)
    lines = (dumped(row) + b"\n" for row in dicts(source.rows))
    first = next(lines, b"")
    return Packed(chain([first], lines), options | {"input_format": "jsonl"}, empty=not first)


def body(options: Mapping[str, Any], separators: Separators) -> bytes:
    """Keywords as JSON. Rows that are not dicts travel as a file within it."""
    given = {name: value for name, value in options.items() if value is not None}
    if "cluster" in given:
        raise InputError(
            "A server runs a study by itself. To use a --cluster, give --db its database."
        )
    for name in given.keys() & _VALUES:
        if isinstance(given[name], Mapping):
            given[name] = _texts(given[name])
    for name in given.keys() & ROWS:
        source = Source.of(given[name], sets=given.get("sets"))
        if not (source.is_bytes or source.is_table):
            given[name] = list(dicts(source.rows))
            continue
        packed = pack(source, separators)
        content = binascii.b2a_base64(b"".join(packed.pieces), newline=False).decode()
        given[name] = {"name": file_name(source), "base64": content}
        given = {n: value for n, value in packed.options.items() if value} | given
    return dumped(given)


def file_name(source: Source) -> str:
    return source.name.encode(errors="backslashreplace").decode() if source.path else ""


def dicts(rows: Any) -> Iterator[dict[str, Any]]:
    if not isinstance(rows, Iterable) or isinstance(rows, Mapping | bytes):
        raise no_source(rows)
    return (_texts(as_mapping(number, row)) for number, row in enumerate(rows, 1))


def dumped(content: Any) -> bytes:
    try:
        return orjson.dumps(content, default=_plain)
    except orjson.JSONEncodeError as error:
        raise InputError(f"A value or an option cannot be sent to a server: {error}.") from None


def _content(source: Source) -> Iterator[bytes]:
    with source.blamed(), opened(source.rows) as file:
        yield from filter(None, file.pieces())


def _table(source: Source, separators: dict[str, str], options: dict[str, Any]) -> Packed:
    """As Parquet with every value as text, since Arrow cannot hold all that pandas can."""
    roles, file = replace(source.roles, sets=separators | source.roles.sets), BytesIO()
    with replace(source, roles=roles).open(None) as feed:
        formats.write(map(feed.accepted, feed.batches), file, "parquet", Roles())
    if sets := feed.reading.roles.sets | source.roles.sets:
        options = options | {"sets": sets}
    return Packed(iter([file.getvalue()]), options | {"input_format": "parquet"}, feed.skipped)


def _said(options: Any) -> dict[str, Any]:
    unsaid = vars(type(options)())
    return {name: value for name, value in vars(options).items() if value != unsaid[name]}


def _texts(row: Mapping[Any, Any]) -> dict[str, Any]:
    """JSON would round some numbers, and has no word for others."""
    return {str(name): cell if type(cell) is str else _text(cell) for name, cell in row.items()}


def _text(cell: Any) -> Any:
    try:
        if not isinstance(cell, LISTS):
            return text_of(cell)
        members = list(map(text_of, cell))
        return sorted(map(clean, members)) if isinstance(cell, set | frozenset) else members
    except BadRowError:
        # The server finds this no text either, and treats it as any bad row.
        return {}


def _plain(option: Any) -> Any:
    if isinstance(option, np.generic):
        return option.item()
    if isinstance(option, Mapping):
        return dict(option)
    if isinstance(option, Iterable) and not isinstance(option, bytes):
        return list(option)
    raise TypeError
