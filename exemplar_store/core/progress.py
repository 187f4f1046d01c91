"""How long work tells of itself. The library reports; whoever calls it decides what to show."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar

notices = logging.getLogger("exemplar_store")

Advance = Callable[[float | None], None]
"""Takes the share of the work that is done, or None if that is unknown."""

Reporter = Callable[[str], AbstractContextManager[Advance]]


def _silent(description: str) -> AbstractContextManager[Advance]:
    return nullcontext(lambda share: None)


reporter: ContextVar[Reporter] = ContextVar("reporter", default=_silent)


def task(description: str) -> AbstractContextManager[Advance]:
    return reporter.get()(description)
