"""Datasets and logs, by their path inside one folder.

A shared database holds them too, and each server's folder is then only a cache.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, Select, select

from halfstep.service.db import Database
from halfstep.service.db.tables import chunks

CHUNK_BYTES = 4 * 2**20


class Files:
    """The one store for what does not fit a row."""

    def __init__(self, root: Path, database: Database) -> None:
        self.root = root
        self._db = database

    def create(self) -> None:
        """Make the folders, for their owner alone even if the home is open to others."""
        for folder in ("datasets", "jobs"):
            (self.root / folder).mkdir(mode=0o700, parents=True, exist_ok=True)

    def job_folder(self, job_id: str) -> Path:
        """Where a job's trials keep their logs and outputs."""
        return self.root / "jobs" / job_id

    def name(self, path: Path) -> str:
        """The name of a path inside the folder."""
        return path.relative_to(self.root).as_posix()

    def logs(self, job_id: str = "*") -> list[str]:
        """The names of the trials' logs on this machine: of one job, or of all."""
        return [self.name(path) for path in self.root.glob(f"jobs/{job_id}/logs/*.log")]

    def share(self, connection: Connection, name: str) -> None:
        """Let other servers read the file `name`, if there can be any."""
        if not self._db.shared:
            return
        connection.execute(chunks.delete().where(chunks.c.file == name))
        with (self.root / name).open("rb") as file:
            for position in count():
                data = file.read(CHUNK_BYTES)
                connection.execute(chunks.insert().values(file=name, position=position, data=data))
                if len(data) < CHUNK_BYTES:
                    return

    def share_logs(self, job_id: str, known: dict[str, tuple[int, int]] | None = None) -> None:
        """Share a job's logs. `known` notes those shared, to skip them until they change."""
        known = {} if known is None else known
        for name in self.logs(job_id) if self._db.shared else ():
            status = (self.root / name).stat()
            changed = status.st_mtime_ns, status.st_size
            if known.get(name) != changed:
                with self._db.write(f"file {name}") as connection:
                    self.share(connection, name)
                known[name] = changed

    def drop_shared_logs(self, job_id: str) -> None:
        """Remove this machine's copies of shared logs, which another server may have outdated."""
        if self._db.shared:
            folder = self.name(self.job_folder(job_id))
            with self._db.read() as connection:
                for name in connection.scalars(select(chunks.c.file).where(_within(folder))):
                    self.drop(name)

    def tail(self, name: str, size: int, *, growing: bool) -> bytes | None:
        """A log's last bytes. While it may be `growing`, this machine's copy is the latest."""
        path = self.root / name
        if self._db.shared and not (growing and path.exists()):
            with self._db.read() as connection:
                if parts := connection.scalars(_content(name)).all():
                    return b"".join(parts)[-size:]
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
            return file.read(size)
        return None

    def outputs(self) -> Iterator[str]:
        """The names of the files and links that trials on this machine left in `{trial_dir}`."""
        for top in self.root.glob("jobs/*/trials"):
            for folder, folders, files in os.walk(top):
                paths = (Path(folder, name) for name in (*folders, *files))
                yield from (self.name(p) for p in paths if p.is_symlink() or p.is_file())

    def find(self, name: str) -> Path | None:
        """The file on this machine, fetched if need be."""
        path = self.root / name
        if self._db.shared and not path.exists():
            self._fetch(name, path)
        return path if path.exists() else None

    def remove(self, name: str) -> None:
        """Remove a file, or a folder of them."""
        if self._db.shared:
            with self._db.write() as connection:
                connection.execute(chunks.delete().where(_within(name)))
        self.drop(name)

    def drop(self, name: str) -> None:
        """Remove only this machine's copy."""
        path = self.root / name
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)

    def older_than(self, folder: str, seconds: float) -> set[str]:
        """The entries of a folder on this machine that have not changed for that long."""
        limit = time.time() - seconds
        entries = (self.root / folder).glob("*")
        return {self.name(path) for path in entries if path.stat().st_mtime < limit}

    def _fetch(self, name: str, path: Path) -> None:
        query = _content(name)
        with self._db.read() as connection:
            if not connection.scalar(select(query.exists())):
                return
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
                draft = Path(scratch, "draft")
                with draft.open("wb") as file:
                    file.writelines(connection.scalars(query.execution_options(yield_per=1)))
                draft.replace(path)


def _content(name: str) -> Select[bytes]:
    return select(chunks.c.data).where(chunks.c.file == name).order_by(chunks.c.position)


def _within(name: str) -> ColumnElement[bool]:
    return (chunks.c.file == name) | chunks.c.file.startswith(f"{name}/", autoescape=True)
