"""How a model declares itself: its options, and how much of a memory it has to read."""

import re
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from math import inf, isfinite
from typing import TYPE_CHECKING, NamedTuple

from exemplar_store.core.errors import ModelError, unknown
from exemplar_store.core.layout import Column, Layout, Role

if TYPE_CHECKING:
    from exemplar_store.models.spec import Spec


class Option(NamedTuple):
    default: str | None
    """None for an option that a spec leaves out unless it is given."""
    settle: Callable[[str, str, Layout], str]
    """From key and value to the value's one spelling."""
    per_feature: bool = False
    """Whether it can be given for one feature, as `key.COL=value`."""


class Need(IntEnum):
    """The least evidence that will do. SQL gives the first two."""

    COUNTS = 1
    MASKS = 2
    PATTERNS = 3
    EXEMPLARS = 4


class Definition(NamedTuple):
    classifier: str
    """Where the class is, under `models`. It is imported only when it is used."""
    options: Mapping[str, Option]
    scores: str
    """What its scores are: votes, pointers, activation, frequency, logit or output."""
    need: Callable[["Spec"], Need]
    holds_out: Callable[["Spec"], bool] = lambda spec: True
    """Whether it can leave an entry out. If not, leave-one-out fits it afresh for each."""
    interactions: bool = False
    complete: Callable[[Mapping[str, str], Sequence[Column]], Mapping[str, str]] | None = None
    """From the options and features of a spec to all the options that those imply."""
    slow: Callable[["Spec"], bool] = lambda spec: False
    """Whether one item can take long, as it does where a model is first trained on the memory."""


def choice(*names: str) -> Option:
    """One of some words, by default the first."""

    def settle(key: str, value: str, layout: Layout) -> str:
        if value not in names:
            raise ModelError(unknown(key, value, names))
        return value

    return Option(names[0], settle)


def optional_choice(*names: str) -> Option:
    """One of some words, which a spec leaves out unless it is given."""
    return choice(*names)._replace(default=None)


def whole(default: int | None, least: int = 0, most: int = 10**18) -> Option:
    def settle(key: str, value: str, layout: Layout) -> str:
        if not (re.fullmatch("[0-9]{1,19}", value) and least <= int(value) <= most):
            raise ModelError(f"{key}={value} is not a whole number from {least} to {most:,}.")
        return str(int(value))

    return Option(None if default is None else str(default), settle)


def real(default: float | None, least: float = -inf, most: float = inf) -> Option:
    def spelled(number: float) -> str:
        return repr(number + 0.0).removesuffix(".0")

    def settle(key: str, value: str, layout: Layout) -> str:
        number = (
            float(value) if re.fullmatch(r"[-+]?(\d++\.?\d*|\.\d+)([eE][-+]?\d+)?", value) else inf
        )
        if not (isfinite(number) and least <= number <= most):
            bounds = f" from {least:g}" * (least > -inf) + f" up to {most:g}" * (most < inf)
            raise ModelError(f"{key}={value} is not a number{bounds}.")
        return spelled(number)

    return Option(None if default is None else spelled(default), settle)


def _settle_weights(key: str, value: str, layout: Layout) -> str:
    column = layout[unquoted(value)]
    if column.role != Role.IGNORED:
        raise ModelError(
            f"{key} names a column of numbers that is stored with --ignore, but {column.name!r} "
            f"has the role '{column.role}'. Change that with `exemplar alter`."
        )
    return quoted(column.name)


EXEMPLAR_WEIGHTS = Option(None, _settle_weights)
"""Under the key `exemplar_weights`, it gives the model `Exemplars.weights`."""


def quoted(name: str) -> str:
    """A name as a spec spells it."""
    return name if re.fullmatch(r"\w[\w.]*", name) else "`" + name.replace("`", "``") + "`"


def unquoted(text: str) -> str:
    if len(text) > 2 and text[0] == text[-1] == "`":
        return text[1:-1].replace("``", "`")
    return text
