"""The service's database: SQLite in the home, or PostgreSQL shared by several servers."""

import errno
import threading
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Double,
    Executable,
    RowMapping,
    func,
    literal_column,
    make_url,
    select,
)
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, IntegrityError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from halfstep.optimizers.errors import HalfstepError, InputError
from halfstep.service.errors import DiskFullError, UnavailableError
from halfstep.studies.storage.database import connect

DISK_FULL = "the disk is full, so nothing was stored; delete some jobs, datasets or other files"

# Leases go by the database's clock, on which all servers agree.
_NOW = {
    "sqlite": "((julianday('now') - 2440587.5) * 86400)",
    "postgresql": "extract(epoch from statement_timestamp())::float8",
}
# Without these, a database that falls silent holds its callers for many minutes.
_PATIENCE = {"connect_timeout": "5", "keepalives_idle": "5", "tcp_user_timeout": "10000"}


def sqlite_url(path: Path) -> URL:
    """The URL of a SQLite file, whatever characters its path holds."""
    return URL.create("sqlite", database=str(path))


def postgres_url(text: str) -> URL:
    """Check a user's URL, and choose the driver. No message shows the password."""
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = URL.create("")
    if url.get_backend_name() not in ("postgres", "postgresql") or "@" in (url.host or ""):
        form = "postgresql://USER:PASSWORD@HOST:PORT/NAME, with an @ in the password as %40"
        raise InputError(f"must look like {form}", "database")
    try:
        import psycopg  # noqa: F401
    except ImportError:
        raise InputError("PostgreSQL needs halfstep's `postgres` extra", "database") from None
    return url.set(drivername="postgresql+psycopg", query={**_PATIENCE, **url.query})


def first(connection: Connection, query: Executable) -> RowMapping | None:
    """The first row that a statement gives."""
    return connection.execute(query).mappings().first()


class Database:
    """Hands out short transactions."""

    def __init__(self, url: URL) -> None:
        self.url = url
        self.engine = connect(url.render_as_string(hide_password=False))
        self.shared = self.engine.dialect.name != "sqlite"
        self.now: ColumnElement[float] = literal_column(_NOW[self.engine.dialect.name], Double)
        # SQLite's writers sleep and try again; threads do better to queue.
        self._writer = nullcontext() if self.shared else threading.Lock()
        self._files: dict[Path, int] = {}

    def __str__(self) -> str:
        shown = self.url.set(drivername="postgresql", query={}) if self.shared else None
        return str(shown or self.url.database)

    def read(self) -> AbstractContextManager[Connection]:
        """A connection for queries."""
        return self.engine.connect()

    @contextmanager
    def write(self, lock: str | None = None) -> Iterator[Connection]:
        """A transaction. Those that name the same `lock` run one after another, on all servers."""
        self.check_files()
        with self._writer, self.engine.begin() as connection:
            if lock and self.shared:
                connection.execute(select(func.pg_advisory_xact_lock(zlib.crc32(lock.encode()))))
            elif lock:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def remember_files(self, *paths: Path) -> None:
        """From now on, refuse to write if one of these is no longer the file that it is now."""
        self._files = {path: path.stat().st_ino for path in paths}

    def check_files(self) -> None:
        """SQLite goes on writing to a file that has been deleted, and all that would be lost."""
        for path, inode in self._files.items():
            if not path.exists() or path.stat().st_ino != inode:
                raise UnavailableError(f"{path} has been deleted or replaced; restart halfstep")

    def trouble(self, error: BaseException | None) -> HalfstepError | None:
        """Explain `error` if the storage caused it, rather than the request or the job."""
        while error is not None:
            if isinstance(error, DiskFullError | UnavailableError):
                return error
            if disk_is_full(error):
                return DiskFullError(DISK_FULL)
            ours = isinstance(error, DataError | IntegrityError)
            if isinstance(error, DBAPIError | PoolTimeoutError) and not ours:
                cause = str(getattr(error, "orig", error)).partition("\n")[0]
                return UnavailableError(f"cannot use the database {self}: {cause}")
            error = error.__cause__
        return None


def disk_is_full(error: BaseException) -> bool:
    """Whether a lack of room caused `error`."""
    if isinstance(error, DBAPIError):
        code = getattr(error.orig, "sqlite_errorname", None) or getattr(error.orig, "sqlstate", "")
        return code in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100")
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
