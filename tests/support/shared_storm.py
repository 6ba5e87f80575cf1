"""Two servers share a PostgreSQL. One of them is killed, and the database crashes and restarts.

    python tests/support/shared_storm.py 200 3

takes 200 jobs, and then lets an every-minute schedule fire until it has done so 3 times.
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path

from live_server import LiveServer, eventually
from postgres import Postgres
from samples import essence, on_table, write_table


def storm(folder, jobs, firings):
    """Returns how many jobs were accepted, and how many of them were started more than once."""
    write_table(folder / "table.csv")
    spec, numbers = on_table("table", steps=4000), count()
    config = "workers = 2\nlease_seconds = 3"
    with (
        Postgres() as postgres,
        LiveServer(folder / "one", config, url := postgres.new_database()) as one,
        LiveServer(folder / "two", config, url) as two,
        ThreadPoolExecutor(8) as pool,
    ):
        client, submissions = one.client, []
        two.client.datasets.put("table", folder / "table.csv")
        truth = essence(client, client.tune(spec).optuna_study)
        client.schedules.put("minutely", "* * * * *", spec)

        def submit(how_many):
            for number in islice(numbers, how_many):
                target = (one, two)[number % 2].client
                submissions.append(pool.submit(target.jobs.submit, {**spec, "name": f"n{number}"}))

        def is_busy(server):
            if all(submission.done() for submission in submissions):
                submit(2)
            return client.jobs.list(state="running").jobs and server.job_processes()

        submit(jobs // 2)
        eventually(lambda: submissions[jobs // 4].done() and is_busy(two), 120)
        two.kill()
        two.start()
        submit(jobs // 2)
        eventually(lambda: submissions[-jobs // 4].done() and is_busy(one), 120)
        postgres.stop()
        postgres.start()

        ended = [client.jobs.wait(submission.result().id) for submission in submissions]
        assert [essence(client, job.id) for job in ended] == [truth] * len(ended)
        names = [job.name for job in client.jobs.list(limit=1000).jobs if job.name]
        assert sorted(names) == sorted(f"n{number}" for number in range(len(ended)))
        check_schedule(client, firings)
    return len(ended), sum(job.attempts > 1 for job in ended)


def check_schedule(client, firings):
    eventually(lambda: len(client.schedules.history("minutely").jobs) >= firings, 90 * firings, 1)
    client.schedules.pause("minutely")
    runs = [client.jobs.wait(job.id) for job in client.schedules.history("minutely").jobs]
    assert [job.state for job in runs] == ["succeeded"] * len(runs)
    minutes = [int(job.created_at.timestamp() // 60) for job in runs]
    assert len(set(minutes)) == len(minutes), minutes


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        jobs, again = storm(Path(scratch), int(sys.argv[1]), int(sys.argv[2]))
    print(f"Of {jobs} jobs none was lost or doubled; {again} were started more than once.")
