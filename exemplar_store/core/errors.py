"""Failures that a user can put right. Each message names the cause and the remedy."""

from collections.abc import Iterable


class ExemplarError(Exception):
    """The base of every error that this package raises on purpose."""


class InputError(ExemplarError):
    """A file, row, column or option cannot be used as given."""


class LimitError(InputError):
    """The input is past a stated limit."""


class ModelError(ExemplarError):
    """A model spec is wrong, or the model cannot read this memory."""


class NoMemoryError(ExemplarError, LookupError):
    """The database holds no memory of that name."""


class ConflictError(ExemplarError):
    """A write disagrees with what the memory already holds."""


class StorageError(ExemplarError):
    """The database cannot be opened, read or written."""


class MissingExtraError(ExemplarError):
    """An optional dependency is not installed."""

    def __init__(self, purpose: str, extra: str) -> None:
        super().__init__(
            f"{purpose} needs the '{extra}' extra. In the project's folder, run: "
            f"pip install '.[{extra}]'"
        )


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Word the message for a name that is not among the known ones, with the likeliest fix."""
    from difflib import get_close_matches

    names = list(known)
    if close := get_close_matches(name, names, n=1):
        return f"Unknown {kind} {name!r}. Did you mean {close[0]!r}?"
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    return f"Unknown {kind} {name!r}. " + (f"Choose from: {listed}." if names else "There is none.")
