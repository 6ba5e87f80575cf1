"""Connections to SQLite and PostgreSQL, set up for many processes at once."""

import sqlite3
from typing import Any

from sqlalchemy import Engine, create_engine, make_url

BUSY_SECONDS = 60


def engine_options(url: str) -> dict[str, Any]:
    """The arguments of `create_engine` that suit this database."""
    if make_url(url).get_backend_name() != "sqlite":
        return {"pool_pre_ping": True}
    # A pool event, since a listener added later would miss the first connection.
    return {"connect_args": {"timeout": BUSY_SECONDS}, "pool_events": [(_tune_sqlite, "connect")]}


def connect(url: str) -> Engine:
    """An engine for the database at `url`."""
    return create_engine(url, **engine_options(url))


def _tune_sqlite(connection: sqlite3.Connection, record: object) -> None:
    for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
