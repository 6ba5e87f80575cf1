"""Sends what a process sees to halfstep, through a file, which any launcher's child can reach."""

from __future__ import annotations

import json
import os
from contextlib import suppress

FOLDER = os.environ.get("HALFSTEP_HOOK_FOLDER", "")

_files: dict[int, int] = {}


def send(record: object) -> None:
    """Append a line. If the trial is over, and its folder gone, nobody listens."""
    pid = os.getpid()
    with suppress(OSError):
        if pid not in _files:
            _files[pid] = os.open(f"{FOLDER}/{pid}", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        os.write(_files[pid], f"{json.dumps(record)}\n".encode())
