"""The rules that names and cells obey, whatever they were read from."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from exemplar_store.core import limits
from exemplar_store.core.batch import Batch, Cells, Rejected, clean, folded
from exemplar_store.core.errors import InputError, LimitError

# PostgreSQL refuses NUL, and half a surrogate pair has no UTF-8.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class BadRowError(Exception):
    """One row cannot be read. The message is the reason, and the row becomes a `Rejected`."""


def check_width(count: int) -> None:
    if count > limits.COLUMNS:
        raise LimitError(
            f"There are {count:,} columns, and the limit is {limits.COLUMNS:,}. "
            "Keep fewer, or put sparse features in one --set column."
        )


def column_names(names: Iterable[str], remedy: str = "Rename it.") -> list[str]:
    """Clean the names, which must be present and must differ in more than letter case."""
    cleaned = [clean(name) for name in names]
    check_width(len(cleaned))
    seen = set()
    for place, name in enumerate(cleaned, 1):
        if not name:
            raise InputError(f"Column {place} has no name. {remedy}")
        if UNSTORABLE.search(name):
            raise InputError(
                f"The name of column {place} is not text. Check --encoding (utf-16?) "
                "and --input-format."
            )
        if folded(name) in seen:
            raise InputError(f"The column name {name!r} is used twice. {remedy}")
        seen.add(folded(name))
    return cleaned


def cleaned(cells: Cells) -> Cells:
    texts = list(map(clean, cells.texts))
    return cells if texts == cells.texts else Cells.coded(texts, cells.codes)


def storable(batch: Batch) -> Batch:
    """Reject the rows that hold a character which no database can store."""
    batch = batch.reject(_unstorable_rows(batch))
    if not batch.rejected:
        return batch
    return replace(batch, rejected=tuple(map(_printable, batch.rejected)))


def rows_where(wanted: Sequence[bool] | np.ndarray, reason: str) -> Iterator[tuple[int, str]]:
    """Pair the marked rows with a reason, for `Batch.reject`."""
    return ((row, reason) for row in np.flatnonzero(wanted).tolist())


def _unstorable_rows(batch: Batch) -> Iterator[tuple[int, str]]:
    for name, cells in batch.columns.items():
        if UNSTORABLE.search("".join(cells.texts)):
            yield from rows_where(
                cells.where(lambda text: bool(UNSTORABLE.search(text))),
                f"column {name!r} holds a NUL or half a surrogate pair, which is not text",
            )


def _printable(row: Rejected) -> Rejected:
    return row._replace(text=UNSTORABLE.sub(lambda match: ascii(match[0])[1:-1], row.text))
