"""A trial's log: its output as printed, without secrets or the middle of a flood."""

import re
from collections import deque
from collections.abc import Collection
from pathlib import Path
from typing import Self

from halfstep.studies.storage.masking import StreamMask

HEAD_BYTES = 2**23
TAIL_BYTES = 2**20
SHOWN_LINES = 10

COLOUR = re.compile(r"\x1b\[[0-?]{0,40}[@-~]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def trial_name(number: int, size: float | None = None) -> str:
    """What a trial's log and its output folder are called."""
    return str(number) if size is None else f"{size:.15g}-{number}"


def log_path(folder: Path, name: str) -> Path:
    """Where a job's folder keeps the log of one trial."""
    return folder / "logs" / f"{name}.log"


class Log:
    """Writes the first `HEAD_BYTES` as they come, and the last `TAIL_BYTES` at the end."""

    def __init__(self, path: Path, secrets: Collection[str] = ()) -> None:
        self._mask = StreamMask(secrets)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("wb", buffering=0)
        self._size = 0
        self._tail: deque[bytes] = deque()
        self._tail_size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._file:
            self._keep(self._mask.held)
            if self._size > HEAD_BYTES:
                tail = b"".join(self._tail)[HEAD_BYTES - self._size :]
                if missing := self._size - HEAD_BYTES - len(tail):
                    self._file.write(f"\n[{missing:,} bytes left out]\n".encode())
                self._file.write(tail)

    def write(self, chunk: bytes) -> None:
        self._keep(self._mask.passes(chunk))

    def _keep(self, chunk: bytes) -> None:
        if not chunk:
            return
        self._file.write(chunk[: max(HEAD_BYTES - self._size, 0)])
        self._size += len(chunk)
        self._tail.append(chunk)
        self._tail_size += len(chunk)
        while self._tail_size - len(self._tail[0]) >= TAIL_BYTES:
            self._tail_size -= len(self._tail.popleft())

    def last_lines(self) -> list[str]:
        """The end of the output as plain text, fit to quote in a message."""
        end = b"".join([*self._tail, self._mask.held])[-(2**14) :]
        text = COLOUR.sub("", end.decode(errors="replace"))
        lines = (_CONTROL.sub("", line).rstrip()[:300] for line in text.splitlines())
        return [line for line in lines if line][-SHOWN_LINES:]
