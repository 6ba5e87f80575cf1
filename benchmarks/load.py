"""The server under load. Name a part to run only that: see `PARTS`."""

import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import psutil
from measuring import header, median_time, row, timed
from sqlalchemy import select

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from live_server import LiveServer, alive, eventually
from postgres import Postgres, programs
from samples import ENDLESS, QUICK

from halfstep.service.core import Service
from halfstep.service.db.tables import jobs
from halfstep.service.home import Home
from halfstep.studies import tune
from halfstep.studies.storage.optuna_rows import STUDIES, STUDY_PARTS


def seconds_of(call, *arguments):
    return timed(call, *arguments)[1]


def median_ms(call, repeats):
    call()
    return 1000 * median_time(call, repeats)[1]


def control(folder):
    """How soon the server answers, cancels and recovers while every core computes."""
    with LiveServer(folder / "control") as server:
        client = server.client

        def computing():
            job = client.jobs.submit(ENDLESS)
            eventually(lambda: client.jobs.get(job.id).progress.message == "searching")
            return job.id

        busy = [computing() for _ in range(psutil.cpu_count())]
        health = sorted(1000 * seconds_of(server.http.get, "/healthz") for _ in range(1000))
        row(
            "/healthz with every core busy",
            f"median {health[500]:.1f} ms, worst {health[-1]:.1f} ms",
        )
        cancels = []
        for _ in range(10):
            processes = server.job_processes()
            cancels.append(seconds_of(client.jobs.cancel, busy.pop()))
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

        seconds = seconds_of(lambda: list(pool.map(submit, range(1000))))
        page = server.client.jobs.list(limit=1000)
        once = {job.name for job in page.jobs if (job.state, job.attempts) == ("succeeded", 1)}
        doubled = "none doubled" if page.next is None else "SOME DOUBLED"
        outcome = f"{len(once):,} succeeded, {doubled}, statuses {dict(statuses)}"
        row("1,000 jobs from 32 clients", f"{outcome}, {1000 / seconds:.0f} a second")
        sizes = ", ".join(f"{memory[number]:.0f}" for number in (99, 499, 999))
        row("the server's memory after 100, 500 and 1,000", f"{sizes} MB")


def copy_job(service, numbers):
    """Store the first job again, under each of these ids."""
    with service.db.write() as connection:
        real = {**connection.execute(jobs.select().limit(1)).mappings().one()}
        real |= {"number": None, "idempotency_key": None}
        connection.execute(jobs.insert(), [{**real, "id": f"{n}"} for n in numbers])


def copy_study(service, numbers):
    """Store the first study again, without its trials, for the jobs of these ids."""
    with service.trials.engine.begin() as connection:
        studies = [{"study_id": n + 1, "study_name": f"{n}"} for n in numbers]
        connection.execute(STUDIES.insert(), studies)
        for part in STUDY_PARTS:
            columns = [column for column in part.c if not column.primary_key]
            real = connection.execute(select(*columns).where(part.c.study_id == 1)).mappings().all()
            copies = [{**each, "study_id": n + 1} for n in numbers for each in real]
            connection.execute(part.insert(), copies)


def listing(folder):
    """A page of jobs, as the number stored grows by copies of one real job's row."""
    with LiveServer(folder / "listing") as server, Service(Home(server.home)) as service:
        server.client.tune(QUICK)
        times = []
        for stored, count in pairwise((1, 1000, 10_000, 100_000)):
            copy_job(service, range(stored, count))
            times.append(median_ms(lambda: server.http.get("/api/v1/jobs"), 200))
        shown = ", ".join(f"{ms:.1f}" for ms in times)
        row(
            "listing at 1,000, 10,000 and 100,000 jobs",
            f"{shown} ms: ratio {times[1] / times[0]:.2f}, {times[2] / times[1]:.2f}",
        )


def dashboard(folder, count=10_000):
    """The two requests behind the Optuna dashboard's pages."""
    with LiveServer(folder / "dashboard") as server, Service(Home(server.home)) as service:
        server.client.tune(QUICK)
        server.http.get("/api/studies/1")
        process = psutil.Process(server.process.pid)
        before = process.memory_info().rss
        copy_job(service, range(1, count))
        copy_study(service, range(1, count))
        for what, path in ("list", "/api/studies"), ("page of a study", "/api/studies/1"):
            reply, seconds = median_time(lambda path=path: server.http.get(path).raise_for_status())
            added = (process.memory_info().rss - before) / 1e6
            sent = len(reply.content) / 1e6
            figures = f"{seconds:.2f} s, {sent:.1f} MB sent, {added:.0f} MB of memory added"
            row(f"the Optuna dashboard's {what}, at {count:,} jobs", figures)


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


PARTS = control, flood, listing, dashboard, databases

if __name__ == "__main__":
    header("what", "measured")
    with tempfile.TemporaryDirectory() as scratch:
        for part in PARTS:
            if sys.argv[1:] in ([], [part.__name__]):
                part(Path(scratch))
