"""Whether a memory has changed, at the cost of one statement."""

from typing import Any

import sqlalchemy as sa

from exemplar_store.store.heads import Stamp


class Watch:
    """Asks on bare connections, since a pooled transaction takes longer than a warm model does."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._idle: list[Any] = []
        mark = "?" if engine.name == "sqlite" else "%s"
        self._query = (
            "SELECT m.epoch, m.revision, r.time FROM es_memories m JOIN es_revisions r "
            f"ON r.memory = m.id AND r.revision = m.revision WHERE m.name = {mark}"
        )
        sa.event.listen(engine, "engine_disposed", self._close)

    def newest(self, name: str) -> Stamp | None:
        """After any failure it is None, and a transaction will say why."""
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = None
        try:
            connection = connection or self._connect()
            found = connection.execute(self._query, (name,)).fetchall()
        except self._engine.dialect.loaded_dbapi.Error:
            if connection:
                connection.close()
            return None
        self._idle.append(connection)
        return found[0] if found else None

    def _connect(self) -> Any:
        pooled = self._engine.raw_connection()
        connection: Any = pooled.driver_connection
        pooled.detach()
        if self._engine.name != "sqlite":
            connection.autocommit = True
        return connection

    def _close(self, engine: sa.Engine) -> None:
        while self._idle:
            self._idle.pop().close()
