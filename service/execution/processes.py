"""Child processes that start at once, die with their parent and leave no descendant behind."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

import psutil

from halfstep.studies.runners.process_tree import GRACE_SECONDS, ProcessTree, kill_all

MARK = "HALFSTEP_JOB"
"""Names the job in its descendants' environment, by which orphans can still be found."""

_FORKS = "forkserver" in multiprocessing.get_all_start_methods()
CONTEXT: Any = multiprocessing.get_context("forkserver" if _FORKS else "spawn")
# Starting a process polls all the others, and an exit status can be read only once.
_BOOKS = threading.Lock()


def warm_up(modules: Iterable[str]) -> None:
    """Start the process from which children are forked with their imports, and `modules`, done."""
    if _FORKS:
        from multiprocessing import forkserver

        CONTEXT.set_forkserver_preload([*modules, "halfstep.service.execution.preload"])
        forkserver.ensure_running()


class Child:
    """A process that runs `work(*arguments)`."""

    def __init__(self, work: Callable[..., object], *arguments: object) -> None:
        self._done, done = CONTEXT.Pipe(duplex=False)
        self._process = CONTEXT.Process(target=_main, args=(work, arguments, done))
        with _BOOKS, done:
            self._process.start()
        self._tree = ProcessTree(self._process.pid)

    def wait(self, seconds: float, *others: Any) -> bool:
        """Wait for its work's end, or for one of the other connections. True if it has ended."""
        ends = [self._done, self._process.sentinel]
        return any(ready in ends for ready in wait([*ends, *others], seconds))

    def takes_more_than(self, most: int) -> bool:
        """Whether it and its descendants together hold more than `most` bytes of memory."""
        members = self._tree.members()
        # The resident size is quick to read, but counts a shared page once for each process.
        return all(_total(members, measure) > most for measure in (_resident, _proportional))

    def halt(self) -> None:
        """Ask it to stop, and soon after kill it and its descendants."""
        self._tree.end(self.wait, ask_only_root=True)

    def close(self) -> int:
        """Collect the exit status, which is negative for a signal."""
        self._done.close()
        wait([self._process.sentinel])
        with _BOOKS:
            self._process.join()
            status: int = self._process.exitcode
            self._process.close()
        # Should the forkserver die, its children are reported dead while they live on.
        if status:
            self._tree.kill()
        return status


def _total(processes: Iterable[psutil.Process], measure: Callable[[psutil.Process], int]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += measure(process)
    return total


def _resident(process: psutil.Process) -> int:
    return process.memory_info().rss


def _proportional(process: psutil.Process) -> int:
    return process.memory_full_info().pss if sys.platform == "linux" else _resident(process)


def describe_status(status: int) -> str:
    """An exit status in words."""
    if status == -getattr(signal, "SIGKILL", 9):
        return "it was killed, perhaps for lack of memory"
    return f"it got signal {-status}" if status < 0 else f"it exited with status {status}"


def kill_orphans(mark: str) -> None:
    """Kill what a job's commands left running, even if it has left their process tree."""
    marked = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.environ().get(MARK) == mark and process.pid != os.getpid():
                marked.append(process)
    kill_all(marked)


def die() -> None:
    """In a child: end now, with every descendant."""
    kill_all(psutil.Process().children(recursive=True))
    if mark := os.environ.get(MARK):
        kill_orphans(mark)
    os._exit(1)


def leave() -> None:
    """In a child: stop as on Ctrl-C, and die soon whatever comes of that."""
    deadline = threading.Timer(GRACE_SECONDS, die)
    deadline.daemon = True
    deadline.start()
    os.kill(os.getpid(), signal.SIGTERM)


def _main(work: Callable[..., object], arguments: tuple[object, ...], done: Connection) -> None:
    try:
        os.environ.pop(MARK, None)
        signal.signal(signal.SIGTERM, _interrupt_once)
        if hasattr(os, "setsid"):
            os.setsid()  # Ctrl-C is for the server, which then stops its jobs in good order.
        threading.Thread(target=_watch_parent, daemon=True).start()
        work(*arguments)
    except KeyboardInterrupt:
        die()
    done.close()  # Giving back its memory takes several milliseconds more.
    os._exit(0)


def _interrupt_once(number: int, frame: object) -> None:
    signal.signal(signal.SIGTERM, lambda number, frame: None)
    raise KeyboardInterrupt


def _watch_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        leave()
