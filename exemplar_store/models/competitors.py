"""`competitors=`: which outcomes may be predicted."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np

from exemplar_store.core.arrays import Bools
from exemplar_store.core.errors import ModelError
from exemplar_store.models.options import unquoted

_PART = re.compile(r"(!?)(`(?:[^`]|``)+`|[^|`]+)")


def competing(text: str, outcomes: Sequence[str]) -> Bools:
    """Read `a|b*|!c`: names or shell patterns, of which those with `!` take outcomes away."""
    parts = _PART.findall(text)
    if "|".join(map("".join, parts)) != text:
        raise ModelError(f"Cannot read competitors={text}. Write it as a|b, or !c for all but c.")
    chosen = np.full(len(outcomes), not parts or parts[0][0] == "!")
    for negated, pattern in parts:
        # A quoted name, or one that is an outcome as it stands, is no pattern.
        if (name := unquoted(pattern)) != pattern or name in outcomes:
            named = np.array([outcome == name for outcome in outcomes])
        else:
            named = np.array([fnmatchcase(outcome, pattern) for outcome in outcomes])
        chosen[named] = not negated
    if not chosen.any():
        raise ModelError(f"competitors={text} leaves no outcome. `exemplar info` lists them.")
    return chosen
