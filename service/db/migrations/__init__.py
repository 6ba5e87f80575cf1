"""Alembic migrations. Revisions are numbered, so that a later one sorts later."""
