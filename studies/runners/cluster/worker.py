"""What runs on a Dask worker. It keeps each study's data and code, so that they travel once."""

import pickle
from pathlib import Path
from threading import Lock

from distributed import get_worker

from halfstep.studies.runners.devices import DevicePool, visible_devices
from halfstep.studies.runners.interface import Work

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


def scratch_folder() -> Path:
    """This worker's own folder."""
    return Path(get_worker().local_directory)


def device_pool() -> DevicePool:
    """A task that holds one of a worker's GPUs, or part of one, sees that one alone."""
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    share = float((task.resource_restrictions or {}).get("GPU", 0))
    devices = visible_devices() * int(1 / share) if share else []
    return DevicePool(devices, scratch_folder() / "devices")
