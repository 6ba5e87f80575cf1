"""Connections to SQLite and PostgreSQL, set up for many processes at once."""

import sqlite3
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from sqlalchemy import Engine, create_engine, make_url

from halfstep.optimizers.errors import HalfstepError

BUSY_SECONDS = 60
OLDEST_SQLITE = (3, 35)
"""The first with RETURNING."""
LOCAL_FILE_SYSTEMS = {
    *("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"),
    *("apfs", "hfs", "ufs", "ntfs", "refs"),
}


def engine_options(url: str) -> dict[str, Any]:
    """The arguments of `create_engine` that suit this database."""
    parsed = make_url(url)
    if parsed.get_backend_name() != "sqlite":
        return {"pool_pre_ping": True}
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise HalfstepError(
            f"halfstep needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later, and this Python"
            f" has {sqlite3.sqlite_version}. Install halfstep in a Python from uv or conda, which"
            " brings its own"
        )
    # WAL works through shared memory, which two machines do not have in common.
    journal = "WAL" if _is_local(Path(parsed.database or "")) else "DELETE"
    # A pool event, since a listener added later would miss the first connection.
    tune = partial(_tune_sqlite, journal)
    return {"connect_args": {"timeout": BUSY_SECONDS}, "pool_events": [(tune, "connect")]}


def connect(url: str) -> Engine:
    """An engine for the database at `url`."""
    return create_engine(url, **engine_options(url))


def _is_local(path: Path) -> bool:
    """Whether `path` is known to be on a disk of this machine."""
    mounts = {Path(mount.mountpoint): mount for mount in psutil.disk_partitions(all=True)}
    real = path.resolve()
    mount = next((mounts[place] for place in (real, *real.parents) if place in mounts), None)
    if mount is None or "remote" in mount.opts.split(","):
        return False
    return mount.fstype.lower() in LOCAL_FILE_SYSTEMS


def _tune_sqlite(journal: str, connection: sqlite3.Connection, record: object) -> None:
    # With EXTRA, a commit has reached the disk when it returns, under either journal.
    for pragma in (f"journal_mode = {journal}", "synchronous = EXTRA", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
