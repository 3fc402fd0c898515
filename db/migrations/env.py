"""Runs migrations inside the caller's transaction, so that a failed upgrade leaves nothing behind."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"], version_table="barometer_version", version_table_schema="core"
)
context.run_migrations()
