"""Numbers as people type them, brought to one spelling."""

import re
from collections.abc import Iterable
from decimal import Decimal
from math import isfinite

from exemplar_store.core import limits

DECIMALS = {"point": ".", "comma": ","}

_NUMBER = re.compile(r"[+-]?([0-9]++\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,4})?")
# Either three decimals or a thousands separator.
_TWO_WAYS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([., '’\u00a0\u202f])[0-9]{3}(\1[0-9]{3})*(?![0-9])")


def writes_decimal_commas(texts: Iterable[str]) -> bool:
    """Whether some comma can only be a decimal one."""
    return any(
        "," in text and _NUMBER.fullmatch(text.replace(",", ".")) and not _TWO_WAYS.fullmatch(text)
        for text in texts
    )


def number(text: str, decimal: str | None, commas: bool) -> str:
    """Spell a number so that equal numbers are equal texts."""
    if not text:
        return text
    value = float(_plain(text, decimal, commas))
    if not isfinite(value):
        raise ValueError("is too large a number")
    return repr(value + 0.0).removesuffix(".0")


def frequency(text: str, decimal: str | None) -> str:
    if not text:
        raise ValueError("is missing; give a whole number")
    # R writes 1e+05, and a data frame 3.0.
    value = Decimal(_plain(text, decimal, "," in text and not _TWO_WAYS.fullmatch(text)))
    if decimal is None and _TWO_WAYS.fullmatch(text):
        raise ValueError("may have decimals or thousands; say which with --decimal point or comma")
    if value > limits.FREQUENCY:
        raise ValueError(f"is past the limit of {limits.FREQUENCY:,}")
    if value < 0 or value != int(value):
        raise ValueError("is not a whole number of 0 or more")
    return str(int(value))


def _plain(text: str, decimal: str | None, commas: bool) -> str:
    mark = DECIMALS[decimal] if decimal else "," if commas else "."
    text = text.replace("−", "-")
    if decimal and (grouped := _GROUPED.match(text)) and grouped[1] != mark:
        text = grouped[0].replace(grouped[1], "") + text[grouped.end() :]
    if not decimal and ("." if mark == "," else ",") in text and not re.search("[^0-9.,+-]", text):
        raise ValueError("can be read in two ways; say which with --decimal point or comma")
    if not decimal and (grouped := _GROUPED.match(text)) and grouped[1] not in ".,":
        raise ValueError("seems to group thousands; to read it so, give --decimal point or comma")
    if (mark == "," and "." in text) or not _NUMBER.fullmatch(plain := text.replace(mark, ".")):
        raise ValueError("is not a number; if it stands for none, name it with --missing")
    return plain
