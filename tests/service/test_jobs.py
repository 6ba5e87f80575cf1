import json
import secrets
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from live_server import LiveServer, alive, eventually
from samples import ENDLESS, QUICK, essence, on_table, write_table

from halfstep.optimizers.errors import HalfstepError
from halfstep.service.errors import NotFoundError
from halfstep.studies import tune


def computing(server, spec=ENDLESS):
    job = server.client.jobs.submit(spec)
    eventually(lambda: server.client.jobs.get(job.id).progress.message == "searching")
    return job


def test_one_request_gives_the_closed_form_edge(server):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    reply = server.http.post("/api/v1/jobs?wait=60", content=json.dumps(QUICK), headers=form)
    job = reply.json()
    assert (reply.status_code, job["state"], job["error"]) == (202, "succeeded", None)
    assert job["result"]["gamma_div"] == pytest.approx(0.2, rel=0.02)
    assert server.http.get(reply.headers["Location"]).json() == job


def test_a_server_gives_the_trials_and_answer_of_a_python_call(server):
    spec = {**QUICK, "search": "hyperband"}
    here, there = tune(spec), server.client.tune(spec)
    assert (there.recommended, there.gamma_div) == (here.recommended, here.gamma_div)
    assert [(t.step_size, t.verdict, t.loss) for t in there.history] == [
        (t.step_size, t.verdict, t.loss) for t in here.history
    ]


def test_a_run_is_whole_in_its_job_and_short_in_the_list(server):
    optimizer = {"name": "gd", "step_size": 0.1}
    problem = {"name": "quadratic", "eigenvalues": [1], "x0": [1]}
    spec = {"kind": "run", "problem": problem, "optimizer": optimizer, "steps": 10}
    job = server.client.jobs.wait(server.client.jobs.submit(spec).id)
    assert job.result["x"] == pytest.approx([0.9**10])
    [listed] = server.client.jobs.list(text=job.id).jobs
    assert listed.result["loss"] == job.result["loss"]
    assert "trace" not in listed.result


def test_trials_come_in_pages(server):
    result = server.client.tune(QUICK)
    url = f"/api/v1/jobs/{result.optuna_study}/trials"
    page = server.http.get(url, params={"offset": 2, "limit": 3}).json()
    assert [trial["number"] for trial in page["trials"]] == [2, 3, 4]
    assert page["total"] == result.trials


def test_events_follow_a_job_to_its_end(server):
    job = server.client.jobs.submit(ENDLESS)
    states = []
    with server.http.sse(f"/api/v1/jobs/{job.id}/events") as events:
        for event in events:
            states.append(json.loads(event.data)["state"])
            if states[-1] == "running":
                server.client.jobs.cancel(job.id)
    assert states[-2:] == ["running", "cancelled"]
    assert server.http.get("/api/v1/jobs/nothing/events").status_code == 404


def test_wait_gives_up_with_the_job_as_it_is(site):
    assert not site.client.jobs.get(site.client.jobs.submit(ENDLESS).id, wait=0.1).ended


def test_the_process_is_gone_when_cancel_returns(server):
    job = computing(server)
    processes = server.job_processes()
    assert processes
    assert server.client.jobs.cancel(job.id).state == "cancelled"
    assert not any(map(alive, processes))
    assert None not in [trial.verdict for trial in server.client.jobs.trials(job.id).trials]
    assert server.client.jobs.cancel(job.id).state == "cancelled"


def test_cancel_leaves_an_ended_job_alone(server):
    job_id = server.client.tune(QUICK).optuna_study
    assert server.client.jobs.cancel(job_id).state == "succeeded"


def test_delete_stops_a_job_and_removes_its_trials(server):
    job = computing(server)
    processes = server.job_processes()
    server.client.jobs.delete(job.id)
    assert not any(map(alive, processes))
    with pytest.raises(NotFoundError):
        server.client.jobs.get(job.id)
    assert job.id not in server.http.get("/api/studies").text


def test_a_small_job_passes_a_queue_of_large_ones(server):
    large = [server.client.jobs.submit(ENDLESS) for _ in range(6)]
    assert server.client.tune(QUICK).outcome == "edge_found"
    states = [server.client.jobs.get(job.id).state for job in large]
    assert states == ["running"] * 2 + ["queued"] * 4
    assert server.http.get("/healthz").json() == {"status": "ok"}


def test_one_idempotency_key_makes_one_job(server):
    key = secrets.token_hex(8)
    with ThreadPoolExecutor(8) as pool:
        made = set(pool.map(lambda _: server.client.jobs.submit(QUICK, key).id, range(8)))
    assert len(made) == 1
    other = server.http.post("/api/v1/jobs", json=ENDLESS, headers={"Idempotency-Key": key})
    assert other.status_code == 409
    assert made.pop() in other.json()["detail"]


