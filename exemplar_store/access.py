"""One named memory in one database: its transactions, and what this process keeps warm of it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from exemplar_store.core.errors import NoMemoryError
from exemplar_store.core.layout import Layout
from exemplar_store.store import heads
from exemplar_store.store.caching import Cache
from exemplar_store.store.database import Database
from exemplar_store.store.heads import Head
from exemplar_store.store.views import View

if TYPE_CHECKING:
    from exemplar_store.store.writing import Writer


class Access:
    def __init__(self, database: Database, name: str) -> None:
        self.database = database
        self.name = name
        self.sql_items = 0
        """How many items SQL has answered, which tells when a snapshot would repay its loading."""
        self.warm: dict[str, Any] = {}
        """What `queries.warming` keeps, by spec as it was typed."""
        self._head: Head | None = None
        self._cache = Cache(None)

    @contextmanager
    def reading(self, as_of: int | None = None) -> Iterator[View]:
        known = self._head
        with self.database.reading() as connection:
            head = heads.find_head(connection, self.name, as_of, known)
            if head is None:
                raise heads.no_memory(connection, self.name)
            self._know(head)
            yield View(connection, head)

    @contextmanager
    def writing(self, layout: Layout | None = None) -> Iterator["Writer"]:
        """Write to the memory, creating it with this layout if it does not exist."""
        from exemplar_store.store.writing import Writer

        if layout is None and self._head is None:
            # Only a write that can create the memory may create the database.
            with self.reading():
                pass
        known = self._head
        with self.database.writing(self.name) as connection:
            if head := heads.find_head(connection, self.name, known=known):
                writer = Writer(connection, head)
            elif layout:
                writer = Writer.create(connection, self.name, layout)
            else:
                raise heads.no_memory(connection, self.name)
            yield writer
            if not writer.finished:
                connection.rollback()
                return
        self._know(writer.head)
        if writer.outgrew_statistics:
            self.database.refresh_statistics()

    @property
    def last_layout(self) -> Layout | None:
        """The layout when this process last looked, if it has."""
        return self._head.layout if self._head else None

    def layout(self) -> Layout | None:
        """The present layout, or None if there is no such memory yet."""
        with suppress(NoMemoryError), self.reading() as view:
            return view.head.layout
        return None

    def cache(self, view: View) -> Cache:
        cache = self._cache
        if cache.lineage != view.head.lineage:
            cache = self._cache = Cache(view.head.lineage)
        return cache

    def _know(self, head: Head) -> None:
        """A slow thread's older revision must not hide a newer one that the cache has seen."""
        known = self._head
        if known and known.epoch == head.epoch:
            head = max(head, known, key=lambda each: (each.rewinds, each.latest))
        self._head = head
