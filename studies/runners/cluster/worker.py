"""What runs on a Dask worker. It keeps each study's data and code, so that they travel once."""

import pickle
from collections.abc import Callable
from threading import Lock
from typing import Any

from distributed import get_worker

from halfstep.studies.runners.code import Cancelled

Work = Callable[[Any, Cancelled], Any]

# A study that is killed cannot ask to be forgotten. One that is dropped too soon is sent again.
MOST_KEPT = 16

_kept: dict[str, bytes | Work] = {}
_unpickling = Lock()


def keep(key: str, pickled: bytes) -> None:
    _kept[key] = pickled
    for oldest in list(_kept)[:-MOST_KEPT]:
        forget(oldest)


def forget(key: str) -> None:
    _kept.pop(key, None)


def perform(key: str, pickled_item: bytes) -> tuple[bool, object]:
    """Apply the kept work to an item. Without it, answer False and this worker's address."""
    worker = get_worker()
    with _unpickling:
        if isinstance(work := _kept.get(key), bytes):
            work = _kept[key] = pickle.loads(work)
    if work is None:
        return False, worker.address
    # Dask cannot stop a running task, but it marks one whose client gave it up, or died.
    task = worker.state.tasks[worker.get_current_task()]
    return True, work(pickle.loads(pickled_item), lambda: task.state == "cancelled")


def granted(resource: str) -> float:
    """How much of one of this worker's resources the running task holds."""
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return float((task.resource_restrictions or {}).get(resource, 0))
