"""`competitors=`: which outcomes may be predicted."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np

from exemplar_store.core.arrays import Bools
from exemplar_store.core.errors import ModelError, unknown
from exemplar_store.core.limits import VALUE_CHARACTERS
from exemplar_store.models.options import unquoted

_PART = re.compile(r"(\s*!|)(\s*`(?:[^`]|``)+`\s*|[^|`]+)")


def competing(text: str, outcomes: Sequence[str]) -> Bools:
    """Read `a|b*|!c`: names or shell patterns, of which those with `!` take outcomes away."""
    parts = _parts(text)
    chosen = np.full(len(outcomes), parts[0][0] == "!")
    for negated, pattern in parts:
        chosen[_named(pattern, outcomes)] = not negated
    if not chosen.any():
        raise ModelError(f"competitors={text} leaves no outcome. `exemplar info` lists them.")
    return chosen


def check_names(text: str, outcomes: Sequence[str]) -> None:
    """Refuse a part that fits none of a whole memory's outcomes. A fold may well lack some."""
    competing(text, outcomes)
    for _, pattern in _parts(text):
        if not _named(pattern, outcomes).any():
            raise ModelError(
                f"competitors={text}: {unknown('outcome', unquoted(pattern), outcomes)}"
            )


def _parts(text: str) -> list[tuple[str, str]]:
    parts = _PART.findall(text)
    if not parts or "|".join(map("".join, parts)) != text:
        raise ModelError(f"Cannot read competitors={text}. Write it as a|b, or !c for all but c.")
    return [(negated.strip(), pattern.strip()) for negated, pattern in parts]


def _named(pattern: str, outcomes: Sequence[str]) -> Bools:
    # A quoted name, or one that is an outcome as it stands, is no pattern.
    if (name := unquoted(pattern)) != pattern or name in outcomes:
        return np.array([outcome == name for outcome in outcomes])
    # Reading a pattern can take the square of its length.
    if len(pattern) > VALUE_CHARACTERS:
        raise ModelError(f"A pattern in competitors= has at most {VALUE_CHARACTERS} characters.")
    return np.array([fnmatchcase(outcome, pattern) for outcome in outcomes])
