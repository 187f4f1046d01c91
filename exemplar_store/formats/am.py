"""The files of Algorithm::AM: an outcome, the features and a comment, which is the label."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import IO

from exemplar_store.core.batch import MISSING, Batch, Cells, clean
from exemplar_store.core.errors import InputError
from exemplar_store.core.roles import Roles
from exemplar_store.formats.columns import BadRowError
from exemplar_store.formats.export import Task, cannot_hold, refuse, write_rows
from exemplar_store.formats.grid import Grid, with_column
from exemplar_store.formats.headless import Naming
from exemplar_store.formats.lines import Lines
from exemplar_store.formats.reading import Reading, Request

_NULL = "="
_UNKNOWN = "UNK"
_COMMA_AFTER_OUTCOME = re.compile(r"\s*[^\s,]*\s*,")
_RESERVED_OUTCOME = re.compile(rf"[\s,\ufeff]|\A#|\A{_UNKNOWN}\Z")
_RESERVED_FEATURE = re.compile(rf"[\s,]|\A{_NULL}\Z")
_RESERVED_LABEL = re.compile("[\r\n]")


def read_am(lines: Lines, request: Request) -> Reading:
    """Tell the two styles apart by the first exemplar."""
    line = lines.first(_is_exemplar)
    if "," not in line:
        return read_nocommas(lines, request)
    if _COMMA_AFTER_OUTCOME.match(line):
        return read_commas(lines, request)
    raise InputError(
        f"The comma in line {lines.number} could separate fields or be part of one. "
        "Give --input-format am-commas or am-nocommas."
    )


def read_commas(lines: Lines, request: Request) -> Reading:
    return _read(lines, request, ",", str.split)


def read_nocommas(lines: Lines, request: Request) -> Reading:
    return _read(lines, request, None, clean)


def _is_exemplar(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _read(
    lines: Lines, request: Request, gap: str | None, values: Callable[[str], Sequence[str]]
) -> Reading:
    def fields(line: str) -> tuple[str, Sequence[str], str]:
        outcome, features, label, *_ = *line.split(gap, 2), MISSING, MISSING
        return outcome, values(features), label

    count = len(fields(lines.first(_is_exemplar))[1])
    if not count:
        raise InputError(
            f"Line {lines.number} has no features after its outcome. Check --input-format."
        )
    naming = Naming.of(count, request, label=True)

    def cut(line: str) -> list[str]:
        if not _is_exemplar(line):
            return []
        outcome, features, label = fields(line)
        if len(features) != count:
            raise BadRowError(f"expected {count} features, found {len(features)}")
        return [label, *features, outcome]

    def without_nulls(batch: Batch) -> Batch:
        for name in naming.names[1:-1]:
            batch = with_column(batch, name, lambda text: MISSING if text == _NULL else text)
        return with_column(batch, naming.names[-1], lambda t: MISSING if t == _UNKNOWN else t)

    return naming.reading(map(without_nulls, Grid(naming.names).read(lines, cut)))


def write_commas(
    names: list[str], batches: Iterator[Batch], target: IO[bytes], roles: Roles
) -> None:
    def line(row: Sequence[str]) -> str:
        return f"{row[0]} , {' '.join(row[1:-1])}" + (row[-1] and f" , {row[-1]}")

    for columns in _columns("am", names, batches, roles):
        write_rows(target, columns, line)


def write_nocommas(
    names: list[str], batches: Iterator[Batch], target: IO[bytes], roles: Roles
) -> None:
    def line(row: Sequence[str]) -> str:
        features = "".join(row[1:-1])
        # A combining mark would merge with the feature before it.
        if len(features) != len(row) - 2 or clean(features) != features:
            raise cannot_hold("am-nocommas", "feature values other than single characters")
        return f"{row[0]} {features} {row[-1]}".rstrip()

    for columns in _columns("am-nocommas", names, batches, roles):
        write_rows(target, columns, line)


def _columns(
    format: str, names: list[str], batches: Iterator[Batch], roles: Roles
) -> Iterator[list[Cells]]:
    """The outcome, the features and the label, with this format's words for what is missing."""
    task = Task.of(names, roles, format)

    def column(batch: Batch, name: str, reserved: re.Pattern[str], null: str) -> Cells:
        cells = batch.column(name)
        refuse(format, name, cells.texts, reserved)
        return cells.map(lambda text: text or null)

    for batch in task.tokens(batches, format):
        yield [
            column(batch, task.outcome, _RESERVED_OUTCOME, _UNKNOWN),
            *(column(batch, name, _RESERVED_FEATURE, _NULL) for name in task.features),
            column(batch, task.label or "", _RESERVED_LABEL, MISSING),
        ]
