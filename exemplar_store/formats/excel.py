"""Excel workbooks."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from itertools import chain, islice
from types import ModuleType
from typing import IO, Any, NamedTuple

from exemplar_store.core.batch import Batch
from exemplar_store.core.errors import ExemplarError, InputError, MissingExtraError, unknown
from exemplar_store.core.roles import Roles
from exemplar_store.formats import header
from exemplar_store.formats.export import cannot_hold, refuse
from exemplar_store.formats.grid import Grid
from exemplar_store.formats.reading import Reading, Request
from exemplar_store.formats.values import text_of

_SHEET_ROWS = 1_048_576
_CELL_CHARACTERS = 32_767
_BATCH_CELLS = 100_000
# What XML cannot hold, and what Excel would take for an escape.
_RESERVED = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_x[0-9A-Fa-f]{4}_")


class _Row(NamedTuple):
    number: int
    cells: list[str]
    fault: str | None


def read_xlsx(file: IO[bytes], request: Request) -> Reading:
    options = request.options
    with _workbook_errors():
        sheet = _sheet(file, options.sheet, results=False)
        size = sheet.max_row
    rows = (row for row in _rows(file, sheet) if row.number > options.skip_lines and row.cells)
    top = list(islice(rows, 2))
    if not top:
        raise InputError("The sheet is empty: it has no rows to read.")
    if options.columns:
        places, roles = header.given_places(top[0].cells, request), Roles()
    else:
        number, names, fault = top.pop(0)
        if fault:
            raise InputError(f"The header cannot be read: {fault}.")
        first_row = top[0].cells if top else []
        names += [""] * (len(first_row) - len(names))
        places = header.places(names, first_row, number, request)
        roles = header.roles_of(places, names)
    grid = Grid(places)
    done = 0

    def batches() -> Iterator[Batch]:
        nonlocal done
        for done, cells, fault in chain(top, rows):
            if fault:
                grid.reject(done, fault, "\t".join(cells))
            else:
                grid.add(done, cells + [""] * (len(places) - len(cells)), "\t".join(cells))
            if len(grid) * len(places) >= _BATCH_CELLS:
                yield grid.take()
        yield grid.take()

    return Reading(
        header.doubted(grid.worthwhile(batches()), request),
        roles,
        fraction=lambda: min(done / size, 1.0) if size else None,
    )


def write_xlsx(names: list[str], batches: Iterator[Batch], target: IO[bytes], _: Roles) -> None:
    openpyxl = _openpyxl()
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet("exemplars")

    def cell(text: str) -> Any:
        if not text.startswith(("=", "#")):
            return text or None
        # openpyxl would store these as a formula or an error code.
        typed = openpyxl.cell.WriteOnlyCell(sheet, text)
        typed.data_type = "s"
        return typed

    size = 1
    try:
        for name in names:
            refuse("xlsx", name, [name], _RESERVED)
        sheet.append(list(map(cell, names)))
        for batch in batches:
            if (size := size + len(batch)) > _SHEET_ROWS:
                raise cannot_hold("xlsx", f"more than {_SHEET_ROWS:,} rows")
            columns = [batch.column(name) for name in names]
            for name, cells in zip(names, columns, strict=True):
                refuse("xlsx", name, cells.texts, _RESERVED)
                if any(len(text) > _CELL_CHARACTERS for text in cells.texts):
                    raise cannot_hold("xlsx", f"the longest cells of column {name!r}")
            for row in zip(*(cells.tolist() for cells in columns), strict=True):
                sheet.append(list(map(cell, row)))
    finally:
        # Only saving closes and removes the sheet's temporary file.
        workbook.save(target)


def _openpyxl() -> ModuleType:
    try:
        import openpyxl
    except ImportError:
        raise MissingExtraError("Reading or writing an Excel file", "excel") from None
    return openpyxl


@contextmanager
def _workbook_errors() -> Iterator[None]:
    """openpyxl lets through whatever its zip and XML parsers raise, and warns about styles."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except ExemplarError:
        raise
    except Exception as error:
        raise InputError(
            f"This is not a whole Excel workbook. Save it as .xlsx, or check --input-format. "
            f"({error})"
        ) from error


def _sheet(file: IO[bytes], name: str | None, *, results: bool) -> Any:
    """Open a sheet, showing formulas or their results.

    With no name it is the first in use, provided that the others hold only notes in one column.
    """
    workbook = _openpyxl().load_workbook(file, read_only=True, data_only=results)
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    if name is not None:
        if name not in sheets:
            raise InputError(unknown("--sheet", name, sheets))
        return sheets[name]
    used = [s for s in sheets.values() if s.sheet_state == "visible" and _has_row_of(s, 1)]
    if any(_has_row_of(sheet, 2) for sheet in used[1:]) or (
        used[1:] and not _has_row_of(used[0], 2)
    ):
        titles = ", ".join(repr(sheet.title) for sheet in used)
        raise InputError(f"The workbook has the sheets {titles}. Choose one with --sheet.")
    return (used or workbook.worksheets)[0]


def _has_row_of(sheet: Any, cells: int) -> bool:
    return any(sum(cell.value is not None for cell in row) >= cells for row in _all(sheet))


def _all(sheet: Any) -> Iterator[Any]:
    # A sheet's stated size can be wrong, and openpyxl would stop there without a word.
    sheet = copy(sheet)
    sheet.reset_dimensions()
    yield from sheet.iter_rows()


def _rows(file: IO[bytes], sheet: Any) -> Iterator[_Row]:
    """Read the cells as text. The results of formulas need a second pass, begun if there is one."""
    results: Iterator[tuple[int, Any]] | None = None

    def row_of(number: int, cells: Any) -> _Row:
        nonlocal results
        fault = None
        if formulas := [place for place, cell in enumerate(cells) if cell.data_type == "f"]:
            results = results or enumerate(_all(_sheet(file, sheet.title, results=True)), 1)
            cells = next(row for at, row in results if at == number)
            for cell in (cells[place] for place in formulas):
                if cell.value is None and cell.data_type == "n":
                    fault = f"the formula in {cell.coordinate} has no result; save it from Excel"
        for cell in cells:
            if cell.data_type == "e":
                fault = f"{cell.coordinate} holds the error {cell.value}; retype it as text"
        texts = list(map(_text, cells))
        while texts and not texts[-1].strip():
            texts.pop()
        return _Row(number, texts or [""] * bool(fault), fault)

    numbered = enumerate(_all(sheet), 1)
    while True:
        with _workbook_errors():
            rows = [row_of(number, cells) for number, cells in islice(numbered, 100)]
        if not rows:
            return
        yield from rows


def _text(cell: Any) -> str:
    """A cell as the spreadsheet shows it, but with a number unrounded and a date as 2024-03-01."""
    match cell.value:
        case bool(value):
            return str(value).upper()
        case int(value) if value >= 0 and not cell.number_format.strip("0"):
            return str(value).zfill(len(cell.number_format))
        case float(value):
            return text_of(float(f"{value:.15g}"))
        case str(value):
            return value.replace("_x000D_", "")  # The first half of a Windows line break.
    return text_of(cell.value)
