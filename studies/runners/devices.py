"""A pool of GPUs, shared through lock files by every job of one home."""

import os
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock, Timeout


def visible_devices() -> list[str]:
    """The GPUs that this process may use."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [name for name in listed.replace(" ", "").split(",") if name not in ("", "-1")]
    if program := shutil.which("nvidia-smi"):
        with suppress(OSError, subprocess.SubprocessError):
            query = [program, "--query-gpu=index", "--format=csv,noheader"]
            return subprocess.check_output(query, text=True, timeout=30).split()
    return []


@dataclass(frozen=True)
class DevicePool:
    """Hands each device to one trial at a time; a device listed twice serves two."""

    devices: list[str]
    folder: Path

    @contextmanager
    def take(self, cancelled: Callable[[], bool]) -> Iterator[str | None]:
        """Wait for a free device. Gives None if the pool is empty, or the wait was cancelled."""
        while self.devices and not cancelled():
            for place, device in enumerate(self.devices):
                share = self.devices[:place].count(device)
                lock = FileLock(self.folder / f"{quote(device, safe='')}.{share}.lock")
                try:
                    held = lock.acquire(blocking=False)
                except Timeout:
                    continue
                with held:
                    yield device
                return
            time.sleep(0.1)
        yield None
