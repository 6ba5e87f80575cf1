"""Uploaded files. Each upload is a new version, and a version's bytes never change."""

import hashlib
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, RowMapping, select, union

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import unknown
from halfstep.service.db import first
from halfstep.service.db.tables import datasets, jobs, schedules
from halfstep.service.disk import sync_folder
from halfstep.service.errors import ConflictError, NotFoundError
from halfstep.service.models import ACTIVE, Dataset, brief, check_name, open_file
from halfstep.service.storage import Storage
from halfstep.studies.data.settings import ReadOptions, TableSettings

Reading = Callable[[Path | None, Callable[[], Any]], Any]
"""Does work that reads a user's file. A server moves it out of its own process."""

LOCK = "datasets"
_SHORT = [column for column in datasets.c if column.name != "info"]


def describe_file(path: Path, options: ReadOptions) -> dict[str, Any]:
    """How the file reads as a table. An `InputError` says why it does not."""
    from halfstep.studies.data import describe

    return describe(path, options).model_dump(mode="json")


class Datasets:
    """Stores, finds and deletes uploads. `wine` means the newest version, `wine@2` the second."""

    def __init__(self, storage: Storage) -> None:
        self._storage, self._db, self._files = storage, storage.db, storage.files
        self.reading: Reading = lambda path, work: work()

    def put(self, name: str, path: Path | str, skip_rows: int | None = None) -> Dataset:
        """Store a copy of the file at `path` as the newest version of `name`."""
        with self.draft(name) as draft:
            with open_file(path) as source, draft.open("wb") as copy:
                shutil.copyfileobj(source, copy)
            return self.keep(name, draft, skip_rows)

    @contextmanager
    def draft(self, name: str) -> Iterator[Path]:
        """A path to write an upload to. If the block fails, nothing is left."""
        check_name(name)
        self._storage.check()
        path = self._files.root / "datasets" / secrets.token_hex(12)
        try:
            yield path
        except Exception:
            path.unlink(missing_ok=True)
            raise

    def keep(self, name: str, draft: Path, skip_rows: int | None = None) -> Dataset:
        """Make a finished draft the newest version of `name`, if it reads as a table."""
        given = {} if skip_rows is None else {"skip_rows": skip_rows}
        info = self.reading(draft, partial(describe_file, draft, ReadOptions.parse(given)))
        with draft.open("r+b") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            os.fsync(file.fileno())
        sync_folder(draft.parent)
        stored = self._files.name(draft)
        row = {"name": name, "file": stored, "size": draft.stat().st_size}
        versions = select(*_SHORT).where(datasets.c.name == name)
        with self._db.write(LOCK) as connection:
            self._files.share(connection, stored)
            newest = first(connection, versions.order_by(datasets.c.version.desc()).limit(1))
            version, kept = (newest["version"], newest["corrections"]) if newest else (0, {})
            row |= {"version": version + 1, "created_at": time.time(), "corrections": kept | given}
            row |= {"sha256": digest, "info": info, "summary": brief(info)}
            connection.execute(datasets.insert().values(row))
        return Dataset.model_validate(row)

    def correct(self, name: str, settings: TableSettings) -> Dataset:
        """Keep these settings with a version, and with those that follow it."""
        corrections = settings.model_dump(mode="json", exclude_defaults=True)
        with self._db.write(LOCK) as connection:
            row = self.find(connection, name)
            change = datasets.update().where(datasets.c.file == row["file"])
            connection.execute(change.values(corrections=corrections))
        return Dataset.model_validate({**row, "corrections": corrections})

    def get(self, name: str) -> Dataset:
        """One version, with a preview."""
        with self._db.read() as connection:
            return Dataset.model_validate(self.find(connection, name))

    def list(self) -> Sequence[Dataset]:
        """The newest version of each dataset, by name."""
        query = select(*_SHORT).where(~_replaced()).order_by(datasets.c.name)
        with self._db.read() as connection:
            rows = connection.execute(query).mappings()
            return [Dataset.model_validate({**row, "info": row["summary"]}) for row in rows]

    def delete(self, name: str) -> None:
        """Delete every version. A job that has not ended keeps the one that it uses."""
        if "@" in name:
            raise InputError("a dataset is deleted with all its versions; leave out the @", "name")
        self.release(self._storage.reserve.spend_on(partial(self._delete_rows, name)))

    def _delete_rows(self, name: str) -> Sequence[str]:
        users = select(schedules.c.name).where(schedules.c.dataset == name)
        with self._db.write(LOCK) as connection:
            if needed := connection.scalars(users.order_by(schedules.c.name)).all():
                listed = ", ".join(map(repr, needed))
                raise ConflictError(f"dataset {name!r} is needed by the schedule {listed}")
            gone = datasets.delete().where(datasets.c.name == name).returning(datasets.c.file)
            if not (files := connection.scalars(gone).all()):
                raise _missing(connection, name)
        return files

    def find(self, connection: Connection, reference: str) -> RowMapping:
        """The row that `name` or `name@version` stands for."""
        pinned = re.fullmatch(r"([^@]+)@([0-9]{1,9})", reference)
        query = select(datasets).where(datasets.c.name == (pinned[1] if pinned else reference))
        if pinned:
            query = query.where(datasets.c.version == int(pinned[2]))
        newest = query.order_by(datasets.c.version.desc()).limit(1)
        if row := first(connection, newest):
            return row
        if pinned:
            latest = self.find(connection, pinned[1])["version"]
            raise NotFoundError(f"unknown dataset {reference!r}; the newest version is {latest}")
        raise _missing(connection, reference)

    def path(self, file: str) -> Path:
        """Where a version's bytes are, on this machine."""
        if path := self._files.find(file):
            return path
        raise InputError("its file is gone; upload it again", "dataset")

    def expire(self, before: float) -> None:
        """Delete the versions that were replaced before that time, unless a schedule pins one."""
        with self._db.write(LOCK) as connection:
            named = [
                spec["problem"].get("dataset")
                for spec in connection.scalars(select(schedules.c.spec))
            ]
            reference = datasets.c.name + "@" + datasets.c.version.cast(datasets.c.name.type)
            old = _replaced(before) & reference.not_in(list(filter(None, named)))
            files = connection.scalars(
                datasets.delete().where(old).returning(datasets.c.file)
            ).all()
        self.release(files)

    def release(self, files: Iterable[str]) -> None:
        """Remove those of `files` that no dataset and no unfinished job needs."""
        with self._db.read() as connection:
            needed = needed_files(connection)
        for file in set(files) - needed:
            self._files.remove(file)


def needed_files(connection: Connection) -> set[str]:
    """The files of all stored versions, and those that unfinished jobs use."""
    in_use = select(jobs.c.dataset_file).where(jobs.c.state.in_(ACTIVE))
    return set(filter(None, connection.scalars(union(select(datasets.c.file), in_use))))


def _replaced(before: float | None = None) -> ColumnElement[bool]:
    later = datasets.alias()
    newer = select(later).where(
        later.c.name == datasets.c.name, later.c.version > datasets.c.version
    )
    return (newer if before is None else newer.where(later.c.created_at < before)).exists()


def _missing(connection: Connection, name: str) -> NotFoundError:
    known = connection.scalars(select(datasets.c.name).distinct().limit(50)).all()
    if not known:
        return NotFoundError(f"unknown dataset {name[:120]!r}; none has been uploaded yet")
    return NotFoundError(unknown("dataset", name, known))
