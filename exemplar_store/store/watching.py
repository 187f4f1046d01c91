"""Whether a memory has changed, at the cost of one statement."""

from typing import Any
from zlib import crc32

import sqlalchemy as sa

from exemplar_store.store.heads import Stamp

_QUERY = (
    "SELECT m.epoch, m.revision, r.time FROM es_memories m JOIN es_revisions r "
    "ON r.memory = m.id AND r.revision = m.revision WHERE m.name = {}"
)
# Behind a pooler, a statement of this name is then ours or is not there.
_PREPARED = b"es_stamp_%x" % crc32(_QUERY.encode())
_FOR_SQLITE = _QUERY.format("?")


class Watch:
    """Asks on bare connections, since a pooled transaction takes longer than a warm model does."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._idle: list[Any] = []
        self._ask = _ask_sqlite if engine.name == "sqlite" else _ask_postgresql
        sa.event.listen(engine, "engine_disposed", self._close)

    def newest(self, name: str) -> Stamp | None:
        """After any failure it is None, and a transaction will say why."""
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = None
        try:
            connection = connection or self._connect()
            found = self._ask(connection, name)
        except self._engine.dialect.loaded_dbapi.Error:
            if connection:
                connection.close()
            return None
        self._idle.append(connection)
        return found

    def _connect(self) -> Any:
        pooled = self._engine.raw_connection()
        connection: Any = pooled.driver_connection
        pooled.detach()
        if self._engine.name != "sqlite":
            connection.pgconn.prepare(_PREPARED, _QUERY.format("$1").encode())
        return connection

    def _close(self, engine: sa.Engine) -> None:
        while self._idle:
            self._idle.pop().close()


def _ask_sqlite(connection: Any, name: str) -> Stamp | None:
    found = connection.execute(_FOR_SQLITE, (name,)).fetchall()
    return found[0] if found else None


def _ask_postgresql(connection: Any, name: str) -> Stamp | None:
    """Straight through libpq, which takes a fifth of the time that a cursor and a plan do."""
    found = connection.pgconn.exec_prepared(_PREPARED, [name.encode()])
    if found.error_message:
        raise connection.OperationalError
    if not found.ntuples:
        return None
    epoch, revision, time = (found.get_value(0, column).decode() for column in range(3))
    return epoch, int(revision), time
