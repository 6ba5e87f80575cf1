"""What runs on a Dask worker. It keeps each study's data and code, so that they travel once."""

import math
import os
import pickle
import tempfile
import uuid
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock
from typing import NamedTuple

from dask.system import CPU_COUNT
from distributed import get_worker

from halfstep.studies.analysis.losses import Losses
from halfstep.studies.runners.devices import DevicePool, visible_devices
from halfstep.studies.runners.interface import Monitor, Work
from halfstep.studies.search.tasks import Task

# A study that is killed cannot ask to be forgotten. One that is dropped too soon is sent again.
MOST_KEPT = 16
THREADS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Crowd(NamedTuple):
    """The most trials of a study that run at once on one worker, and on one host."""

    worker: int
    host: int


_crowd: ContextVar[Crowd] = ContextVar("crowd")
_kept: dict[str, bytes | Work] = {}
_answers: dict[str, SimpleQueue[bool]] = {}
_unpickling = Lock()


def keep(key: str, pickled: bytes) -> None:
    _kept[key] = pickled
    for oldest in list(_kept)[:-MOST_KEPT]:
        forget(oldest)


def forget(key: str) -> None:
    _kept.pop(key, None)


def perform(key: str, pickled_item: bytes, *crowd: int) -> tuple[bool, object]:
    """Apply the kept work to an item. Without it, answer False and this worker's address."""
    worker = get_worker()
    with _unpickling:
        if isinstance(work := _kept.get(key), bytes):
            work = _kept[key] = pickle.loads(work)
    if work is None:
        return False, worker.address
    _crowd.set(Crowd(*crowd))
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
    """A task that holds some of a host's GPUs, or part of one, sees those alone."""
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    share = float((task.resource_restrictions or {}).get("GPU", 0))
    visible, count = visible_devices() if share else [], max(math.ceil(share), 1)
    sets = [",".join(visible[k : k + count]) for k in range(0, len(visible) - count + 1, count)]
    # Not the worker's own folder: the other workers of its host see the same GPUs.
    folder = Path(tempfile.gettempdir(), f"halfstep-{Path.home().name}", "devices")
    return DevicePool(sets * int(count / share) if share else [], folder)


def thread_limits(chosen: str | None = None) -> dict[str, str]:
    """The variables that give a trial its share of the cores, or the count that the user chose."""
    crowd = _crowd.get()
    share = max(min(CPU_COUNT // crowd.worker, (os.cpu_count() or 1) // crowd.host), 1)
    # A nanny sets each to 1, which suits Dask's own small tasks.
    unchosen = (None, "1") if get_worker().nanny else (None,)
    given = {name: os.environ[name] for name in THREADS if os.environ.get(name) not in unchosen}
    count = chosen or given.get("OMP_NUM_THREADS") or str(share)
    return {name: count for name in THREADS if name not in given}
