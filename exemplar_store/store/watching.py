"""Whether a memory has changed, at the cost of one statement."""

from contextlib import suppress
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


class Watch:
    """Asks on bare connections, since a pooled transaction takes longer than a warm model does."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._idle: list[_Line] = []
        self._kind = _SqliteLine if engine.name == "sqlite" else _PostgresqlLine
        sa.event.listen(engine, "engine_disposed", self._close)

    def newest(self, name: str) -> Stamp | None:
        """After any failure it is None, and a transaction will say why."""
        # A line that is in use while the others are closed must not go back among their successors.
        idle = self._idle
        try:
            line = idle.pop()
        except IndexError:
            line = None
        try:
            line = line or self._connect()
            found = line.ask(name)
        except self._engine.dialect.loaded_dbapi.Error:
            if line:
                line.connection.close()
            return None
        idle.append(line)
        return found

    def _connect(self) -> "_Line":
        pooled = self._engine.raw_connection()
        connection = pooled.driver_connection
        pooled.detach()
        return self._kind(connection)

    def _close(self, engine: sa.Engine) -> None:
        idle, self._idle = self._idle, []
        with suppress(IndexError):
            while True:
                idle.pop().connection.close()


class _SqliteLine:
    def __init__(self, connection: Any) -> None:
        self.connection, self._cursor = connection, connection.cursor()
        self._asked: tuple[object, str] | None = None
        self._stamp: Stamp | None = None

    def ask(self, name: str) -> Stamp | None:
        # The version changes with every commit of another connection, and this one never writes.
        asked = self._cursor.execute("PRAGMA data_version").fetchall(), name
        if asked != self._asked:
            found = self._cursor.execute(_QUERY.format("?"), (name,)).fetchall()
            self._asked, self._stamp = asked, found[0] if found else None
        return self._stamp


class _PostgresqlLine:
    """Straight through libpq, which takes a fifth of the time that a cursor and a plan do."""

    def __init__(self, connection: Any) -> None:
        self.connection = connection
        connection.pgconn.prepare(_PREPARED, _QUERY.format("$1").encode())

    def ask(self, name: str) -> Stamp | None:
        found = self.connection.pgconn.exec_prepared(_PREPARED, [name.encode()])
        if found.error_message:
            raise self.connection.OperationalError
        if not found.ntuples:
            return None
        epoch, revision, time = (found.get_value(0, column).decode() for column in range(3))
        return epoch, int(revision), time


_Line = _SqliteLine | _PostgresqlLine
