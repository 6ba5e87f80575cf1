"""Ends a process with all that it started.

A guard process runs this file by its path, so it imports nothing of halfstep.
"""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import psutil

GRACE_SECONDS = 0.5


class ProcessTree:
    """A process that leads its own group, and its descendants."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._root: psutil.Process | None = None
        with suppress(psutil.Error):
            self._root = psutil.Process(pid)

    def members(self) -> list[psutil.Process]:
        """The process and, as of now, its descendants."""
        with suppress(psutil.Error):
            # Looking for children reads every process of the machine.
            if self._root and self._root.is_running():
                return [self._root, *self._root.children(recursive=True)]
        return []

    def end(
        self, wait: Callable[[float], object] = time.sleep, *, ask_only_root: bool = False
    ) -> None:
        """Ask them to stop, `wait` for some seconds of grace, and kill them.

        `ask_only_root` is for a process that stops its descendants itself.
        """
        # Once the root has gone, its descendants can no longer be found from it.
        members = self.members()
        if not ask_only_root:
            self._signal_group(force=False)
        for member in members[:1] if ask_only_root else members:
            with suppress(psutil.Error):
                member.terminate()
        wait(GRACE_SECONDS)
        self.kill()
        kill_all(members)

    def kill(self) -> None:
        """Kill them now."""
        members = self.members()
        self._signal_group(force=True)
        kill_all(members)

    def _signal_group(self, *, force: bool) -> None:
        # The group holds orphans; the members, those who left the group, as torchrun's workers do.
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._pid, signal.SIGKILL if force else signal.SIGTERM)


def kill_all(processes: Iterable[psutil.Process]) -> None:
    """Kill those that are still there."""
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
