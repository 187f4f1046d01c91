"""Runs the revisions on the connection, and in the transaction, that the store hands over."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="es_version")
context.run_migrations()
