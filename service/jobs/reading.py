"""Reads users' larger files outside the server's process, where they cannot stall or sink it."""

import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from halfstep.optimizers.errors import InputError
from halfstep.service.jobs.processes import CONTEXT, Child, cores, describe_status

SMALL_BYTES = 2**20

_AT_ONCE = threading.Semaphore(cores())


def read_apart(most_memory: int, path: Path | None, work: Callable[[], Any]) -> Any:
    """Return what `work` returns, or raise what it raises."""
    if path is None or path.stat().st_size < SMALL_BYTES:
        return work()
    ours, theirs = CONTEXT.Pipe(duplex=False)
    with _AT_ONCE, ours, theirs:
        child = Child(_reply, work, theirs)
        while not (child.wait(0.2, ours) or ours.poll() or child.memory() > most_memory):
            pass
        if not (reply := ours.poll() and ours.recv()):
            child.halt()
        status = child.close()
    if not reply:
        cause = f"reading it took more than {most_memory // 2**20:,} MB, or crashed"
        raise InputError(f"{cause}: {describe_status(status)}", "dataset")
    value, error = reply
    if error:
        raise error
    return value


def _reply(work: Callable[[], Any], pipe: Connection) -> None:
    try:
        pipe.send((work(), None))
    except Exception as error:
        pipe.send((None, error))
