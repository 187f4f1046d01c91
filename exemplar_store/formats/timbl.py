"""TiMBL's formats. None has a header or quoting, and the class comes last."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import IO

from exemplar_store.core.batch import Batch, Cells, clean
from exemplar_store.core.errors import InputError
from exemplar_store.core.roles import Roles
from exemplar_store.formats.columns import BadRowError
from exemplar_store.formats.export import Task, cannot_hold, refuse, write_rows
from exemplar_store.formats.grid import Grid, with_column
from exemplar_store.formats.headless import Naming
from exemplar_store.formats.lines import Lines
from exemplar_store.formats.reading import Reading, Request

# The numbers of a row's features, their values, and its class.
_Numbered = tuple[list[str], list[str], str]

_SPARSE_ROW = re.compile(r"(?:\([^(),]++,[^(),]*+\))*+[^(),]*+")


def _reserved(pattern: str) -> re.Pattern[str]:
    """TiMBL drops an empty field, so no format of its can hold a missing value."""
    return re.compile(rf"{pattern}|[\r\n\ufeff]|\A\Z")


_RESERVED = {
    "c4.5": _reserved(","),
    "columns": _reserved(r"\s"),
    "tabbed": _reserved("\t"),
    "compact": _reserved(r"\s"),
    "sparse": _reserved(r"[(),\s]"),
    "binary": _reserved(","),
}


def read_c45(lines: Lines, request: Request) -> Reading:
    return _undotted(_read_separated(lines, request, ","))


def read_tabbed(lines: Lines, request: Request) -> Reading:
    return _read_separated(lines, request, "\t")


def read_columns(lines: Lines, request: Request) -> Reading:
    return _read(lines, request, len(lines.first().split()) - 1, str.split)


def read_compact(lines: Lines, request: Request) -> Reading:
    width = _width(request, "the number of characters in each value (TiMBL's -l)")

    def cut(line: str) -> list[str]:
        line = clean(line)
        if len(line) % width:
            raise BadRowError(f"its {len(line)} characters are no multiple of --width {width}")
        return [line[start : start + width] for start in range(0, len(line), width)]

    return _read(lines, request, (len(clean(lines.first())) - 1) // width, cut)


def read_sparse(lines: Lines, request: Request) -> Reading:
    def parts(line: str) -> _Numbered:
        if not _SPARSE_ROW.fullmatch(line):
            raise BadRowError("expected pairs and then the class, as in (1,0.5)(3,2)X")
        *pairs, outcome = line.replace("(", "").replace(")", ",").split(",")
        return pairs[::2], pairs[1::2], outcome

    return _read_numbered(lines, request, parts)


def read_binary(lines: Lines, request: Request) -> Reading:
    def parts(line: str) -> _Numbered:
        *numbers, outcome = line.split(",")
        return numbers, ["1"] * len(numbers), outcome

    return _read_numbered(lines, request, parts)


def _read(
    lines: Lines, request: Request, features: int, cut: Callable[[str], list[str]]
) -> Reading:
    naming = Naming.of(features, request)
    return naming.reading(Grid(naming.names).read(lines, cut))


def _read_separated(lines: Lines, request: Request, delimiter: str) -> Reading:
    line = lines.first(lambda line: line.replace(delimiter, "").strip())
    cells = line.split(delimiter)
    trailing = not cells[-1].strip()
    naming = Naming.of(len(cells) - trailing - 1, request)
    grid = Grid(naming.names + [""] * trailing)
    return naming.reading(grid.read(lines, lambda line: line.split(delimiter), delimiter))


def _read_numbered(lines: Lines, request: Request, parts: Callable[[str], _Numbered]) -> Reading:
    """Read rows that number their features from 1, and leave out those that are 0."""
    width = _width(request, "the number of features (TiMBL's -N)")
    naming = Naming.of(width, request)
    zeros = {str(number): "0" for number in range(1, width + 1)}

    def cut(line: str) -> list[str]:
        if not (line := line.strip()):
            return []
        numbers, values, outcome = parts(line)
        listed = dict(zip(map(str.strip, numbers), values, strict=True))
        row = zeros | listed
        if len(listed) < len(numbers) or len(row) > width:
            raise BadRowError(f"features must be numbered from 1 to --width {width}, each once")
        return [*row.values(), outcome]

    lines.first()
    return _undotted(naming.reading(Grid(naming.names).read(lines, cut)))


def _width(request: Request, meaning: str) -> int:
    if request.options.width is None:
        raise InputError(f"The {request.options.format} format needs --width, {meaning}.")
    return request.options.width


def _undotted(reading: Reading) -> Reading:
    """C4.5 may end a row with a full stop, which is no part of the class."""

    def undot(text: str) -> str:
        return text.removesuffix(".").rstrip() or text

    batches = (with_column(batch, list(batch.columns)[-1], undot) for batch in reading.batches)
    return replace(reading, batches=batches)


def _dotted(text: str) -> str:
    return text + "." * text.endswith(".")


def write_c45(names: list[str], batches: Iterator[Batch], target: IO[bytes], roles: Roles) -> None:
    for *features, outcome in _columns("c4.5", names, batches, roles):
        write_rows(target, [*features, outcome.map(_dotted)], ",".join)


def write_columns(
    names: list[str], batches: Iterator[Batch], target: IO[bytes], roles: Roles
) -> None:
    for columns in _columns("columns", names, batches, roles):
        write_rows(target, columns, " ".join)


def write_tabbed(
    names: list[str], batches: Iterator[Batch], target: IO[bytes], roles: Roles
) -> None:
    for columns in _columns("tabbed", names, batches, roles):
        write_rows(target, columns, "\t".join)


def write_compact(
    names: list[str], batches: Iterator[Batch], target: IO[bytes], roles: Roles
) -> None:
    widths: set[int] = set()
    for columns in _columns("compact", names, batches, roles):
        texts = [text for cells in columns for text in cells.texts]
        widths.update(map(len, texts))
        if len(widths) > 1:
            raise cannot_hold("compact", "values of different lengths")
        if not all(map(str.isascii, texts)):
            raise cannot_hold("compact", "letters beyond ASCII, as TiMBL counts a value's bytes")
        write_rows(target, columns, "".join)


def write_sparse(
    names: list[str], batches: Iterator[Batch], target: IO[bytes], roles: Roles
) -> None:
    def line(row: Sequence[str]) -> str:
        pairs = (f"({n},{value})" for n, value in enumerate(row[:-1], 1) if value != "0")
        return "".join(pairs) + _dotted(row[-1])

    for columns in _columns("sparse", names, batches, roles):
        write_rows(target, columns, line)


def write_binary(
    names: list[str], batches: Iterator[Batch], target: IO[bytes], roles: Roles
) -> None:
    def line(row: Sequence[str]) -> str:
        numbers = (f"{n}," for n, value in enumerate(row[:-1], 1) if value == "1")
        return "".join(numbers) + _dotted(row[-1])

    for columns in _columns("binary", names, batches, roles):
        if any(text not in ("0", "1") for cells in columns[:-1] for text in cells.texts):
            raise cannot_hold("binary", "feature values other than 0 and 1")
        write_rows(target, columns, line)


def _columns(
    format: str, names: list[str], batches: Iterator[Batch], roles: Roles
) -> Iterator[list[Cells]]:
    """The features and the class. A missing value becomes the memory's token for it, if any."""
    task = Task.of(names, roles, format)
    token = next(iter(roles.missing), "")
    for batch in task.tokens(batches, format):
        columns = [batch.column(name).map(lambda text: text or token) for name in task.columns]
        for name, cells in zip(task.columns, columns, strict=True):
            refuse(format, name, cells.texts, _RESERVED[format])
        yield columns
