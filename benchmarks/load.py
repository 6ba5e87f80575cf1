"""The server under load. Name one part to run only that: control, flood, listing or databases."""

import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from live_server import LiveServer, alive, eventually
from postgres import Postgres, programs
from samples import ENDLESS, QUICK

from halfstep.service.core import Service
from halfstep.service.db.tables import jobs
from halfstep.service.home import Home
from halfstep.studies import tune


def timed(call, *arguments):
    began = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - began


def median_ms(call, repeats):
    call()
    return 1000 * statistics.median(timed(call) for _ in range(repeats))


def row(what, figure):
    print(f"| {what} | {figure} |", flush=True)


def control(folder):
    """How soon the server answers, cancels and recovers while every core computes."""
    with LiveServer(folder / "control") as server:
        client = server.client

        def computing():
            job = client.jobs.submit(ENDLESS)
            eventually(lambda: client.jobs.get(job.id).progress.message == "searching")
            return job.id

        busy = [computing() for _ in range(psutil.cpu_count())]
        health = sorted(1000 * timed(server.http.get, "/healthz") for _ in range(1000))
        row(
            "/healthz with every core busy",
            f"median {health[500]:.1f} ms, worst {health[-1]:.1f} ms",
        )
        cancels = []
        for _ in range(10):
            processes = server.job_processes()
            cancels.append(timed(client.jobs.cancel, busy.pop()))
            assert sum(map(alive, processes)) == len(busy)
            busy.append(computing())
        row("cancel, until the process is gone", f"worst of 10: {max(cancels):.2f} s")
        began = time.perf_counter()
        server.kill()
        server.start()
        eventually(lambda: client.jobs.get(busy[0]).attempts == 2 and server.job_processes())
        row(
            "from SIGKILL of the server until its jobs go on",
            f"{time.perf_counter() - began:.1f} s",
        )


def flood(folder):
    """32 clients submit 1,000 jobs, and each waits for its answer."""
    with LiveServer(folder / "flood") as server, ThreadPoolExecutor(32) as pool:
        process, statuses, memory = psutil.Process(server.process.pid), Counter(), {}

        def submit(number):
            reply = server.http.post("/api/v1/jobs?wait=600", json={**QUICK, "name": str(number)})
            statuses[reply.status_code] += 1
            memory[number] = process.memory_info().rss / 2**20

        seconds = timed(lambda: list(pool.map(submit, range(1000))))
        page = server.client.jobs.list(limit=1000)
        once = {job.name for job in page.jobs if (job.state, job.attempts) == ("succeeded", 1)}
        doubled = "none doubled" if page.next is None else "SOME DOUBLED"
        outcome = f"{len(once):,} succeeded, {doubled}, statuses {dict(statuses)}"
        row("1,000 jobs from 32 clients", f"{outcome}, {1000 / seconds:.0f} a second")
        sizes = ", ".join(f"{memory[number]:.0f}" for number in (99, 499, 999))
        row("the server's memory after 100, 500 and 1,000", f"{sizes} MB")


def listing(folder):
    """A page of jobs, as the number stored grows by copies of one real job's row."""
    with LiveServer(folder / "listing") as server, Service(Home(server.home)) as service:
        server.client.tune(QUICK)
        times, stored = [], 1
        for count in (1000, 10_000, 100_000):
            with service.db.write() as connection:
                real = {**connection.execute(jobs.select().limit(1)).mappings().one()}
                real |= {"number": None, "idempotency_key": None}
                connection.execute(
                    jobs.insert(), [{**real, "id": f"{n}"} for n in range(stored, count)]
                )
            stored = count
            times.append(median_ms(lambda: server.http.get("/api/v1/jobs"), 200))
        shown = ", ".join(f"{ms:.1f}" for ms in times)
        row(
            "listing at 1,000, 10,000 and 100,000 jobs",
            f"{shown} ms: ratio {times[1] / times[0]:.2f}, {times[2] / times[1]:.2f}",
        )


def databases(folder):
    """What a job and each of its trials cost on a server, above the same study with no storage."""
    specs = [
        {**QUICK, "search": {"name": "random", "trials": n, "refine": False}} for n in (8, 1008)
    ]
    bare = [median_ms(lambda spec=spec: tune(spec), 7) for spec in specs]

    def measure(name, url):
        with LiveServer(folder / name, database=url) as server:
            few, many = (
                median_ms(lambda spec=spec: server.http.post("/api/v1/jobs?wait=60", json=spec), 7)
                - alone
                for spec, alone in zip(specs, bare, strict=True)
            )
        row(
            f"added by the server, on {name}",
            f"{few:.0f} ms a job, {(many - few) / 1000:.2f} ms a trial",
        )

    measure("SQLite", None)
    if programs():
        with Postgres() as postgres:
            measure("PostgreSQL", postgres.new_database())


if __name__ == "__main__":
    print("| what | measured |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for part in (control, flood, listing, databases):
            if sys.argv[1:] in ([], [part.__name__]):
                part(Path(scratch))
