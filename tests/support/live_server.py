"""A real `halfstep serve` process on loopback, with a home of its own.

with LiveServer(tmp_path / "home", config="workers = 1") as server:
    server.client.tune({"problem": "rosenbrock"})     # the Python client
    server.http.get("/api/v1/jobs")                   # plain HTTP, with the token
    page.goto(server.link)                            # the link that it printed
"""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil

from halfstep.service.client import Client

HALFSTEP = [sys.executable, "-m", "halfstep.service.cli"]
TOKEN = "token-of-the-tests"


def environment(home, **more):
    """This process's environment, without any halfstep setting of the person who runs it."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith("HALFSTEP_")}
    return {**kept, "HALFSTEP_HOME": str(home), **more}


def eventually(condition, seconds=60, pause=0.02):
    """Wait until `condition()` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(pause)
    return value


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class LiveServer:
    def __init__(self, home, config="", database=None, arguments=(), token=TOKEN):
        self.home, self.token, self.arguments, self.port = Path(home), token, arguments, 0
        self.home.mkdir(parents=True, exist_ok=True)
        if config:
            (self.home / "config.toml").write_text(config)
        self.wrapper = []  # A command that execs the server's.
        self.log_path = self.home.with_name(f"{self.home.name}.log")
        self.env = environment(home, HALFSTEP_TOKEN=token)
        if database:
            self.env["HALFSTEP_DATABASE_URL"] = database

    def __enter__(self):
        self.start()
        self.client = Client(self.url, self.token)
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx2.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)
        return self

    def __exit__(self, *_):
        self.client.close()
        self.http.close()
        self.stop()

    def start(self):
        """Start it, on the same port as before if there was a before."""
        command = [*self.wrapper, *HALFSTEP, "serve", "--port", str(self.port), *self.arguments]
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(
                command, env=self.env, stdout=subprocess.PIPE, stderr=log, text=True
            )
        self.printed = self.process.stdout.readline() + self.process.stdout.readline()
        found = re.search(r"(http://127\.0\.0\.1:(\d+))\S*", self.printed)
        if not found:
            self.stop()
            raise AssertionError(f"the server did not start:\n{self.log()}")
        self.link, self.url, self.port = found[0], found[1], int(found[2])

    def stop(self):
        """Ask it to shut down, and return its exit status."""
        self.process.terminate()
        try:
            self.process.communicate(timeout=30)
        finally:
            self.process.kill()
        return self.process.returncode

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        self.process.stdout = None

    def restart(self):
        self.stop()
        self.start()

    def log(self):
        return self.log_path.read_text()

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def job_processes(self):
        """The children of the forkserver."""
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                found += filter(alive, child.children())
        return found

    def run(self, *arguments):
        """Run a `halfstep` command on this server's home."""
        return subprocess.run([*HALFSTEP, *arguments], env=self.env, capture_output=True, text=True)
