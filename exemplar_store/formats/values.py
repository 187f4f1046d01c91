"""The text of a value that came with a type: from Python, JSON, a frame or a spreadsheet."""

import datetime
import sys
from collections.abc import Iterable, Sequence
from decimal import Decimal
from types import NoneType
from typing import Any

import numpy as np

from exemplar_store.core.batch import MISSING, Cells, clean
from exemplar_store.formats.columns import BadRowError, cleaned

SET_SEPARATOR = "|"
"""Joins the members of a list, unless its column already has a separator."""

LISTS = (list, tuple, set, frozenset, np.ndarray)


def cells_of(
    name: str, values: Sequence[Any], separator: str | None
) -> tuple[Cells, dict[int, str]]:
    """Encode a column. Also give the reason for each value that has no text, by position."""
    kinds = set(map(type, values))
    if kinds <= {str}:
        return cleaned(Cells.of(values)), {}
    # Equal values have the same text here. Not so in general: True == 1.
    if kinds <= {str, int, NoneType}:
        return cleaned(Cells.of(values).map(text_of)), {}
    texts, faults = [], {}
    for position, value in enumerate(values):
        try:
            texts.append(_joined(value, separator) if isinstance(value, LISTS) else text_of(value))
        except BadRowError as error:
            texts.append(repr(value))
            faults[position] = f"column {name!r} {error}"
    return cleaned(Cells.of(texts)), faults


def text_of(value: object) -> str:
    match value:
        case str():
            return str.__str__(value)  # An enum's value, not its name.
        case None:
            return MISSING
        case bool() | np.bool_():
            return "true" if value else "false"
        case int() | np.integer():
            return str(int(value))
        case float() | np.floating():
            # One missing value turns a frame's column of integers into floats.
            return MISSING if value != value else str(value).removesuffix(".0")
        case _ if _is_pandas_null(value):
            return MISSING
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case Decimal() | datetime.date() | datetime.time() | datetime.timedelta():
            return str(value)
    raise BadRowError(f"holds a nested or binary value ({type(value).__name__}), not text")


def _is_pandas_null(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)


def _joined(members: Iterable[object], separator: str | None) -> str:
    if separator is None:
        raise BadRowError("holds a list, but is not a set of values; make it one with --set")
    texts = [clean(text_of(member)) for member in members]
    if any(separator in text for text in texts):
        raise BadRowError(
            f"has a member that contains its separator {separator!r}; choose another with --set"
        )
    if isinstance(members, set | frozenset):
        texts.sort()
    return separator.join(filter(None, texts))
