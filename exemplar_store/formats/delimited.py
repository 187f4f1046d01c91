"""CSV, TSV and R's tables: delimited text under a header."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from exemplar_store.core.batch import Batch, folded
from exemplar_store.core.errors import InputError
from exemplar_store.formats import header
from exemplar_store.formats.columns import BadRowError
from exemplar_store.formats.grid import Grid, with_column
from exemplar_store.formats.guard import unguarded
from exemplar_store.formats.lines import Block, Lines
from exemplar_store.formats.quoting import Quoting, Record, syntax_of
from exemplar_store.formats.reading import Reading, Request

_DELIMITERS = "\t,;|"
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+(?:"|\Z)')
_ALL_QUOTED = re.compile(r'"[^"]*"(?: "[^"]*")+ *')
_EXCEL_HINT = re.compile(r'sep=([^"])')
_FILLED = re.compile(r"[^\s,;]").search


def read_delimited(lines: Lines, request: Request) -> Reading:
    reading = read_table(lines, request)
    return replace(reading, batches=map(_unguarded, reading.batches))


def read_table(lines: Lines, request: Request) -> Reading:
    """Read a table whose cells carry no guards."""
    options = request.options
    if options.columns:
        line = lines.seek() or ""
        delimiter = options.delimiter or _given_delimiter(line, request)
        cells = _peek(lines, delimiter, options.quotes, len(options.columns)).cells if line else []
        grid = Grid(header.given_places(cells, request))
        return Reading(_batches(lines, grid, delimiter, options.quotes))

    delimiter = options.delimiter or _delimiter(lines, request)
    line, number = lines.first(_FILLED), lines.number
    style = options.quotes
    top = _peek(lines, delimiter, style, 1)
    names = list(map(unguarded, top.cells))
    if style is None and top.cells != [cell.strip() for cell in line.split(delimiter)]:
        # Only a program that quotes in earnest quotes its header.
        style = "backslash" if delimiter == " " else "csv"
    lines.skip(len(top.lines))

    first_row = []
    if row := lines.seek(lambda line: line.replace(delimiter, "").strip()):
        first_row = _peek(lines, delimiter, style and "backslash", len(names)).cells
        if style == "none":
            first_row = row.split(delimiter)
        if len(first_row) == len(names) + 1 and _has_row_name(line, row, delimiter):
            names = ["", *names]
            style = options.quotes or (style and "backslash")
    places = header.places(names, first_row, number, request)
    batches = _batches(lines, Grid(places), delimiter, style)
    return Reading(header.doubted(batches, request), header.roles_of(places, names))


def _has_row_name(top: str, row: str, delimiter: str) -> bool:
    """Whether a first row with one cell too many is the work of R's write.table."""
    if row.rstrip(" ").endswith(delimiter):
        return False
    if top.startswith('"') and row.startswith('"'):
        return True
    return delimiter in "\t " and row.partition(delimiter)[0].isdecimal()


def _peek(lines: Lines, delimiter: str, style: str | None, least: int) -> Record:
    """Show the next row: as quoted if that gives enough cells, otherwise as typed."""
    line = lines.first()
    if style != "none":
        following = islice(lines.ahead(wait=style is not None), 1, None)
        record = syntax_of(delimiter, style).record(line, following)
        if record and len(record.cells) >= least:
            return record
    return Record([cell.strip() for cell in line.split(delimiter)], [line])


def _default_delimiter(request: Request) -> str:
    return "," if request.options.format in ("csv", None) else "\t"


def _given_delimiter(line: str, request: Request) -> str:
    """The delimiter that gives the first row as many cells as `--columns` has names."""
    gaps = len(request.options.columns) - 1
    default = _default_delimiter(request)
    texts = (_QUOTED.sub("", line), line)
    found = (d for text in texts for d in default + _DELIMITERS + " " if text.count(d) == gaps)
    return next(found, default) if gaps else default


def _delimiter(lines: Lines, request: Request) -> str:
    """Tell the delimiter from the header, asking the row below where the header leaves doubt."""
    line = lines.first(_FILLED)
    if hint := _EXCEL_HINT.fullmatch(line):
        lines.skip(1)
        return hint[1]
    default = _default_delimiter(request)
    if folded(line) in request.known:
        return default
    if _ALL_QUOTED.fullmatch(line):
        return " "
    top = _QUOTED.sub("_", line).strip(" ")
    found = [delimiter for delimiter in _DELIMITERS if delimiter in top]
    if found[:1] == ["\t"] or len(found) == 1:
        return found[0]
    below = next(filter(str.strip, islice(lines.ahead(), 1, 100)), "")
    if line.count('"') % 2:  # The header goes on below, within a quoted name.
        top, below = _QUOTED.sub("_", line + below), ""
        found = [delimiter for delimiter in _DELIMITERS if delimiter in top]
    row = _QUOTED.sub("_", below).strip(" ")
    if found:
        agreed = [d for d in found if top.count(d) == row.count(d)] or found
        best, *others = sorted(agreed, key=top.count, reverse=True)
        if others and top.count(others[0]) == top.count(best):
            raise InputError(
                f"The header on line {lines.number} could be separated by {best!r} or by "
                f"{others[0]!r}. Say which with --delimiter."
            )
        return best
    if folded(line.strip().strip('"')) not in request.known and re.search("[\t,;]", row):
        raise InputError(
            f"Line {lines.number} has one cell, but the next has several. {header.TITLE} "
            "If the file has one column, name a --delimiter that it does not use."
        )
    return " " if " " in top and (not row or row.count(" ") >= top.count(" ")) else default


def _batches(lines: Lines, grid: Grid, delimiter: str, style: str | None) -> Iterator[Batch]:
    quoting = Quoting(grid, delimiter, style)

    def batch_of(block: Block) -> Batch:
        batch = _at_once(block, grid, delimiter, quoting)
        if batch is None:
            batch = _line_by_line(block, lines, grid, delimiter, quoting)
        quoting.review(block)
        return batch

    return grid.worthwhile(map(batch_of, lines.blocks()))


def _at_once(block: Block, grid: Grid, delimiter: str, quoting: Quoting) -> Batch | None:
    quote = -1 if quoting.style == "none" else block.text.find('"')
    if quote < 0:
        return grid.split(block, delimiter)
    if quoting.style == "backslash" and '\\"' in block.text:
        return None
    batch = grid.split(block, delimiter, quoted=True)
    if batch is not None:
        quoting.tell("csv", block.number + block.text.count("\n", 0, quote))
    return batch


def _line_by_line(
    block: Block, lines: Lines, grid: Grid, delimiter: str, quoting: Quoting
) -> Batch:
    texts = block.lines()
    at = 0
    while at < len(texts):
        line, number = texts[at], block.number + at
        at += 1
        if '"' not in line or not quoting.opens(line):
            grid.add(number, line.split(delimiter), line)
            continue
        # A quoted cell may run on past this block. A stress mark must not hold up a pipe.
        below = map(texts.__getitem__, range(at, len(texts)))
        try:
            record = quoting.record(number, line, chain(below, lines.ahead(wait=quoting.certain)))
        except BadRowError as error:
            grid.reject(number, str(error), line)
        else:
            grid.add(number, record.cells, "\n".join(record.lines))
            at += len(record.lines) - 1
    lines.skip(at - len(texts))
    return grid.take()


def _unguarded(batch: Batch) -> Batch:
    for name, cells in batch.columns.items():
        if '="' in "".join(cells.texts):
            batch = with_column(batch, name, unguarded)
    return batch
