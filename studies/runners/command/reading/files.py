"""Follows the log files that a trial writes, and nothing that they held before it."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO

from halfstep.studies.runners.command.reading.formats import Events, Format, NotALog, format_of
from halfstep.studies.runners.command.reading.labels import Reading
from halfstep.studies.runners.command.reading.records import Fields, Record
from halfstep.studies.runners.command.workspace import ENVIRONMENT_MARKS, NEVER_COPIED

POLL_SECONDS = 0.25
IDLE = 50
"""Folders are left alone for this many times as long as it took to list them."""
MOST_ENTRIES = 2000
"""A folder that starts with more holds data."""
MOST_RECORDS = 1000
"""A file with no loss in so many records is no log."""
BLOCK, SAMPLE = 2**18, 256

_LOG_NAME = re.compile(r"log(?!it)|loss|metric|history|progress|curve|scalars")

Stamp = tuple[int, int]
"""A file's size, and when it last changed."""


class LogFiles:
    """The files under some folders. Make it before the trial starts."""

    def __init__(self, folders: Iterable[Path], metric: str | None) -> None:
        self._folders, self._metric = list(folders), metric
        self._left_out: set[str] = set()
        self._files: dict[Path, LogFile] = {}
        for path, stamp in self._listing(first=True):
            with suppress(OSError):
                self._files[path] = LogFile(path, metric).past(stamp)
        self._old = {file.stamp for file in self._files.values()}
        self._due = 0.0

    def read(self, *, ended: bool = False) -> Iterator[tuple["LogFile", list[Reading]]]:
        """The readings of each new record."""
        began = time.monotonic()
        if began < self._due and not ended:
            return
        listing = sorted(self._listing())
        self._due = began + max(POLL_SECONDS, IDLE * (time.monotonic() - began))
        for path, stamp in listing:
            with suppress(OSError):  # It may be gone by now.
                if path not in self._files:
                    file = LogFile(path, self._metric)
                    # An old log that the script has moved or copied.
                    self._files[path] = file.past(stamp) if stamp in self._old else file
                file = self._files[path]
                yield from ((file, readings) for readings in file.read(stamp, ended=ended))

    def _listing(self, *, first: bool = False) -> Iterator[tuple[Path, Stamp]]:
        pending = list(map(str, self._folders))
        while pending:
            if (folder := pending.pop()) in self._left_out:
                continue
            with suppress(OSError), os.scandir(folder) as scan:
                entries = list(islice(scan, MOST_ENTRIES + 1))
                is_environment = any(entry.name in ENVIRONMENT_MARKS for entry in entries)
                if is_environment or (first and len(entries) > MOST_ENTRIES):
                    self._left_out.add(folder)
                    continue
                for entry in chain(entries, scan):
                    if entry.is_dir(follow_symlinks=False):
                        pending += [] if entry.name in NEVER_COPIED else [entry.path]
                    elif format_of(entry.name) and entry.is_file(follow_symlinks=False):
                        status = entry.stat()
                        yield Path(entry), (status.st_size, status.st_mtime_ns)


class LogFile:
    """One file, which may grow or be written anew."""

    def __init__(self, path: Path, metric: str | None) -> None:
        kind = format_of(path.name)
        assert kind
        self.path, self._kind, self._metric = path, kind, metric
        self.name = "TensorBoard's events" if kind is Events else path.name
        self.stamp: Stamp | None = None
        self._offset, self._sample = 0, b""
        self._old: Stamp | None = None
        """What it was before the trial, until the trial writes to it."""
        self._first, self._taken = "", 0
        self._restart()

    def _restart(self) -> None:
        self._format: Format | None = self._kind()
        # TensorBoard parts runs by folders, such as Keras's `train` and `validation`.
        place = (self.path.parent.name if self._kind is Events else self.path.stem).lower()
        is_log = self._kind is Events or bool(_LOG_NAME.search(place))
        self._fields = Fields(self._metric, place, is_log=is_log)
        self._offset = self._seen = self._rows = 0

    def past(self, stamp: Stamp) -> "LogFile":
        """Leave out what it holds now."""
        self.stamp = self._old = stamp
        self._offset = stamp[0]
        with self.path.open("rb") as file:
            self._sample = self._sampled(file)
        return self

    def read(self, stamp: Stamp, *, ended: bool) -> Iterator[list[Reading]]:
        """The readings of each record that is new."""
        try:
            for record in chain(self._records(stamp, ended), self._last_records(ended)):
                self._rows += 1
                if (readings := self._fields.readings(record)) and self._is_new(readings):
                    yield readings
                if self._rows > MOST_RECORDS and not self._seen and self._kind is not Events:
                    raise NotALog
        except NotALog:
            self._format = None

    def _records(self, stamp: Stamp, ended: bool) -> Iterator[Record]:
        if stamp == self._old or (stamp == self.stamp and not self._old):
            return
        with self.path.open("rb") as file:
            grew = stamp[0] >= self._offset and self._sampled(file) == self._sample
            if self._old and grew and stamp[0] == self._offset:
                # Only touched so far, or else written anew with the same bytes.
                if not ended:
                    return
                grew = False
            if not grew:
                self._restart()
            elif self._old and self._format:
                file.seek(0)  # For its header.
                with suppress(NotALog):
                    list(self._format.records(file.read(min(self._offset, BLOCK))))
                self._format.skip_rest()
            self.stamp, self._old = stamp, None
            file.seek(self._offset)
            try:
                while self._format and (data := file.read(min(BLOCK, stamp[0] - self._offset))):
                    self._offset += len(data)
                    yield from self._format.records(data)
            finally:
                self._sample = self._sampled(file)

    def _last_records(self, ended: bool) -> Iterator[Record]:
        if ended and self._format:
            yield from self._format.last_records()

    def _sampled(self, file: IO[bytes]) -> bytes:
        """The first and last bytes that have been read, which show whether it was rewritten."""
        size = min(SAMPLE, self._offset)
        file.seek(0)
        first = file.read(size)
        file.seek(self._offset - size)
        return first + file.read(size)

    def _is_new(self, readings: list[Reading]) -> bool:
        """A script may write its whole history again after each epoch."""
        self._seen += 1
        if self._seen == 1 and repr(readings) != self._first:
            self._first, self._taken = repr(readings), 0
        is_new, self._taken = self._seen > self._taken, max(self._seen, self._taken)
        return is_new
