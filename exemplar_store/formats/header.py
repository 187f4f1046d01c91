"""The header of a table in a text file or spreadsheet, and whether it really is one."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np

from exemplar_store.core.batch import Batch, clean, folded
from exemplar_store.core.errors import InputError
from exemplar_store.core.roles import Roles
from exemplar_store.formats.columns import column_names, rows_where
from exemplar_store.formats.reading import Request

ROW_NAME = "row_name"
NO_HEADER = (
    "If the file has no header, name its columns with --columns, or its format with --input-format."
)
TITLE = "If the header comes after a title, give --skip-lines."

_SAMPLE_ROWS = 500
_FEW_ROWS = 50
_FRACTION = re.compile(r"-?[0-9]*[.,][0-9]+")
_USUAL_NAME = re.compile(
    "class|outcomes?|label|target|response|category|word|lemma|form|item|id|name|gender"
    "|freq(uency)?|cues|(f|v|x|col|column|feat|feature)_?[0-9]+"
)


def places(
    header: Sequence[str], first_row: Sequence[str], number: int, request: Request
) -> list[str | None]:
    """Name each place in a row, as `Grid` wants it, from the header on line `number`."""
    names: list[str | None] = [clean(name) for name in header]
    first_row = [clean(cell) for cell in first_row]
    if not any(first_row[len(names) :]):
        names += [""] * (len(first_row) - len(names))
    remedy = f"Correct the header on line {number}. {TITLE} {NO_HEADER}"
    named = column_names(filter(None, names), remedy)
    if not named:
        raise InputError(f"Line {number} names no columns. {TITLE} {NO_HEADER}")
    if names[0] == "" and first_row and first_row[0]:
        # R and pandas leave the column of row names unnamed. Mere row numbers are not data.
        wanted = not request.known or ROW_NAME in request.known
        names[0] = ROW_NAME if wanted and not first_row[0].isdecimal() else None
        column_names(filter(None, names), remedy)
    for place, (name, cell) in enumerate(zip_longest(names, first_row), 1):
        if name == "" and cell:
            raise InputError(f"Column {place} has values but no name. {remedy}")
    if (
        request.known
        and not request.options.header
        and request.known.isdisjoint(map(folded, named))
    ):
        raise InputError(
            f"Line {number} names none of the memory's columns, such as {min(request.known)!r}: "
            f"it begins with {named[0][:40]!r}. {TITLE} {NO_HEADER}"
        )
    return names


def given_places(first_row: Sequence[str], request: Request) -> list[str | None]:
    """Name the places by `--columns`, allowing for a trailing separator."""
    names: list[str | None] = [*column_names(request.options.columns, "Correct --columns.")]
    if list(map(folded, first_row)) == list(map(folded, request.options.columns)):
        raise InputError("The file has a header with these very names. Leave out --columns.")
    if not any(map(str.strip, first_row[len(names) :])):
        names += [""] * (len(first_row) - len(names))
    return names


def roles_of(names: Sequence[str | None], header: Sequence[str]) -> Roles:
    """Row names are kept, but they are no feature."""
    return Roles(ignore=(ROW_NAME,)) if names[0] == ROW_NAME and header[:1] == [""] else Roles()


def doubted(batches: Iterator[Batch], request: Request) -> Iterator[Batch]:
    """Pass batches on, watching for a header that is really a row, or a row that is a header."""
    if request.options.header or request.options.columns:
        yield from batches
        return
    # Always the same rows are judged, however a stream was cut, and no batch is held back.
    sample: list[Batch] = []
    wanted = 0 if request.known else _SAMPLE_ROWS
    for batch in batches:
        if wanted:
            sample.append(batch.take(slice(wanted)))
            wanted -= len(sample[-1])
            if not wanted:
                _check_header(Batch.stack(sample))
        yield batch.reject(_repeated_headers(batch))
    if wanted:
        _check_header(Batch.stack(sample))


def _check_header(sample: Batch) -> None:
    """Refuse a header if most of the columns that can testify hold values just like their name."""
    names = list(sample.columns)
    if any(_USUAL_NAME.fullmatch(folded(name)) for name in names):
        return
    alike, unlike = [], []
    for name in names[_series_length(names) :]:
        texts = sample.columns[name].texts
        categorical = 2 * len(texts) <= len(sample)
        # A long list of words may well hold the word that heads it.
        recurs = name in texts and (categorical or len(sample) < _FEW_ROWS)
        if recurs or (_FRACTION.fullmatch(name) and any(map(_FRACTION.fullmatch, texts))):
            alike.append(name)
        elif categorical and any(texts):
            unlike.append(name)
    if len(alike) > len(unlike):
        raise InputError(
            f"The first row looks like data, not a header: {alike[-1]!r} is like the values "
            f"below it. {NO_HEADER} If that row is the header, give --header."
        )


def _series_length(names: Sequence[str]) -> int:
    """How many of the first names count upwards, as a, b, c or 1, 2, 3 do."""
    ranks = [int(name) if re.fullmatch("[0-9]{1,9}", name) else ord(name[0]) for name in names]
    length = 1
    while length < len(names) and ranks[length] == ranks[0] + length:
        length += 1
    short = all(len(name) == 1 or name.isdecimal() for name in names[:length])
    return length if short and (length > 1 or len(names) == 1) else 0


def _repeated_headers(batch: Batch) -> Iterator[tuple[int, str]]:
    """Find the headers of files that were joined. Short names may well be a row's values."""
    columns = batch.columns.items()
    if (
        len(columns) > 1
        and any(len(name) > 3 for name, _ in columns)
        and all(name in cells.texts for name, cells in columns)
    ):
        same = [cells.codes == cells.texts.index(name) for name, cells in columns]
        reason = "the row repeats the header; if it is data, give --header"
        yield from rows_where(np.logical_and.reduce(same), reason)
