"""A real Dask scheduler and worker processes, on loopback."""

import json
import os
import subprocess
import sys
from contextlib import suppress

from live_server import eventually

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class DaskCluster:
    def __init__(self, folder, *options):
        self.folder, self.processes = folder, []
        folder.mkdir(exist_ok=True)
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file, *options)

        def address():
            with suppress(OSError, ValueError):
                return json.loads(file.read_text())["address"]

        self.address = eventually(address)

    def add_worker(self, *options, threads=2, nanny=False, **env):
        """Start a worker, in a folder that holds nothing of the study."""
        options = ["--nthreads", threads, "--local-directory", self.folder, *options]
        options.append("--nanny" if nanny else "--no-nanny")
        return self._start("worker", self.address, *options, **env)

    def log(self):
        return (self.folder / "log").read_text()

    def wait_for_workers(self, count):
        eventually(lambda: self.log().count("Registered to") >= count)

    def remove_workers(self):
        self._end(self.processes[1:])
        del self.processes[1:]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._end(self.processes)

    def _start(self, role, *options, **env):
        argv = [sys.executable, "-m", f"distributed.cli.dask_{role}", *map(str, options), *LOOPBACK]
        with (self.folder / "log").open("a") as log:
            env = {**os.environ, "OMP_NUM_THREADS": "1", "TMPDIR": str(self.folder), **env}
            process = subprocess.Popen(argv, cwd=self.folder, env=env, stdout=log, stderr=log)
        self.processes.append(process)
        return process

    @staticmethod
    def _end(processes):
        for process in processes:
            process.kill()
            process.wait()
