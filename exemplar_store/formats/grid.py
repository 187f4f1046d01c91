"""Rows of cells in fixed places, gathered into batches."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from exemplar_store.core import limits
from exemplar_store.core.arrays import Ints
from exemplar_store.core.batch import MISSING, Batch, Cells, Rejected
from exemplar_store.formats.columns import BadRowError, cleaned, rows_where, storable
from exemplar_store.formats.lines import Block, Lines

# Below this many characters, importing Arrow costs more than it saves.
ARROW_FROM = 50_000
_TITLE_LINES = 10


class Grid:
    """Collects the rows of one table.

    `names` has an entry for each place in a row: a column's name, "" for a place that must
    stay empty (as after a trailing separator), or None for one to pass over (R's row numbers).
    """

    def __init__(self, names: Sequence[str | None]) -> None:
        self.names = names
        self._width = len(names)
        self._least = max(place for place, name in enumerate(names, 1) if name)
        # One flat list: a list for each row would keep the garbage collector busy.
        self._cells: list[str] = []
        self._lines: list[int] = []
        self._rejected: list[Rejected] = []

    def __len__(self) -> int:
        return len(self._lines) + len(self._rejected)

    def fits(self, cells: Sequence[str]) -> bool:
        return self._least <= len(cells) <= self._width

    def add(self, number: int, cells: list[str], text: str) -> None:
        if len(cells) != self._width:
            if not self.fits(cells):
                if any(map(str.strip, cells)):
                    self.reject(number, self._misfit(number, len(cells)), text)
                return
            cells = cells + [MISSING] * (self._width - len(cells))
        self._cells += cells
        self._lines.append(number)

    def reject(self, number: int, reason: str, text: str) -> None:
        self._rejected.append(Rejected(number, reason, text))

    def take(self) -> Batch:
        """Hand over the rows added so far."""
        columns = [Cells.of(self._cells[place :: self._width]) for place in range(self._width)]
        batch = self._batch(columns, np.array(self._lines, np.int64), tuple(self._rejected))
        self._cells, self._lines, self._rejected = [], [], []
        return batch

    def split(self, block: Block, delimiter: str, *, quoted: bool = False) -> Batch | None:
        """Read a large block at once, if each of its lines is a whole row. Otherwise None."""
        if len(block.text) < ARROW_FROM or not delimiter.isascii():
            return None
        from exemplar_store.formats.bulk import split_columns

        columns = split_columns(block.text, delimiter, self._width, quoted=quoted)
        if columns is None:
            return None
        return self._batch(columns, np.arange(len(columns[0])) + block.number, ())

    def read(
        self, lines: Lines, cut: Callable[[str], list[str]], delimiter: str | None = None
    ) -> Iterator[Batch]:
        """Read one row a line. `cut` gives no cells for a line to pass over.

        Give `delimiter` if `cut` only splits at it wherever that yields a whole row.
        """
        return self.worthwhile(self._read(lines, cut, delimiter))

    def worthwhile(self, batches: Iterator[Batch]) -> Iterator[Batch]:
        """Pass over empty batches, but give one if there is no other way to show the columns."""
        shown = False
        for batch in batches:
            if len(batch) or batch.rejected:
                shown = True
                yield batch
        if not shown:
            yield self.take()

    def _read(
        self, lines: Lines, cut: Callable[[str], list[str]], delimiter: str | None
    ) -> Iterator[Batch]:
        for block in lines.blocks():
            if delimiter and (batch := self.split(block, delimiter)) is not None:
                yield batch
                continue
            for number, line in enumerate(block.lines(), block.number):
                try:
                    self.add(number, cut(line), line)
                except BadRowError as error:
                    self.reject(number, str(error), line)
                if len(self._cells) >= limits.BATCH_CELLS:
                    yield self.take()
            yield self.take()

    def _misfit(self, number: int, found: int) -> str:
        reason = f"expected {self._least} cell{'s' * (self._least > 1)}, found {found}"
        if number <= _TITLE_LINES:
            reason += " (if the lines above are a title, give --skip-lines)"
        return reason

    def _batch(self, columns: list[Cells], lines: Ints, rejected: tuple[Rejected, ...]) -> Batch:
        places = list(zip(self.names, map(cleaned, columns), strict=True))
        batch = Batch({name: cells for name, cells in places if name}, lines, rejected)
        stray = np.zeros(len(lines), np.bool_)
        for name, cells in places:
            if name == "":
                stray |= cells.where(bool)
        reason = "a cell lies in a column that has no name"
        return storable(_without_blank_rows(batch.reject(rows_where(stray, reason))))


def with_column(batch: Batch, name: str, change: Callable[[str], str]) -> Batch:
    return replace(batch, columns=batch.columns | {name: batch.columns[name].map(change)})


def _without_blank_rows(batch: Batch) -> Batch:
    columns = batch.columns.values()
    if not all(MISSING in cells.texts for cells in columns):
        return batch
    filled = np.logical_or.reduce([cells.where(bool) for cells in columns])
    return replace(batch.take(filled), rejected=batch.rejected)
