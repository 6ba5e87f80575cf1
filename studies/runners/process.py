"""A program that is read while it runs, and that leaves no process behind."""

import contextlib
import os
import queue
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Thread
from typing import IO

from halfstep.studies.runners import landlock, process_tree

POLL_SECONDS = 0.05
DRAIN_SECONDS = 3.0
CHUNK = 2**16

# Its stdin closes when its parent dies. Until then it loads nothing, not even `site`.
_GUARD = """
import sys
wards = sys.stdin.buffer.read().split(b"\\0")[:-1]
import runpy, shutil, site
site.main()
for ward in reversed(wards):
    if ward.isdigit():
        runpy.run_path(sys.argv[1])["ProcessTree"](int(ward)).end()
    else:
        shutil.rmtree(ward, ignore_errors=True)
"""


class Program:
    """A running program, with stdout and stderr as one stream."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self.process = process
        self._tree = process_tree.ProcessTree(process.pid)
        self._chunks: queue.Queue[bytes] = queue.Queue(maxsize=16)
        self._open, self._ended = True, False
        Thread(target=self._pump, args=[process.stdout], daemon=True).start()

    def output(self) -> Iterator[bytes]:
        """Yield output until the program ends; while it is quiet, an empty chunk now and then."""
        while self.process.poll() is None:
            if self._open:
                yield self._next(POLL_SECONDS)
            else:
                self._wait(POLL_SECONDS)
                yield b""
        yield from self.end()

    def end(self) -> Iterator[bytes]:
        """End the program and all that it started, and yield what is left of their output."""
        if not self._ended:
            self._tree.end(self._wait)
            self.process.wait()
            self._ended = True
        # A daemon that left the family may hold the pipe for ever, and even write to it.
        deadline = time.monotonic() + DRAIN_SECONDS
        for _ in range(1000):
            if not self._open or not (chunk := self._next(max(deadline - time.monotonic(), 0))):
                break
            yield chunk
        self._open = False

    def _wait(self, seconds: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)

    def _next(self, seconds: float) -> bytes:
        try:
            chunk = self._chunks.get(timeout=seconds)
        except queue.Empty:
            return b""
        self._open = bool(chunk)
        return chunk

    def _pump(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(CHUNK):
                self._chunks.put(chunk)
                if len(chunk) < CHUNK // 8:
                    time.sleep(0.005)  # Waking a reader for each line would slow the writer.
        self._chunks.put(b"")


class Guard:
    """Has another process end a program and remove its folders, should this one be killed."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._pipe = pipe

    @contextlib.contextmanager
    def folder(self, path: Path) -> Iterator[Path]:
        """Make a private folder, for the length of the block."""
        self._pipe.write(os.fsencode(path.absolute()) + b"\0")
        path.mkdir(mode=0o700)
        try:
            yield path.resolve()
        finally:
            shutil.rmtree(path, ignore_errors=True)

    @contextlib.contextmanager
    def started(
        self,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        writable: Sequence[Path] | None = None,
    ) -> Iterator[Program]:
        """Run `argv` with no shell, until the block ends. It can write only to `writable`."""

        def start() -> "subprocess.Popen[bytes]":
            if writable is not None:
                landlock.restrict_thread(writable)
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                bufsize=0,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            self._pipe.write(b"%d\0" % process.pid)
            return process

        with ThreadPoolExecutor(1) as thread:  # The restriction ends with its thread.
            program = Program(thread.submit(start).result())
        try:
            yield program
        finally:
            for _ in program.end():
                pass


@contextlib.contextmanager
def guarded() -> Iterator[Guard]:
    """A guard for the length of the block."""
    argv = [sys.executable, "-SPc", _GUARD, process_tree.__file__]
    with subprocess.Popen(argv, bufsize=0, stdin=subprocess.PIPE, start_new_session=True) as guard:
        assert guard.stdin
        try:
            yield Guard(guard.stdin)
        finally:
            guard.kill()
