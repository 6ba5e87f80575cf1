"""A pool of GPUs, shared through lock files by every job of one home."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from filelock import FileLock, Timeout

from halfstep.optimizers.errors import InputError

JOB_VARIABLES = ("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID")


def visible_devices() -> list[str]:
    """The GPUs that this process may use."""
    allocated = _allocated()
    return list(_serial_numbers()) if allocated is None else allocated


class DevicePool:
    """Hands each device to one trial at a time; a device listed twice serves two.

    An entry such as "0,1" is several GPUs for one trial. None lies outside `CUDA_VISIBLE_DEVICES`.
    """

    def __init__(self, devices: Sequence[str], folder: Path) -> None:
        self.devices = _within_allocation(devices)
        serial_numbers = _serial_numbers() if devices else {}
        # A home is often shared by hosts, and a batch system calls each job's first GPU "0".
        place = [socket.gethostname(), *(os.environ.get(name) for name in JOB_VARIABLES)]
        self._locks = []
        for index, device in enumerate(self.devices):
            gpus = [serial_numbers.get(name, (place, name)) for name in device.split(",")]
            share = self.devices[:index].count(device)
            self._locks.append(
                folder / f"{sha256(repr(gpus).encode()).hexdigest()[:16]}.{share}.lock"
            )

    @contextmanager
    def take(self, cancelled: Callable[[], bool]) -> Iterator[str | None]:
        """Wait for a free device. Gives None if the pool is empty, or the wait was cancelled."""
        while self.devices and not cancelled():
            for device, path in zip(self.devices, self._locks, strict=True):
                lock = FileLock(path)
                try:
                    held = lock.acquire(blocking=False)
                except Timeout:
                    continue
                with held:
                    yield device
                return
            time.sleep(0.1)
        yield None


def _allocated() -> list[str] | None:
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return None
    return [name for name in listed.replace(" ", "").split(",") if name not in ("", "-1")]


def _within_allocation(devices: Sequence[str]) -> list[str]:
    """Names that are not in the allocation count within it, as `cuda:0` and `cuda:1` do."""
    allocated, names = _allocated(), {name for device in devices for name in device.split(",")}
    if not allocated or names <= set(allocated):
        return list(devices)
    by_place = {str(place): name for place, name in enumerate(allocated)}
    if not names <= by_place.keys():
        rule = f"must be among CUDA_VISIBLE_DEVICES={','.join(allocated)}, or count them from 0"
        raise InputError(f"{rule}; got {','.join(devices)}", "problem.devices")
    return [",".join(by_place[name] for name in device.split(",")) for device in devices]


def _serial_numbers() -> dict[str, str]:
    """The UUID of each GPU that the driver shows, by its index."""
    if program := shutil.which("nvidia-smi"):
        with suppress(OSError, ValueError, subprocess.SubprocessError):
            query = [program, "--query-gpu=index,uuid", "--format=csv,noheader"]
            lines = subprocess.check_output(query, text=True, timeout=30).splitlines()
            return dict(line.split(", ") for line in lines)
    return {}
