"""Arguments from Python, where a wrong type would fail far from its cause, or not at all."""

import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from exemplar_store.core.errors import InputError


def wrong(name: str, wanted: str, value: object) -> InputError:
    shown = repr(value)
    if len(shown) > 60 or not shown.isprintable():
        shown = f"a {type(value).__name__}"
    return InputError(f"`{name}` must be {wanted}, not {shown}.")


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong(name, "a string", value)
    return value


def texts(name: str, value: object) -> tuple[str, ...]:
    """One string stands for a list of one."""
    members: tuple[object, ...] = (value,)
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        members = tuple(value)
    if not all(isinstance(member, str) for member in members):
        raise wrong(name, "a string or a list of strings", value)
    return tuple(map(str, members))


def pairs(name: str, value: object) -> dict[str, str]:
    if not isinstance(value, Mapping) or not all(
        isinstance(part, str) for pair in value.items() for part in pair
    ):
        raise wrong(name, "a dict from column names to strings", value)
    return dict(value)


def values(name: str, value: object) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise wrong(name, "a dict of column names and values", value)
    return value


def whole(name: str, value: object) -> int:
    """SQLite would take one of NumPy's integers for bytes."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise wrong(name, "a whole number", value)
    return int(value)


def whole_or_none(name: str, value: object) -> int | None:
    return None if value is None else whole(name, value)


def flag(name: str, value: object) -> bool:
    """The string "no" is true, which must not be what purges a memory."""
    if value not in (True, False, None):
        raise wrong(name, "True or False", value)
    return bool(value)


def path(name: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise wrong(name, "a path", value)
    return str(os.fspath(value))
