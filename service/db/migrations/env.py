"""Run by Alembic, inside the transaction that `schema.prepare` holds."""

from alembic import context

from halfstep.service.db.tables import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
