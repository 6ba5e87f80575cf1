"""Two servers share a PostgreSQL. One of them is killed, and the database crashes and restarts.

    python tests/support/shared_storm.py 200 3

takes 200 jobs, and then lets an every-minute schedule fire until it has done so 3 times.
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from live_server import LiveServer, eventually
from postgres import Postgres
from samples import essence, on_table, write_table


def storm(folder, count, firings):
    """Returns how many jobs were started more than once."""
    write_table(folder / "table.csv")
    spec = on_table("table", steps=2000)
    with Postgres() as postgres, ThreadPoolExecutor(4) as pool:
        url, config = postgres.new_database(), "workers = 2\nlease_seconds = 3"
        with (
            LiveServer(folder / "one", config, url) as one,
            LiveServer(folder / "two", config, url) as two,
        ):
            two.client.datasets.put("table", folder / "table.csv")
            client = one.client
            truth = essence(client, client.tune(spec).optuna_study)
            client.schedules.put("minutely", "* * * * *", spec)

            def submit(number):
                return (one, two)[number % 2].client.jobs.submit({**spec, "name": f"n{number}"}).id

            def done():
                return len(client.jobs.list(state="succeeded", limit=1000).jobs)

            submitted = pool.map(submit, range(count))
            eventually(lambda: done() > count // 4 and two.job_processes(), 300)
            two.kill()
            two.start()
            ids = list(submitted)
            late = pool.map(submit, range(count, count + 8))
            eventually(one.job_processes)
            postgres.stop()
            postgres.start()

            ended = [client.jobs.wait(job_id) for job_id in [*ids, *late]]
            assert [essence(client, job.id) for job in ended] == [truth] * len(ended)
            names = [job.name for job in client.jobs.list(limit=1000).jobs if job.name]
            assert sorted(names) == sorted(f"n{number}" for number in range(len(ended)))
            check_schedule(client, firings)
    return sum(job.attempts > 1 for job in ended)


def check_schedule(client, firings):
    eventually(lambda: len(client.schedules.history("minutely").jobs) >= firings, 90 * firings, 1)
    client.schedules.pause("minutely")
    runs = [client.jobs.wait(job.id) for job in client.schedules.history("minutely").jobs]
    assert [job.state for job in runs] == ["succeeded"] * len(runs)
    minutes = [int(job.created_at.timestamp() // 60) for job in runs]
    assert len(set(minutes)) == len(minutes), minutes


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        again = storm(Path(scratch), int(sys.argv[1]), int(sys.argv[2]))
    print(f"Nothing was lost or doubled. {again} jobs were started more than once.")
