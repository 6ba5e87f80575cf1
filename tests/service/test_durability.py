import time

import kill_storm
import pytest
import shared_storm
from live_server import LiveServer, alive, eventually
from samples import ENDLESS

from halfstep.service.core import Service
from halfstep.service.db.tables import jobs
from halfstep.service.home import Home


def test_kills_change_no_trial_and_leave_no_process(tmp_path, database):
    _, broken = kill_storm.storm(tmp_path, kills=4, database=database)
    assert broken


@pytest.mark.usefixtures("postgres")
def test_two_servers_lose_nothing_when_one_of_them_and_the_database_die(tmp_path):
    accepted, _ = shared_storm.storm(tmp_path, jobs=16, firings=0)
    assert accepted >= 16


def test_a_process_whose_job_was_taken_over_stores_no_trial(site):
    job = site.client.jobs.submit(
        {
            "problem": {"name": "command", "command": "train"},
            "search": {"name": "random", "trials": 2000},
        }
    )
    eventually(lambda: site.client.jobs.trials(job.id).total > 10)
    with Service(Home(site.home)) as other:
        with other.db.write() as connection:
            taken = {"attempts": 99, "lease_until": time.time() + 1000}
            connection.execute(jobs.update().where(jobs.c.id == job.id).values(taken))
        # As SQLite has one writer at a time, this also waits for a save that was under way.
        other.trials.delete(job.id)
        eventually(lambda: not site.job_processes())
        assert other.trials.count(job.id) == 0


def test_a_shutdown_hands_jobs_back_and_ends_open_streams(tmp_path):
    with LiveServer(tmp_path / "home", "lease_seconds = 1000") as server:
        job = server.client.jobs.submit(ENDLESS)
        eventually(server.job_processes)
        processes = server.descendants()
        with server.http.stream("GET", f"/api/v1/jobs/{job.id}/events") as stream:
            assert server.stop() == 0
            assert b'"running"' in stream.read()
        eventually(lambda: not any(map(alive, processes)))
        assert '"error"' not in server.log()
        server.start()
        eventually(lambda: server.client.jobs.get(job.id).attempts == 2)
