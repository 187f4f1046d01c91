"""Which format a database has, and bringing it to this release's."""

from threading import Lock

import sqlalchemy as sa

from exemplar_store.core.errors import StorageError
from exemplar_store.store import tables
from exemplar_store.store.bulk import is_sqlite

SCRIPTS = "exemplar_store.migrations:."

# Alembic keeps its context in module globals.
_alembic = Lock()


def stored_format(connection: sa.Connection) -> str | None:
    """Read the version without Alembic, which takes longer to import than a query to answer."""
    name = tables.VERSION_TABLE
    if is_sqlite(connection):
        exists = f"SELECT 1 FROM sqlite_master WHERE name = '{name}'"
    else:
        exists = (
            "SELECT 1 FROM pg_tables "
            f"WHERE tablename = '{name}' AND schemaname = ANY(current_schemas(false))"
        )
    if connection.exec_driver_sql(exists).first() is None:
        return None
    version: str | None = connection.exec_driver_sql(f"SELECT version_num FROM {name}").scalar()
    return version


def needs_upgrade(stored: str | None, database: str) -> bool:
    if stored is not None and stored > tables.FORMAT:
        raise StorageError(
            f"{database} has format {stored}, from a newer release than this one "
            f"(format {tables.FORMAT}). Upgrade exemplar-store to open it."
        )
    return stored != tables.FORMAT


def upgrade(connection: sa.Connection, database: str) -> None:
    """Migrate inside the caller's transaction, so that a failure leaves the old format whole."""
    if not needs_upgrade(stored_format(connection), database):
        return
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", SCRIPTS)
    with _alembic:
        command.upgrade(config, tables.FORMAT)
