"""Linux's Landlock, which lets a process without privileges limit where its children write."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_NO_NEW_PRIVILEGES = 38

_WRITE_FILE, _TRUNCATE = 1 << 1, 1 << 14
_CHANGE_FOLDER = sum(1 << bit for bit in range(4, 14))  # Remove, make, link and rename.


def available() -> bool:
    """Version 1, before Linux 5.19, will not do: it forbids moving a file to another folder."""
    return _version() >= 2


def restrict_thread(writable: Iterable[Path]) -> None:
    """Let this thread, and all that it starts, write only beneath `writable`. It is for good."""
    to_files = _WRITE_FILE | (_TRUNCATE if _version() >= 3 else 0)
    ruleset = _call(_CREATE_RULESET, struct.pack("=Q", to_files | _CHANGE_FOLDER), 8, 0)
    try:
        for path in writable:
            rights = to_files | (_CHANGE_FOLDER if path.is_dir() else 0)
            place = os.open(path, os.O_PATH)
            try:
                _call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, place), 0)
            finally:
                os.close(place)
        _libc().prctl(*map(ctypes.c_ulong, (_NO_NEW_PRIVILEGES, 1, 0, 0, 0)))
        _call(_RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


@cache
def _version() -> int:
    try:
        return _call(_CREATE_RULESET, 0, 0, _ASK_VERSION) if sys.platform == "linux" else 0
    except OSError:
        return 0


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(*arguments: int | bytes) -> int:
    result: int = _libc().syscall(
        *(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)
    )
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result
