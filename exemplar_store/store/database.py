"""Connections and transactions. Every read and every write begins here."""

import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zlib import crc32

import sqlalchemy as sa

from exemplar_store.core.errors import MissingExtraError, NoMemoryError, StorageError
from exemplar_store.core.progress import notices
from exemplar_store.store import migrating, tables

# The first half of our advisory locks, which keeps them apart from other applications'.
_LOCK_SPACE = 0x45585354
_SCHEMA_LOCK = 0
# A wait for a lock comes back to Python this often, so that Ctrl-C is heard.
_PATIENCE_MS = 250
_WAL_BYTES_KEPT = 8 * 2**20
_TABLES = ", ".join(tables.metadata.tables)


class Database:
    """A SQLite file or a PostgreSQL database. Nothing is opened or created until it is needed."""

    def __init__(self, location: str | os.PathLike[str]) -> None:
        location = os.fspath(location)
        self.path: Path | None = None
        if re.match(r"postgres(ql)?(\+\w+)?://", location):
            self._engine = _postgresql(location)
            self.name = self._engine.url.set(drivername="postgresql", query={}).render_as_string()
        elif scheme := re.match(r"[\w+]{2,}://", location):
            raise StorageError(
                f"A database is a file path or a postgresql:// URL, not {scheme[0]}. Check --db."
            )
        else:
            self.name = location
            self.path = Path(location).expanduser().absolute()
            self._engine = _sqlite(self.path)
        self._writable = False

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A transaction that sees one state of the database and never writes."""
        if self.path and not self.path.exists():
            raise NoMemoryError(
                f"There is no database at {self.name}. Check --db, or create it with "
                "`exemplar ingest` or `exemplar demo`."
            )
        start = (
            "BEGIN" if self.path else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
        )
        with self._connection() as connection:
            if not self._patiently(connection, lambda: self._begin(connection, start)):
                raise NoMemoryError(
                    f"{self.name} holds no memory. Check --db, or run `exemplar ingest`."
                )
            yield connection

    @contextmanager
    def writing(self, memory: str) -> Iterator[sa.Connection]:
        """A transaction with the sole right to change a memory, durable once the block ends."""
        if not self._writable:
            self._set_up()
        # Odd, so that no memory shares the lock of the schema.
        lock = crc32(memory.encode()) >> 1 | 1
        with self._connection() as connection:
            self._patiently(connection, lambda: self._begin(connection, self._locking(lock)))
            yield connection
            connection.commit()

    def refresh_statistics(self) -> None:
        if not self.path:
            self.maintain(f"ANALYZE (SKIP_LOCKED) {_TABLES}")

    def scrub(self) -> None:
        """Get deleted rows out of the files too."""
        if not self.path:
            self.maintain(f"VACUUM {_TABLES}")
            return
        self.maintain("VACUUM")
        with self._connection() as connection:
            # The log holds old pages until every reader has moved on.
            while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
                time.sleep(_PATIENCE_MS / 1000)

    def maintain(self, *statements: str) -> None:
        """Run housekeeping statements, which no transaction may surround."""
        with self._connection() as connection:
            if not self.path:
                connection.execution_options(isolation_level="AUTOCOMMIT")
            for statement in statements:
                self._patiently(connection, lambda: connection.exec_driver_sql(statement).close())  # noqa: B023

    def _set_up(self) -> None:
        """Create or upgrade the tables, under a lock since others may be doing the same."""
        if self.path and not self.path.exists():
            try:
                self.path.touch()
            except OSError as error:
                raise StorageError(
                    f"Cannot create {self.name}: {error.strerror}. Choose another place with --db."
                ) from error
        with self._connection() as connection:
            stored = self._patiently(connection, lambda: migrating.stored_format(connection))
            if migrating.needs_upgrade(stored, self.name):
                connection.rollback()
                start = self._locking(_SCHEMA_LOCK)
                self._patiently(connection, lambda: connection.exec_driver_sql(start))
                migrating.upgrade(connection, self.name)
                connection.commit()
        if self.path:
            self.maintain("PRAGMA journal_mode = WAL")
        self._writable = True

    def _locking(self, lock: int) -> str:
        if self.path:
            return "BEGIN IMMEDIATE"
        return (
            "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; "
            f"SET LOCAL lock_timeout = {_PATIENCE_MS}; "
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

    def _patiently(self, connection: sa.Connection, attempt: Callable[[], Any]) -> Any:
        """Try until no other process is in the way."""
        started, told = time.monotonic(), False
        while True:
            try:
                return attempt()
            except sa.exc.OperationalError as error:
                if not _is_busy(error.orig):
                    raise
            connection.rollback()
            time.sleep(0.002)
            if not told and time.monotonic() - started > 1:
                notices.info("Waiting for another writer to finish.")
                told = True

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except sa.exc.DBAPIError as error:
            raise StorageError(self._describe(error.orig)) from error

    def _describe(self, error: BaseException | None) -> str:
        cause = str(error).strip().splitlines()[0].rstrip(".")
        code = getattr(error, "sqlite_errorname", "")
        if code == "SQLITE_NOTADB":
            return f"{self.name} is not a database. Give --db a database or the name for a new one."
        if code == "SQLITE_FULL" or getattr(error, "sqlstate", "") == "53100":
            remedy = "Free some disk space and try again; what was committed is safe."
        elif code.startswith("SQLITE_CORRUPT"):
            remedy = "Restore it from a backup."
        elif code.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY")):
            remedy = (
                "It must be a file in a folder that you may write to. For a read-only place, "
                "make a copy with `exemplar backup`."
            )
        elif self.path:
            remedy = "Check the disk and try again; what was committed is safe."
        else:
            remedy = "Check the server and the URL, and try again; what was committed is safe."
        return f"Cannot use {self.name}: {cause}. {remedy}"


def _is_busy(error: BaseException | None) -> bool:
    lock_not_available = getattr(error, "sqlstate", "") == "55P03"
    return lock_not_available or getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")


def _sqlite(path: Path) -> sa.Engine:
    def connect() -> sqlite3.Connection:
        # `mode=rw` never creates a file. With no isolation level, we say where transactions begin.
        return sqlite3.connect(
            f"{path.as_uri()}?mode=rw",
            timeout=_PATIENCE_MS / 1000,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )

    engine = sa.create_engine("sqlite://", creator=connect, poolclass=sa.QueuePool, max_overflow=-1)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: Any) -> None:
        # These read the schema, and may do nothing until another process has let go of the file.
        connection.executescript(
            "PRAGMA busy_timeout = 600000; PRAGMA page_size = 8192;"
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
            f"PRAGMA cache_size = -48000; PRAGMA journal_size_limit = {_WAL_BYTES_KEPT};"
            f"PRAGMA busy_timeout = {_PATIENCE_MS}"
        )

    return engine


def _postgresql(location: str) -> sa.Engine:
    try:
        url = sa.make_url(location).set(drivername="postgresql+psycopg")
        engine = sa.create_engine(
            url, pool_pre_ping=True, max_overflow=-1, connect_args={"prepare_threshold": None}
        )
    except ImportError as error:
        raise MissingExtraError("PostgreSQL", "postgresql") from error
    except (ValueError, sa.exc.ArgumentError):
        # The cause is left out because it may quote the password.
        raise StorageError(
            "Cannot read the database URL. Write it as postgresql://USER:PASSWORD@HOST:PORT/NAME."
        ) from None

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, record: Any) -> None:
        # Compiling our short queries costs more than running them.
        connection.execute(
            "SET jit = off; SET client_encoding = 'UTF8'; "
            "SELECT set_config('synchronous_commit', 'on', false) "
            "WHERE current_setting('synchronous_commit') = 'off'"
        )
        connection.commit()

    return engine
