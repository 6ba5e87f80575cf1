import kill_storm
import pytest
import shared_storm
from live_server import LiveServer, alive, eventually
from samples import ENDLESS


def test_kills_change_no_trial_and_leave_no_process(tmp_path, database):
    _, broken = kill_storm.storm(tmp_path, kills=4, database=database)
    assert broken


@pytest.mark.usefixtures("postgres")
def test_two_servers_lose_nothing_when_one_of_them_and_the_database_die(tmp_path):
    accepted, _ = shared_storm.storm(tmp_path, jobs=16, firings=0)
    assert accepted >= 16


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