def test_32_studies_at_once_on_a_new_database(tmp_path, database):
    with LiveServer(tmp_path / "home", database=database) as server, ThreadPoolExecutor(32) as pool:
        replies = list(
            pool.map(lambda _: server.http.post("/api/v1/jobs?wait=100", json=QUICK), range(32))
        )
        assert [reply.json()["state"] for reply in replies] == ["succeeded"] * 32
        first, *others = (essence(server.client, reply.json()["id"]) for reply in replies)
        assert others == [first] * 31
        events = [json.loads(line) for line in server.log().splitlines()]
        assert {event["level"] for event in events} == {"info"}
        assert {event.get("job") for event in events} > {reply.json()["id"] for reply in replies}


def test_a_job_keeps_the_version_that_it_was_given(server, tmp_path):
    name, path = f"data-{secrets.token_hex(4)}", tmp_path / "table.csv"
    edges = []
    for scale in (1, 3):
        edges.append(write_table(path, scale))
        assert server.client.datasets.put(name, path).version == len(edges)
    results = [server.client.tune(on_table(reference)) for reference in (f"{name}@1", name)]
    assert [result.gamma_div for result in results] == pytest.approx(edges, rel=0.02)
    assert [job.dataset_version for job in server.client.jobs.list(dataset=name).jobs] == [2, 1]


def test_a_large_upload_is_tuned_and_a_missing_column_is_named(site, tmp_path):
    edge = write_table(tmp_path / "large.csv", rows=20_000)
    assert site.client.datasets.put("large", tmp_path / "large.csv").size > 2**20
    assert site.client.tune(on_table("large")).gamma_div == pytest.approx(edge, rel=0.02)
    wrong = {"problem": {"name": "least_squares", "dataset": "large", "target": "yy"}}
    assert (
        site.http.post("/api/v1/jobs", json=wrong).json()["faults"][0]["field"] == "problem.target"
    )


def test_a_named_command_is_tuned_and_its_logs_are_served(server):
    result = server.client.tune({"problem": {"name": "command", "command": "train"}})
    assert result.largest_stable <= 0.2 <= result.gamma_div * 1.01
    assert server.client.jobs.log(result.optuna_study, 0).count("loss=") > 1
    with pytest.raises(NotFoundError, match="no log of trial 999"):
        server.client.jobs.log(result.optuna_study, 999)


def family_of(server, job):
    def pids():
        reply = server.http.get(f"/api/v1/jobs/{job.id}/trials/0/log")
        return reply.is_success and reply.text.endswith("\n") and reply.text.split()[-3:]

    return [psutil.Process(int(pid)) for pid in eventually(pids)]


def test_cancel_ends_a_script_and_both_its_children(site):
    job = site.client.jobs.submit({"problem": {"name": "command", "command": "family"}})
    family = family_of(site, job)
    site.client.jobs.cancel(job.id)
    eventually(lambda: not any(map(alive, family)))


def test_a_killed_job_process_leaves_no_script_behind(site):
    job = site.client.jobs.submit({"problem": {"name": "command", "command": "family"}})
    family = family_of(site, job)
    for process in site.job_processes():
        process.kill()
    eventually(lambda: not any(map(alive, family)))


def test_a_job_that_kills_its_worker_each_time_fails_and_others_go_on(server):
    job = server.client.jobs.submit(
        {**ENDLESS, "kind": "run", "optimizer": {"name": "gd", "step_size": 1e-9}}
    )

    def kill_again():
        for process in server.job_processes():
            process.kill()
        return server.client.jobs.get(job.id).ended

    eventually(kill_again)
    job = server.client.jobs.get(job.id)
    assert job.state == "failed"
    assert "died 5 times" in job.error
    assert server.client.tune(QUICK).outcome == "edge_found"


def test_jobs_past_the_limits_fail_and_the_queue_has_an_end(tmp_path):
    limits = "workers = 1\n[limits]\nqueue = 2\njob_seconds = 3\n"
    with LiveServer(tmp_path / "home", limits) as server:
        first, second, third = (server.http.post("/api/v1/jobs", json=ENDLESS) for _ in range(3))
        assert (third.status_code, third.headers["Retry-After"]) == (429, "5")
        server.client.jobs.cancel(second.json()["id"])
        assert "limits.job_seconds" in server.client.jobs.wait(first.json()["id"]).error

        (server.home / "config.toml").write_text("[limits]\njob_memory_mb = 20\n")
        server.restart()
        with pytest.raises(HalfstepError, match="more than 20 MB"):
            server.client.tune(ENDLESS)
