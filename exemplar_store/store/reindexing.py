"""Building SQLite's indexes of exemplars once after a large write, rather than row by row.

Once an index outgrows the page cache, each insert costs a read and a write; a rebuild is one sort.
Readers keep the old indexes until the commit. On PostgreSQL they would be locked out.
"""

from collections.abc import Sequence

import sqlalchemy as sa

from exemplar_store.store.bulk import is_sqlite
from exemplar_store.store.tables import exemplars

_INDEXES = "('es_exemplars_pattern', 'es_exemplars_label')"
_LEAST_ROWS = 50_000
# Inserting a row into the indexes costs about as much as sorting this many.
_ROWS_SORTED_PER_INSERT = 10


class Reindexing:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self._rows = 0
        self._stored: int | None = None
        self._definitions: list[str] = []
        self._statistics: Sequence[Sequence[str]] = ()

    def expect(self, rows: int) -> None:
        """Drop the indexes once this write has so many rows that rebuilding them is cheaper."""
        self._rows += rows
        if self._definitions or self._rows < _LEAST_ROWS or not is_sqlite(self._connection):
            return
        if self._stored is None:
            self._stored = self._connection.scalar(
                sa.select(sa.func.count()).select_from(exemplars)
            )
        if self._rows * _ROWS_SORTED_PER_INSERT < (self._stored or 0):
            return
        run = self._connection.exec_driver_sql
        indexes = run(f"SELECT name, sql FROM sqlite_master WHERE name IN {_INDEXES}").all()
        self._statistics = run(f"SELECT * FROM sqlite_stat1 WHERE idx IN {_INDEXES}").all()
        for name, definition in indexes:
            run(f"DROP INDEX {name}")
            self._definitions.append(definition)

    def finish(self) -> None:
        if not self._definitions:
            return
        run = self._connection.exec_driver_sql
        while self._definitions:
            run(self._definitions.pop())
        for row in self._statistics:
            run("INSERT INTO sqlite_stat1 VALUES (?, ?, ?)", tuple(row))
        run("ANALYZE sqlite_master")
        self._rows = 0
