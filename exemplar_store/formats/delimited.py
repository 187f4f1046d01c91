"""CSV, TSV and R's tables: delimited text under a header."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from exemplar_store.core import limits
from exemplar_store.core.batch import Batch
from exemplar_store.formats import header
from exemplar_store.formats.columns import BadRowError
from exemplar_store.formats.delimiters import FILLED, given_delimiter, told_delimiter
from exemplar_store.formats.grid import Grid, with_column
from exemplar_store.formats.guard import unguarded
from exemplar_store.formats.lines import Block, Lines
from exemplar_store.formats.quoting import Quoting, Record, syntax_of
from exemplar_store.formats.reading import Reading, Request


def read_delimited(lines: Lines, request: Request) -> Reading:
    reading = read_table(lines, request)
    return replace(reading, batches=map(_unguarded, reading.batches))


def read_table(lines: Lines, request: Request) -> Reading:
    """Read a table whose cells carry no guards."""
    options = request.options
    if options.columns:
        line = lines.seek() or ""
        delimiter = options.delimiter or given_delimiter(line, request)
        cells = _first_row(lines, delimiter, options.quotes, len(options.columns))
        grid = Grid(header.given_places(cells, request))
        return Reading(_batches(lines, grid, delimiter, options.quotes))

    delimiter = options.delimiter or told_delimiter(lines, request)
    line, number = lines.first(FILLED), lines.number
    top = _peek(lines, delimiter, options.quotes, 1)
    lines.skip(len(top.lines))
    names = list(map(unguarded, top.cells))
    # Only a program that quotes in earnest quotes its header.
    quoted = top.cells != [cell.strip() for cell in line.split(delimiter)]

    # The first row shows whether R wrote the file, so it may have R's escapes.
    first_row = _first_row(lines, delimiter, "backslash" if quoted else options.quotes, len(names))
    row_names = len(first_row) == len(names) + 1 and _has_row_names(lines, delimiter, quoted)
    if row_names:
        names = ["", *names]
    style = options.quotes
    if quoted and style is None:
        style = "backslash" if row_names or delimiter == " " else "csv"
    places = header.places(names, first_row, number, request)
    batches = _batches(lines, Grid(places), delimiter, style)
    return Reading(header.doubted(batches, request), header.roles_of(places, names))


def _has_row_names(lines: Lines, delimiter: str, quoted: bool) -> bool:
    """Whether a first row with one cell too many is the work of R's write.table, not a slip."""
    row = lines.first()
    if row.rstrip(" ").endswith(delimiter):
        return False
    if quoted and row.startswith('"'):
        return True
    numbered = delimiter in "\t " and row.partition(delimiter)[0].isdecimal()
    below = islice(lines.ahead(wait=False), 1, None)
    return numbered and (next(below, "") or row).count(delimiter) == row.count(delimiter)


def _first_row(lines: Lines, delimiter: str, style: str | None, width: int) -> list[str]:
    if lines.seek(lambda line: line.replace(delimiter, "").strip()) is None:
        return []
    return _peek(lines, delimiter, style, width).cells


def _peek(lines: Lines, delimiter: str, style: str | None, least: int) -> Record:
    """Show the next row: as quoted if that gives enough cells, otherwise as typed."""
    line = lines.first()
    if style != "none":
        following = islice(lines.ahead(wait=style is not None), 1, None)
        record = syntax_of(delimiter, style).record(line, following, limits.COLUMNS)
        if record and len(record.cells) >= least:
            return record
    return Record([cell.strip() for cell in line.split(delimiter)], [line])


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
