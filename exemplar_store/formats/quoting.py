"""Whether `"` encloses a cell, as in CSV, or is a letter, as the stress mark of SAMPA is."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from exemplar_store.core import limits
from exemplar_store.core.errors import InputError
from exemplar_store.formats.columns import BadRowError
from exemplar_store.formats.grid import Grid
from exemplar_store.formats.lines import Block


class Record(NamedTuple):
    """A row's cells, and the lines that it takes up."""

    cells: list[str]
    lines: list[str]


class Syntax:
    """Strict CSV quoting. Spaces may surround a quoted cell; within a bare one, `"` is a letter."""

    def __init__(self, delimiter: str, *, backslash: bool) -> None:
        self.delimiter = delimiter
        gap = re.escape(delimiter)
        pad = rf"[^\S\n{gap}]*+"
        # R's write.table escapes a quote but not a backslash, so `"r\"` is a whole cell.
        escape = rf'\\"(?!{gap}|\Z)|""' if backslash else '""'
        inner = rf'(?:{escape}|[^"])*+' if backslash else '[^"]*+(?:""[^"]*+)*+'
        cell = rf'(?:{pad}"{inner}"{pad}|(?!{pad}")[^{gap}\n]*+)'
        self._escape = re.compile(escape)
        self._cells = re.compile(rf"{gap}({cell})")
        self._whole = re.compile(rf"(?:{cell}{gap})*+{cell}")
        self._unclosed = re.compile(rf'(?:{cell}{gap})*+{pad}"{inner}')
        self.opening = re.compile(rf'(?:\A|{gap}){pad}"')
        # A stress mark goes before a syllable or stands alone. It does not end a cell.
        self.closing = re.compile(rf'"(?<=[^\s{gap}]"){pad}(?:{gap}|$)', re.MULTILINE)

    def record(self, line: str, following: Iterator[str], most: int) -> Record | None:
        """Read the row that begins with this line. None if its quoting is broken.

        It gives up once `most` further lines have each opened a cell. They will be tried as the
        beginning of a row in their turn, and would each read on to the end of the file.
        """
        lines, size = [line], len(line)
        while not self._whole.fullmatch(line):
            if not self._unclosed.fullmatch(line) or (more := next(following, None)) is None:
                return None
            lines.append(more)
            most -= bool(self._unclosed.fullmatch(more))
            if most < 0 or (size := size + len(more) + 1) > limits.LINE_BYTES:
                return None
            line = '"' + more  # Within an open cell, a line reads as if it had opened the cell.
        cells = self._cells.findall(self.delimiter + "\n".join(lines))
        return Record([self._unquoted(cell.strip()) for cell in cells], lines)

    def _unquoted(self, cell: str) -> str:
        if not cell.startswith('"'):
            return cell
        return self._escape.sub('"', cell[1:])[:-1] if '"' in cell[1:-1] else cell[1:-1]


@cache
def syntax_of(delimiter: str, style: str | None) -> Syntax:
    return Syntax(delimiter, backslash=style == "backslash")


class Quoting:
    """The style of one file: given, or else told from the first row that begins a cell with `"`.

    A style that was told is held against every later row, so that a file which uses `"` in both
    ways is refused and never misread.
    """

    def __init__(self, grid: Grid, delimiter: str, style: str | None) -> None:
        self.style = style
        self.certain = style is not None
        self._grid = grid
        self._syntax = syntax_of(delimiter, style)
        self._told_at = 0

    def opens(self, line: str) -> bool:
        """Whether a cell of this line might be a quoted one."""
        return self.style != "none" and bool(self._syntax.opening.search(line))

    def record(self, number: int, line: str, following: Iterator[str]) -> Record:
        """Read the row that begins with a line which `opens`."""
        record = self._syntax.record(line, following, len(self._grid.names))
        if record and self._grid.fits(record.cells) and not self._swallows(record):
            self.tell("csv", number)
            return record
        if not self.certain and self._is_row(line) and not self._syntax.closing.search(line):
            self.tell("none", number)
            return Record(line.split(self._syntax.delimiter), [line])
        if record and (self.certain or (len(record.lines) == 1 and not self._is_row(line))):
            return record  # Well quoted, but with the wrong number of cells.
        raise BadRowError(
            'the quotes do not enclose the cells of one row; if " is a stress mark, '
            'give --quotes none, or if it is escaped as \\", --quotes backslash'
        )

    def tell(self, style: str, number: int) -> None:
        """Note what a line shows about the style."""
        if self.style is None:
            self.style, self._told_at = style, number
        elif style != self.style and not self.certain:
            raise InputError(
                f'Lines {self._told_at} and {number} disagree on what " means. Give --quotes csv '
                "if it encloses cells, or --quotes none if it is a letter, such as a stress mark."
            )

    def review(self, block: Block) -> None:
        """Where `"` was taken for a letter, check that none has since closed a cell."""
        if self.style == "none" and not self.certain:
            earlier = max(0, self._told_at + 1 - block.number)
            later = block.text.split("\n", earlier)[-1]
            if match := self._syntax.closing.search(later):
                self.tell("csv", block.number + earlier + later.count("\n", 0, match.start()))

    def _is_row(self, line: str) -> bool:
        return self._grid.fits(line.split(self._syntax.delimiter))

    def _swallows(self, record: Record) -> bool:
        """Whether the quotes take in separators or lines that make rows in their own right."""
        if self.certain:
            return False
        if len(record.lines) == 1:
            # A trailing separator can make up for the cell that was lost.
            typed = record.lines[0].split(self._syntax.delimiter)
            return len(typed) > len(record.cells) and self._grid.fits(typed) and not typed[-1]
        lines = list(filter(str.strip, record.lines))
        return 2 * sum(map(self._is_row, lines)) > len(lines)
