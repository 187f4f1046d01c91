"""Cells of exported CSV and TSV, which a spreadsheet must show as text.

`-en` is written as the constant `="-en"`, which a spreadsheet displays as -en. The usual guard, a
leading apostrophe, could not be taken off again: `'@n` is a stressed syllable.
"""

import re

_FORMULA = re.compile(r"[=+@]|-(?!(?:[0-9]++\.?[0-9]*(?:[eE][-+]?[0-9]+)?)?\Z)")
_GUARDED = re.compile(r'="((?:[^"]|"")+)"')
# All three, whichever separates this file: a spreadsheet splits at the one that its locale uses.
_NEEDS_QUOTES = re.compile('[",;\t\r\n\ufeff]')


def csv_cell(text: str) -> str:
    """Write one cell, guarded if it could run as a formula and quoted if it needs to be."""
    if _FORMULA.match(text):
        text = "=" + quoted(text)
    return quoted(text) if _NEEDS_QUOTES.search(text) else text


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def unguarded(text: str) -> str:
    """Take off a guard, but only one that `csv_cell` would have put on."""
    if (match := _GUARDED.fullmatch(text)) and _FORMULA.match(match[1]):
        return match[1].replace('""', '"').rstrip()
    return text
