"""A trial's scratch folder, which does not outlast it even if everything is killed."""

import secrets
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from halfstep.studies.runners.process import Guard


@contextmanager
def scratch(within: Path, guard: Guard) -> Iterator[Path]:
    """A new folder. Those that nobody holds any longer, as after a power cut, are removed first."""
    # Some network file systems keep each machine's locks to itself.
    prefix = f"{socket.gethostname()}~"
    within.mkdir(parents=True, exist_ok=True)
    for lock in within.glob(f"{prefix}*.lock"):
        with suppress(Timeout), _held(lock):
            shutil.rmtree(lock.with_suffix(""), ignore_errors=True)
    name = prefix + secrets.token_hex(6)
    with _held(within / f"{name}.lock", wait=True), guard.folder(within / name) as folder:
        yield folder


@contextmanager
def _held(lock: Path, *, wait: bool = False) -> Iterator[None]:
    with FileLock(lock, blocking=wait):
        yield
    with suppress(OSError):
        lock.unlink()
