"""Using a second core while the database keeps the first one busy."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def ahead(things: Iterator[T], worthwhile: bool = True) -> Iterator[Iterator[T]]:
    """Make the next thing on another thread while this one is in use, beginning at once."""
    if not worthwhile:
        yield things
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, things, None)

        def ready() -> Iterator[T]:
            nonlocal coming
            while (thing := coming.result()) is not None:
                coming = pool.submit(next, things, None)
                yield thing

        yield ready()
