"""What runs on a Dask worker. It keeps each study's data and code, so that they travel once."""

import pickle
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock

from distributed import get_worker

from halfstep.studies.analysis.losses import Losses
from halfstep.studies.runners.devices import DevicePool, visible_devices
from halfstep.studies.runners.interface import Monitor, Work
from halfstep.studies.search.tasks import Task

# A study that is killed cannot ask to be forgotten. One that is dropped too soon is sent again.
MOST_KEPT = 16

_kept: dict[str, bytes | Work] = {}
_answers: dict[str, SimpleQueue[bool]] = {}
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
    state = worker.state.tasks[worker.get_current_task()]

    def cancelled() -> bool:
        # Dask cannot stop a running task, but it marks one whose client gave it up, or died.
        return bool(state.state == "cancelled")

    def send(task: Task, losses: Losses, question: str | None = None) -> None:
        worker.log_event(key, [worker.address, question, pickle.dumps((task, losses))])

    def report(task: Task, losses: Losses) -> bool:
        question = uuid.uuid4().hex
        answers = _answers[question] = SimpleQueue()
        send(task, losses, question)
        try:
            while not cancelled():
                with suppress(Empty):
                    return answers.get(timeout=0.1)
            return False
        finally:
            del _answers[question]

    return True, work(pickle.loads(pickled_item), Monitor(cancelled, report, send))


def answer(question: str, goes_on: bool) -> None:
    """Tell a trial that has reported whether it goes on."""
    if answers := _answers.get(question):
        answers.put(goes_on)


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
