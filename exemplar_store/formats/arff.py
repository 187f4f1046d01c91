"""Weka's ARFF."""

import re
from collections.abc import Iterator
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from exemplar_store.core.batch import MISSING, Batch, clean, folded
from exemplar_store.core.errors import InputError
from exemplar_store.core.roles import Roles
from exemplar_store.formats.columns import BadRowError, check_width, column_names, rows_where
from exemplar_store.formats.export import Task, write_rows
from exemplar_store.formats.grid import Grid
from exemplar_store.formats.lines import Lines
from exemplar_store.formats.reading import Reading, Request

_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_VALUE = rf"""\s*+(?:(?:{_QUOTED})\s*+|(?!['"])[^,]*+)"""
_VALUES = re.compile(rf"(?:,{_VALUE})++")
_EACH_VALUE = re.compile(rf",({_VALUE})")
_EACH_ENTRY = re.compile(rf",\s*+([0-9]{{1,9}})\s({_VALUE})")
_ENTRIES = re.compile(rf"(?:{_EACH_ENTRY.pattern})*+")
_ATTRIBUTE = re.compile(
    rf"@attribute\s+(?P<name>{_QUOTED}|[^\s{{]++)\s*"
    r"(?:\{(?P<values>.*)\}|(?P<numeric>numeric|real|integer)\b.*|string|date\b.*)\s*(?:%.*)?",
    re.IGNORECASE,
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_ESCAPED = str.maketrans(
    {character: "\\" + character for character in "\\'\"%"}
    | {character: "\\" + letter for letter, character in _ESCAPES.items()}
)
_NEEDS_QUOTES = re.compile(r"""[\0- ,'"%{}\\\ufeff]|\A\?\Z""")
_NUMBER = re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


class _Attribute(NamedTuple):
    name: str
    numeric: bool
    values: list[str] | None
    """Those of a nominal attribute, as they are written."""


def read_arff(lines: Lines, request: Request) -> Reading:
    attributes = _header(lines)
    names = column_names(attribute.name for attribute in attributes)
    # A sparse row leaves out zeros, and the zero of a nominal attribute is its first value.
    zeros = [attribute.values[0] if attribute.values else "0" for attribute in attributes]
    declared = {
        name: {MISSING, *map(_value, attribute.values)}
        for name, attribute in zip(names, attributes, strict=True)
        if attribute.values
    }

    def cut(line: str) -> list[str]:
        line = line.strip()
        if not _is_content(line):
            return []
        if line.startswith("{") and line.endswith("}"):
            return _sparse_row(line, zeros)
        return _split(line) if "," in line or len(names) == 1 else line.split("\t")

    def decoded(batch: Batch) -> Batch:
        columns = {name: cells.map(_value) for name, cells in batch.columns.items()}
        batch = Batch(columns, batch.lines, batch.rejected)
        return batch.reject(
            fault
            for name, values in declared.items()
            if not values.issuperset(columns[name].texts)
            for fault in rows_where(
                ~columns[name].where(values.__contains__),
                f"the value of {name!r} is not among those that its @attribute line declares",
            )
        )

    numeric = tuple(clean(attribute.name) for attribute in attributes[:-1] if attribute.numeric)
    roles = Roles(outcome=names[-1], numeric=numeric)
    return Reading(map(decoded, Grid(names).read(lines, cut)), roles)


def _is_content(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "%")


def _header(lines: Lines) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    lines.first()
    while (line := lines.seek(_is_content)) is not None:
        number, keyword = lines.number, line.split()[0].lower()
        lines.skip(1)
        if keyword == "@data" and attributes:
            return attributes
        if keyword == "@relation":
            continue
        try:
            attributes.append(_attribute(line.strip()))
        except BadRowError as error:
            raise InputError(f"Line {number} is no part of an ARFF header: {error}.") from None
        check_width(len(attributes))
    raise InputError("The file has no @data line. Check --input-format.")


def _attribute(line: str) -> _Attribute:
    if not (match := _ATTRIBUTE.fullmatch(line)):
        raise BadRowError("expected @attribute, a name, and {values}, numeric, string or date")
    values = None if match["values"] is None else _split(match["values"])
    return _Attribute(_value(match["name"]), bool(match["numeric"]), values)


def _split(text: str) -> list[str]:
    """Cut at the commas outside quotes. The quotes stay, to tell '?' from a missing value."""
    if "'" not in text and '"' not in text:
        return text.split(",")
    if not _VALUES.fullmatch("," + text):
        raise BadRowError("its quotes do not pair up; a stress mark is written as in '\\'ta:k'")
    return _EACH_VALUE.findall("," + text)


def _sparse_row(line: str, zeros: list[str]) -> list[str]:
    entries = line[1:-1].strip()
    entries = entries and "," + entries
    values = {int(place): value for place, value in _EACH_ENTRY.findall(entries)}
    if not _ENTRIES.fullmatch(entries) or max(values, default=0) >= len(zeros):
        raise BadRowError(f"expected places from 0 to {len(zeros) - 1} with values: {{0 a, 3 b}}")
    return [values.get(place, zero) for place, zero in enumerate(zeros)]


def _value(written: str) -> str:
    written = written.strip()
    if re.fullmatch(_QUOTED, written):
        return clean(
            re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), written[1:-1])
        )
    return MISSING if written == "?" else clean(written)


def _written(text: str) -> str:
    # TiMBL passes over a line that begins with @, which is also SAMPA's schwa.
    if _NEEDS_QUOTES.search(text) or text.startswith("@"):
        return f"'{text.translate(_ESCAPED)}'"
    return text or "?"


def write_arff(names: list[str], batches: Iterator[Batch], target: IO[bytes], roles: Roles) -> None:
    task = Task.of(names, roles, "arff")
    numeric = set(map(folded, roles.numeric))
    values: dict[str, dict[str, None]] = {name: {} for name in task.columns}
    # The header lists every value, so the rows must wait until all have been seen.
    with TemporaryFile() as rows:
        for batch in task.tokens(batches, "arff"):
            columns = [batch.column(name).map(_written) for name in task.columns]
            for seen, cells in zip(values.values(), columns, strict=True):
                seen.update(dict.fromkeys(text for text in cells.texts if text != "?"))
            write_rows(rows, columns, ",".join)
        target.write(b"@relation exemplars\n\n")
        for name, seen in values.items():
            numbers = folded(name) in numeric and all(map(_NUMBER.fullmatch, seen))
            kind = "numeric" if numbers else "{" + ",".join(seen) + "}"
            target.write(f"@attribute {_written(name)} {kind}\n".encode())
        target.write(b"\n@data\n")
        rows.seek(0)
        copyfileobj(rows, target)
