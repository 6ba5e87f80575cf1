"""Jobs that the command line runs itself."""

import subprocess
import sys

import pytest
from live_server import HALFSTEP, environment, eventually
from samples import QUICK, essence, on_table, without_seed, write_table

from halfstep.optimizers.errors import InputError
from halfstep.service.core import Service
from halfstep.service.db.tables import jobs
from halfstep.service.earlier import earlier_job
from halfstep.service.home import Home
from halfstep.service.local import run_here
from halfstep.studies.spec import Spec


@pytest.fixture
def service(service, database, monkeypatch):
    monkeypatch.setenv("HALFSTEP_HOME", str(service.home.path))
    monkeypatch.setenv("HALFSTEP_DATABASE_URL", database or "")
    return service


def interrupt_after_some_trials(progress):
    if progress.trials:
        raise KeyboardInterrupt


def test_an_interrupted_job_goes_on_to_an_unbroken_runs_answer(service, tmp_path, monkeypatch):
    spec = Spec.parse(QUICK)
    whole = run_here(spec)
    assert earlier_job(spec) is None
    with pytest.raises(KeyboardInterrupt):
        run_here(spec, interrupt_after_some_trials)
    broken = earlier_job(spec)
    assert broken.state == "cancelled"
    assert broken.progress.trials > 0
    assert service.queue.claim_next() is None
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(tmp_path)
        assert earlier_job(spec) is None
    assert run_here(spec, resume=broken).id == broken.id
    assert essence(service, broken.id) == essence(service, whole.id)


def test_a_server_fails_a_silent_commands_job_and_never_runs_it(service):
    spec = Spec.parse(QUICK)
    job = run_here(spec)
    with service.db.write() as connection:
        connection.execute(jobs.update().values(state="running", lease_until=1, result=None))
    assert service.queue.recover([]) == []
    assert "run it again" in service.jobs.get(job.id).error
    assert earlier_job(spec).id == job.id


def test_only_a_job_whose_command_fell_silent_can_go_on(service, monkeypatch):
    monkeypatch.setattr("halfstep.service.jobs.queue.STOPPED", "in other words")
    spec = Spec.parse(QUICK)
    job = run_here(spec)
    with service.db.write() as connection:
        connection.execute(jobs.update().values(state="running", lease_until=1, result=None))
    service.queue.recover([])
    assert earlier_job(spec).error == "in other words"
    with service.db.write() as connection:
        claim = service.queue.claim(connection, jobs.c.id == job.id)
    service.queue.finish(claim, error="in other words")
    assert earlier_job(spec) is None


def test_a_job_goes_on_after_specs_have_gained_a_field(service, monkeypatch):
    spec, stored = Spec.parse(QUICK), Spec.stored
    with monkeypatch.context() as earlier, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        earlier.setattr(Spec, "stored", lambda spec: without_seed(stored(spec)))
        run_here(spec, interrupt_after_some_trials)
    assert "seed" not in earlier_job(spec).spec
    assert earlier_job(Spec.parse({**QUICK, "seed": 1})) is None


WAITING_SCRIPT = """
import os, sys, time
while sys.argv[2] == "--token=old-secret" and len(os.listdir(sys.argv[3] + "/../../logs")) > 2:
    time.sleep(0.1)
assert sys.argv[2].endswith("-secret")
x = 1.0
for _ in range(30):
    x -= float(sys.argv[1]) * 10 * x
    print(f"loss={5 * x * x}")
"""


def test_resume_straight_after_a_kill_goes_on_with_the_callers_secret(tmp_path):
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "train.py").write_text(WAITING_SCRIPT)
    home = Home(tmp_path / "home")
    place = {"env": environment(home.path), "cwd": tmp_path / "code", "text": True}

    def tune(token):
        script = [
            sys.executable,
            "-S",
            "train.py",
            "{step_size}",
            f"--token={token}",
            "{trial_dir}",
        ]
        return [*HALFSTEP, "tune", "--resume", "--", *script]

    with subprocess.Popen(tune("old-secret"), stderr=subprocess.PIPE, **place) as first:
        try:
            assert "Starting afresh" in first.stderr.readline()
            eventually(lambda: len(list(home.path.glob("jobs/*/logs/*"))) > 2)
            twin = subprocess.run(tune("old-secret"), capture_output=True, **place)
        finally:
            first.kill()
    assert (twin.returncode, "still running" in twin.stderr) == (2, True)
    again = subprocess.run(tune("new-secret"), capture_output=True, **place)
    with Service(home) as service:
        [job] = service.jobs.list().jobs
    assert (job.state, job.attempts) == ("succeeded", 2), again.stderr


def test_a_dataset_is_a_path_or_else_an_upload(service, tmp_path):
    edge = write_table(tmp_path / "table.csv")
    service.datasets.put("table", tmp_path / "table.csv")
    for name in (str(tmp_path / "table.csv"), "table"):
        assert run_here(Spec.parse(on_table(name))).result["gamma_div"] == pytest.approx(
            edge, rel=0.02
        )
    with pytest.raises(InputError):
        run_here(Spec.parse(on_table("absent")))
    assert len(service.jobs.list().jobs) == 2


def test_a_server_shows_a_commands_job_and_can_cancel_it(site):
    command = [*HALFSTEP, "tune", "rosenbrock", "--steps", "100000000"]
    with subprocess.Popen(command, env=site.env, stderr=subprocess.DEVNULL) as process:
        try:
            [job] = eventually(lambda: site.client.jobs.list(state="running").jobs)
            assert (job.runs_on, site.job_processes()) == ("local", [])
            site.client.jobs.cancel(job.id)
            assert process.wait(60) == 130
        finally:
            process.kill()
