import json
import sys
import time

import kill_storm
import pytest
import shared_storm
from live_server import LiveServer, alive, eventually
from samples import ENDLESS, commands_config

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


def test_a_job_that_is_taken_over_has_the_log_of_each_trial(tmp_path, postgres):
    url, config = (
        postgres.new_database(),
        "lease_seconds = 2\n" + commands_config(tmp_path / "code"),
    )
    search = {"name": "random", "trials": 16}
    with LiveServer(tmp_path / "first", config, url) as first:
        job = first.client.jobs.submit(
            {"problem": {"name": "command", "command": "train"}, "search": search}
        )
        eventually(lambda: first.client.jobs.trials(job.id).total > 4)
        first.kill()
    with LiveServer(tmp_path / "second", config, url) as second:
        assert second.client.jobs.wait(job.id).attempts == 2
        for trial in second.client.jobs.trials(job.id).trials:
            assert "loss=" in second.client.jobs.log(job.id, trial.number)


def test_a_lease_from_a_clock_that_ran_ahead_has_lapsed(service):
    job = service.jobs.submit(ENDLESS)
    service.queue.claim_next()
    assert service.queue.recover([]) == []
    with service.db.write() as connection:
        connection.execute(jobs.update().values(lease_until=time.time() + 365 * 86400))
    assert service.queue.recover([]) == [job.id]


HUNGRY = """
import os, sys, time
shared = b"x" * 2**20 * int(sys.argv[1])
for _ in range(4):
    if not os.fork():
        own = b"x" * 2**20 * int(sys.argv[2])
        time.sleep(int(sys.argv[3]))
        os._exit(0)
for _ in range(4):
    os.wait()
sys.exit("all were fed")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells shared pages apart")
def test_the_memory_limit_is_for_all_of_a_jobs_processes_and_counts_a_page_once(tmp_path):
    (tmp_path / "code").mkdir()
    config = "[limits]\njob_memory_mb = 300\n"
    for name, numbers in {"own": ["0", "100", "600"], "shared": ["100", "0", "2"]}.items():
        argv = json.dumps([sys.executable, "-Sc", HUNGRY, *numbers])
        config += f"[commands.{name}]\nargv = {argv}\ncwd = '{tmp_path / 'code'}'\n"
    with LiveServer(tmp_path / "home", config) as server:
        jobs = server.client.jobs
        own, shared = (
            jobs.submit({"problem": {"name": "command", "command": name}})
            for name in ("own", "shared")
        )
        assert "more than 300 MB" in jobs.wait(own.id).error
        log = f"/api/v1/jobs/{shared.id}/trials/0/log"
        eventually(lambda: "all were fed" in server.http.get(log).text)
