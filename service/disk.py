"""Keeps some room in the home, since on a full disk even deleting takes a little."""

import os
import shutil
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError

from halfstep.service.db import DISK_FULL, disk_is_full
from halfstep.service.errors import DiskFullError

RESERVE_BYTES = 2 * 2**20
STEP_BYTES = 2**17
"""The reserve is given up by steps, since whatever filled the disk may take what is freed."""
HEADROOM_BYTES = 2**19
"""With less than this free beside the reserve, the disk counts as full."""

Value = TypeVar("Value")


class Reserve:
    """A file that holds room for the SQLite databases `engines`. PostgreSQL has none."""

    def __init__(self, path: Path, engines: Sequence[Engine]) -> None:
        self._path = path
        self._engines = [engine for engine in engines if engine.dialect.name == "sqlite"]
        self._changing = threading.Lock()

    def require(self) -> None:
        """Make the reserve whole, or refuse new work for lack of room."""
        if not self._engines:
            return
        with self._changing:
            missing = max(RESERVE_BYTES - self._size(), 0)
            usage = shutil.disk_usage(self._path.parent)
            # Some file systems give no figures, and show zero for all.
            cramped = usage.total and usage.free < missing + HEADROOM_BYTES
            if cramped or (missing and not self._grow(missing)):
                raise DiskFullError(DISK_FULL)

    def spend_on(self, work: Callable[[], Value]) -> Value:
        """Do `work`, and on a full disk give up room and repeat it."""
        while True:
            try:
                return work()
            except (DBAPIError, OSError) as error:
                if not (disk_is_full(error) and self._shrink()):
                    raise

    def _size(self) -> int:
        return self._path.stat().st_size if self._path.exists() else 0

    def _grow(self, missing: int) -> bool:
        size = self._size()
        self._path.touch(mode=0o600)
        try:
            # Only a write shows a quota. Random bytes take room even where files are compressed.
            with self._path.open("ab") as file:
                file.write(os.urandom(missing + HEADROOM_BYTES))
            size = RESERVE_BYTES
        except OSError as error:
            if not disk_is_full(error):
                raise
        finally:
            os.truncate(self._path, size)
        return size == RESERVE_BYTES

    def _shrink(self) -> bool:
        with self._changing:
            if not (size := self._size()):
                return False
            os.truncate(self._path, max(size - STEP_BYTES, 0))
        # After a checkpoint, SQLite writes over its log instead of adding to it.
        for engine in self._engines:
            with suppress(DBAPIError), engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")
        return True


def sync_folder(folder: Path) -> None:
    """Make the names of a folder's new files outlast a power cut."""
    # Windows and some network file systems cannot, and need not.
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
