"""Which character separates the cells of a table."""

import re
from itertools import islice

from exemplar_store.core.batch import folded
from exemplar_store.core.errors import InputError
from exemplar_store.formats.header import TITLE
from exemplar_store.formats.lines import Lines
from exemplar_store.formats.reading import Request

FILLED = re.compile(r"[^\s,;]").search
"""Tells a line with content from a blank row, which a spreadsheet saves as bare separators."""

_DELIMITERS = "\t,;|"
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+(?:"|\Z)')
_PADDED = re.compile(r"(?<!\s)\s*+([,;])\s*")
_R_HEADER = re.compile(r'"[^"]*"(?: "[^"]*")+ *')
_EXCEL_HINT = re.compile(r'sep=([^"])')
_LINES_AHEAD = 100


def given_delimiter(line: str, request: Request) -> str:
    """The delimiter that gives the first row as many cells as `--columns` has names."""
    gaps = len(request.options.columns) - 1
    default = _default(request)
    texts = (_QUOTED.sub("_", line), line)
    found = (d for d in default + _DELIMITERS + " " for text in texts if text.count(d) >= gaps)
    return next(found, default)


def told_delimiter(lines: Lines, request: Request) -> str:
    """Tell the delimiter from the header, asking the row below where the header leaves doubt."""
    line = lines.first(FILLED)
    if hint := _EXCEL_HINT.fullmatch(line):
        lines.skip(1)
        return hint[1]
    if folded(line).strip('"') in request.known:
        return _default(request)
    if _R_HEADER.fullmatch(line):
        return " "
    following = filter(str.strip, islice(lines.ahead(), 1, _LINES_AHEAD))
    while line.count('"') % 2 and line.startswith('"') and (more := next(following, "")):
        line += more  # The first name is wrapped over several lines.
    top = _outline(line)
    found = [delimiter for delimiter in _DELIMITERS if delimiter in top]
    if found[:1] == ["\t"] or len(found) == 1:
        return found[0]

    row = _outline(next(following, ""))
    if found:
        agreed = [d for d in found if top.count(d) == row.count(d)] or found
        best, *others = sorted(agreed, key=top.count, reverse=True)
        if others and top.count(others[0]) == top.count(best):
            raise InputError(
                f"The header on line {lines.number} could be separated by {best!r} or by "
                f"{others[0]!r}. Say which with --delimiter."
            )
        return best
    if re.search("[\t,;]", row) and not request.options.header:
        raise InputError(
            f"Line {lines.number} has one cell, but the next has several. {TITLE} "
            "If that one cell is the header, give --header; for another format, --input-format."
        )
    spaced = " " in top and (not row or row.count(" ") >= top.count(" "))
    return " " if spaced else _default(request)


def _outline(line: str) -> str:
    """A line without its quoted cells, and without the spaces or tabs that only pad."""
    line = _QUOTED.sub("_", line).strip(" ")
    return _PADDED.sub(r"\1", line.rstrip()) if re.search("[,;]", line) else line


def _default(request: Request) -> str:
    return "," if request.options.format in ("csv", None) else "\t"
