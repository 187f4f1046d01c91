"""What the writers share, and the two plainest of them: CSV and TSV."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Self

import numpy as np

from exemplar_store.core.batch import Batch, Cells, folded
from exemplar_store.core.errors import InputError
from exemplar_store.core.roles import Roles
from exemplar_store.formats.guard import csv_cell, quoted

# A format without frequencies repeats a row. Past this, the file would be of no use to anyone.
_MOST_REPEATS = 10**7
_SLICE_ROWS = 50_000
_RETURN_OR_MARK = re.compile("\r|\n\ufeff")


def cannot_hold(format: str, what: str) -> InputError:
    return InputError(f"The {format} format cannot hold {what}. Export as jsonl, which can.")


def refuse(format: str, name: str, texts: Iterable[str], pattern: re.Pattern[str]) -> None:
    """Raise for the first of a column's texts in which the pattern is found."""
    for text in texts:
        if match := pattern.search(text):
            if not text:
                raise cannot_hold(format, f"the missing values of column {name!r}")
            why = "is reserved there" if match[0] == text else f"contains {match[0]!r}"
            raise cannot_hold(format, f"{text[:60]!r} in column {name!r}, which {why}")


def write_rows(
    target: IO[bytes], columns: Sequence[Cells], join: Callable[[Sequence[str]], str]
) -> None:
    """Write a line for each row."""
    tables = [(np.array(cells.texts, object), cells.codes) for cells in columns]
    for start in range(0, len(columns[0]), _SLICE_ROWS):
        part = [texts[codes[start : start + _SLICE_ROWS]].tolist() for texts, codes in tables]
        target.write(("\n".join(map(join, zip(*part, strict=True))) + "\n").encode())


@dataclass(frozen=True)
class Task:
    """The columns that a learner sees, which are all that the other programs' formats hold."""

    features: list[str]
    outcome: str
    label: str | None
    frequency: str | None
    sets: dict[str, str]

    @classmethod
    def of(cls, names: Sequence[str], roles: Roles, format: str) -> Self:
        spelled = {folded(name): name for name in names}

        def find(name: str | None) -> str | None:
            return spelled.get(folded(name or ""))

        label, frequency = find(roles.label), find(roles.frequency)
        unused = {label, frequency, *map(find, roles.ignore)}
        used = [name for name in names if name not in unused]
        if len(used) < 2:
            raise cannot_hold(format, "rows without both a feature and an outcome")
        outcome = find(roles.outcome) or used[-1]
        sets = {name: gap for given, gap in roles.sets.items() if (name := find(given)) in used}
        features = [name for name in used if name != outcome]
        return cls(features, outcome, label, frequency, {k: v for k, v in sets.items() if k})

    @property
    def columns(self) -> list[str]:
        return [*self.features, self.outcome]

    def tokens(self, batches: Iterable[Batch], format: str) -> Iterator[Batch]:
        """Rows of single values, each repeated as often as its frequency says."""
        if self.sets:
            raise cannot_hold(format, f"the sets of values in column {next(iter(self.sets))!r}")
        for batch in batches:
            if self.frequency is None:
                yield batch
                continue
            cells = batch.column(self.frequency)
            for text in cells.texts:
                if not text.isdecimal() or int(text) > _MOST_REPEATS:
                    raise cannot_hold(format, f"a frequency of {text!r}, as it must repeat rows")
            ends = np.cumsum(np.array(list(map(int, cells.texts)), np.int64)[cells.codes])
            total = int(ends.max(initial=0))
            for start in range(0, total, _SLICE_ROWS):
                tokens = np.arange(start, min(start + _SLICE_ROWS, total))
                yield batch.take(np.searchsorted(ends, tokens, "right"))


def write_csv(names: list[str], batches: Iterator[Batch], target: IO[bytes], _: Roles) -> None:
    _write_delimited("csv", ",", names, batches, target)


def write_tsv(names: list[str], batches: Iterator[Batch], target: IO[bytes], _: Roles) -> None:
    _write_delimited("tsv", "\t", names, batches, target)


def _write_delimited(
    format: str, delimiter: str, names: list[str], batches: Iterator[Batch], target: IO[bytes]
) -> None:
    for index, batch in enumerate(batches):
        columns = [batch.column(name) for name in names]
        for name, cells in zip(names, columns, strict=True):
            refuse(format, name, [name, *cells.texts], _RETURN_OR_MARK)
        if index == 0:
            # A quoted header tells the reader that a line break within quotes is meant.
            wrapped = any("\n" in text for cells in columns for text in cells.texts)
            titles = [_title(name, quote=wrapped or len(names) == 1) for name in names]
            target.write((delimiter.join(titles) + "\n").encode())
        write_rows(target, [cells.map(csv_cell) for cells in columns], delimiter.join)


def _title(name: str, *, quote: bool) -> str:
    cell = csv_cell(name)
    return quoted(cell) if cell == name and (quote or "|" in name) else cell
