"""Alembic migrations. Each is also listed in `tables.REVISIONS`."""
