"""Reads users' files outside the server's process, where they cannot stall or sink it."""

import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from halfstep.optimizers.cores import usable_cores
from halfstep.optimizers.errors import InputError
from halfstep.service.execution.processes import CONTEXT, Child, describe_status

_AT_ONCE = threading.Semaphore(2 * usable_cores())


def read_apart(most_memory: int, path: Path | None, work: Callable[[], Any]) -> Any:
    """Return or raise what `work` does. It stays in this process only if it has no file."""
    if path is None:
        return work()
    ours, theirs = CONTEXT.Pipe(duplex=False)
    with _AT_ONCE, ours, theirs:
        child = Child(_reply, work, theirs)
        too_large = False
        while not (too_large or child.wait(0.2, ours) or ours.poll()):
            too_large = child.takes_more_than(most_memory)
        if reply := ours.poll() and ours.recv():
            # Ending a process takes as long as reading a small file.
            threading.Thread(target=child.close).start()
        else:
            child.halt()
    if not reply:
        cause = describe_status(child.close())
        if too_large:
            cause = f"it passed {most_memory // 2**20:,} MB, the server's limits.job_memory_mb"
        raise InputError(f"the process that read it ended early: {cause}", "dataset")
    value, error = reply
    if error:
        raise error
    return value


def _reply(work: Callable[[], Any], pipe: Connection) -> None:
    try:
        pipe.send((work(), None))
    except Exception as error:
        pipe.send((None, error))
