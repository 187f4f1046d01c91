"""Connections and transactions. Every read and every write begins here."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import TypeVar
from zlib import crc32

import sqlalchemy as sa

from exemplar_store.core.errors import NoMemoryError, StorageError
from exemplar_store.core.progress import notices
from exemplar_store.store import engines, migrating, tables
from exemplar_store.store.engines import PATIENCE_MS
from exemplar_store.store.watching import Watch

T = TypeVar("T")

# The first half of our advisory locks, which keeps them apart from other applications'.
_LOCK_SPACE = 0x45585354
_SCHEMA_LOCK = 0
_TABLES = ", ".join(tables.metadata.tables)

while_waiting: ContextVar[Callable[[], None]] = ContextVar("while_waiting", default=lambda: None)
"""Called between a write's attempts at its lock. It raises to give the write up."""


class NoDatabaseError(NoMemoryError):
    """Nothing has been written to the database yet."""


class Database:
    """A SQLite file or a PostgreSQL database. Nothing is opened or created until it is needed."""

    def __init__(self, location: str | os.PathLike[str]) -> None:
        location = os.fspath(location)
        self.path = engines.path_of(location)
        if self.path:
            self._engine, self.name = engines.sqlite(self.path), location
        else:
            self._engine = engines.postgresql(location)
            self.name = self._engine.url.set(drivername="postgresql", query={}).render_as_string()
        self._writable = False
        self._file = str(self.path)
        self._inode: int | None = None
        self._watch = Watch(self._engine)

    @property
    def watch(self) -> Watch:
        self._follow_file()
        return self._watch

    def close(self) -> None:
        self._engine.dispose()

    def _follow_file(self) -> bool:
        """Tell whether there is a database, and let go of a file that was deleted or replaced.

        Open connections would go on reading the old one, and acknowledge writes to it.
        """
        if not self.path:
            return True
        try:
            inode = os.stat(self._file).st_ino  # noqa: PTH116 (every warm answer comes by here)
        except OSError:
            inode = None
        if inode != self._inode:
            if self._inode is not None:
                self._writable = False
                self._engine.dispose()
            self._inode = inode
        return inode is not None

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A transaction that sees one state of the database and never writes."""
        if not self._follow_file():
            raise NoDatabaseError(
                f"There is no database at {self.name}. Check the path, or create it with "
                "`exemplar ingest` or `exemplar demo`."
            )
        start = (
            "BEGIN" if self.path else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
        )
        with self._connection() as connection:
            if not _patiently(partial(self._begin, connection, start), connection):
                raise NoDatabaseError(
                    f"{self.name} holds no memory. Name another database, or ingest rows into it."
                )
            yield connection

    @contextmanager
    def writing(self, memory: str) -> Iterator[sa.Connection]:
        """A transaction with the sole right to change a memory, durable once the block ends."""
        if not (self._follow_file() and self._writable):
            self._set_up()
        # Odd, so that no memory shares the lock of the schema.
        lock = crc32(memory.encode()) >> 1 | 1

        def begin() -> bool:
            while_waiting.get()()
            return self._begin(connection, self._locking(lock))

        with self._connection() as connection:
            while not _patiently(begin, connection):
                # The database has been made anew since we set it up.
                connection.rollback()
                self._set_up()
            yield connection
            connection.commit()

    def refresh_statistics(self) -> None:
        """It follows a commit, which must not look as if it had failed."""
        if not self.path:
            with suppress(StorageError):
                self.maintain(f"ANALYZE (SKIP_LOCKED) {_TABLES}")

    def scrub(self) -> None:
        """Get deleted rows out of the files too."""
        if not self.path:
            # The planner's statistics hold samples of the values.
            self.maintain(f"VACUUM (ANALYZE) {_TABLES}")
            return
        self.maintain("VACUUM")
        with self._connection() as connection:
            # The log holds old pages until every reader has moved on.
            for _ in _attempts("Waiting for readers of the purged rows to finish."):
                if not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
                    return

    def maintain(self, statement: str) -> None:
        """Run a housekeeping statement, which no transaction may surround."""
        with self._connection() as connection:
            if not self.path:
                connection.execution_options(isolation_level="AUTOCOMMIT")
            _patiently(partial(connection.exec_driver_sql, statement), connection).close()

    def _set_up(self) -> None:
        """Create or upgrade the tables, under a lock since others may be doing the same."""
        if self.path and not self.path.exists():
            try:
                self.path.touch()
            except OSError as error:
                raise StorageError(
                    f"Cannot create {self.name}: {error.strerror}. Choose another place."
                ) from error
            self._follow_file()
        with self._connection() as connection:
            stored = _patiently(partial(migrating.stored_format, connection), connection)
        outdated = migrating.needs_upgrade(stored, self.name)
        if self.path:
            # First, since without the log any reader would be in the way of the commit.
            self.maintain("PRAGMA journal_mode = WAL")
        if outdated:
            with self._connection() as connection:
                start = self._locking(_SCHEMA_LOCK)
                _patiently(partial(connection.exec_driver_sql, start), connection)
                migrating.upgrade(connection, self.name)
                connection.commit()
        self._writable = True

    def _locking(self, lock: int) -> str:
        if self.path:
            return "BEGIN IMMEDIATE"
        return (
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; "
            f"SET LOCAL lock_timeout = {PATIENCE_MS}; "
            f"SELECT pg_advisory_xact_lock({_LOCK_SPACE}, {lock}); "
            "SET LOCAL lock_timeout = 0"
        )

    def _begin(self, connection: sa.Connection, start: str) -> bool:
        """Start a transaction, and tell whether our tables are there."""
        connection.exec_driver_sql(start)
        stored = migrating.stored_format(connection)
        if migrating.needs_upgrade(stored, self.name) and stored is not None:
            connection.rollback()
            self._set_up()
            return self._begin(connection, start)
        return stored is not None

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        try:
            with _patiently(self._engine.connect) as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            raise engines.failure(error.orig, self.name) from error


def _patiently(attempt: Callable[[], T], connection: sa.Connection | None = None) -> T:
    """Try until no other process is in the way."""
    attempts = _attempts("Waiting for another writer to finish.")
    while True:
        next(attempts)
        try:
            return attempt()
        except sa.exc.OperationalError as error:
            if not engines.is_busy(error.orig):
                raise
        if connection is not None:
            connection.rollback()


def _attempts(notice: str) -> Iterator[None]:
    """Pace endless attempts, and say why once they have taken a second."""
    started, told = time.monotonic(), False
    while True:
        yield
        time.sleep(0.002)
        if not told and time.monotonic() - started > 1:
            notices.info(notice)
            told = True
