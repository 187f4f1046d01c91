"""Reaching either kind of database, and putting its failures into words."""

import re
import sqlite3
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from exemplar_store.core.errors import MissingExtraError, StorageError

# A wait for a lock comes back to Python this often, so that Ctrl-C is heard.
PATIENCE_MS = 250

_WAL_BYTES_KEPT = 8 * 2**20
# Enough for a server's threads. The last one back has the warmest cache, and goes out first.
_POOL: dict[str, Any] = {"pool_size": 12, "max_overflow": -1, "pool_use_lifo": True}
# Without these, a host that has vanished is waited for by the minute, or the hour.
_LIBPQ_DEFAULTS = {"connect_timeout": "10", "keepalives_idle": "30", "keepalives_interval": "10"}
_POSTGRESQL = re.compile(r"postgres(ql)?(\+\w+)?://")
# Taken for a path, these would put a password in a message and in the name of a file.
_MISTYPED_URL = re.compile(r"://|\bpassword\s*=|^\s*postgres(ql)?:|^[^/\\]+:[^\\]*@")


def path_of(location: str) -> Path | None:
    """The file of a SQLite database, or None for a PostgreSQL URL."""
    if _POSTGRESQL.match(location):
        return None
    if scheme := re.match(r"[\w+]{2,}://", location):
        raise StorageError(f"A database is a file path or a postgresql:// URL, not {scheme[0]}.")
    if _MISTYPED_URL.search(location):
        raise _unreadable_url()
    try:
        path = Path(location).expanduser().absolute()
        # A name that is too long, or a folder that is closed to us, shows here.
        path.exists()
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", "no such home folder")
        raise StorageError(f"Cannot use {location}: {cause}. Check the path.") from error
    return path


def sqlite(path: Path) -> sa.Engine:
    def connect() -> sqlite3.Connection:
        # `mode=rw` never creates a file. With no isolation level, we say where transactions begin.
        connection = sqlite3.connect(
            f"{path.as_uri()}?mode=rw",
            timeout=PATIENCE_MS / 1000,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        try:
            connection.executescript(
                "PRAGMA page_size = 8192; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
                f"PRAGMA cache_size = -40000; PRAGMA journal_size_limit = {_WAL_BYTES_KEPT}"
            )
        except BaseException:
            connection.close()
            raise
        return connection

    return sa.create_engine("sqlite://", creator=connect, poolclass=sa.QueuePool, **_POOL)


def postgresql(location: str) -> sa.Engine:
    try:
        url = sa.make_url(location).set(drivername="postgresql+psycopg")
        # A bare @ or / in the password leaves part of it in what messages show.
        if "@" in f"{url.host}{url.database}":
            raise _unreadable_url()
        url = url.set(query={**_LIBPQ_DEFAULTS, **url.query})
        engine = sa.create_engine(
            url, pool_pre_ping=True, connect_args={"prepare_threshold": None}, **_POOL
        )
    except ImportError as error:
        raise MissingExtraError("PostgreSQL", "postgresql") from error
    except (ValueError, sa.exc.ArgumentError):
        # The cause is left out because it may quote the password.
        raise _unreadable_url() from None

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, record: Any) -> None:
        # Compiling our short queries costs more than running them. Keepalives free the lock of a
        # writer whose machine has died.
        connection.execute(
            "SET jit = off; SET client_encoding = 'UTF8'; "
            "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; "
            "SELECT set_config('synchronous_commit', 'on', false) "
            "WHERE current_setting('synchronous_commit') = 'off'"
        )
        connection.commit()

    return engine


def is_busy(error: BaseException | None) -> bool:
    return _code(error).startswith(("SQLITE_BUSY", "55P03"))


def failure(error: BaseException | None, database: str) -> StorageError:
    cause, code = str(error).strip().partition("\n")[0].rstrip("."), _code(error)
    if code == "SQLITE_NOTADB":
        return StorageError(
            f"{database} is not a database. Name one that is, or a file for a new one."
        )
    if code in ("SQLITE_FULL", "53100"):
        remedy = "Free some disk space and try again; what was committed is safe."
    elif code.startswith("SQLITE_CORRUPT"):
        remedy = "Restore it from a backup."
    elif code.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY")):
        remedy = (
            "It must be a file in a folder that you may write to. For a read-only place, "
            "make a copy with `exemplar backup`."
        )
    elif isinstance(error, sqlite3.Error):
        remedy = "Check the disk and try again; what was committed is safe."
    else:
        remedy = "Check the server and the URL, and try again; what was committed is safe."
    return StorageError(f"Cannot use {database}: {cause}. {remedy}")


def _code(error: BaseException | None) -> str:
    return getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""


def _unreadable_url() -> StorageError:
    return StorageError(
        "Cannot read the database URL. Write it as postgresql://USER:PASSWORD@HOST:PORT/NAME, "
        "with %40 for an @ in the password."
    )
