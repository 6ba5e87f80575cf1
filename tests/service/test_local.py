"""Jobs that the command line runs itself."""

import subprocess

import pytest
from live_server import HALFSTEP, eventually
from samples import QUICK, essence, on_table, write_table

from halfstep.optimizers.errors import InputError
from halfstep.service.db.tables import jobs
from halfstep.service.local import interrupted, run_here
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
    assert interrupted(spec) is None
    with pytest.raises(KeyboardInterrupt):
        run_here(spec, interrupt_after_some_trials)
    broken = interrupted(spec)
    assert broken.state == "cancelled"
    assert broken.progress.trials > 0
    assert service.queue.claim_next() is None
    with monkeypatch.context() as elsewhere:
        elsewhere.chdir(tmp_path)
        assert interrupted(spec) is None
    assert run_here(spec, resume=broken).id == broken.id
    assert essence(service, broken.id) == essence(service, whole.id)


def test_a_server_fails_a_silent_commands_job_and_never_runs_it(service):
    spec = Spec.parse(QUICK)
    job = run_here(spec)
    with service.db.write() as connection:
        connection.execute(jobs.update().values(state="running", lease_until=1, result=None))
    assert service.queue.recover([]) == []
    assert "run it again" in service.jobs.get(job.id).error
    assert interrupted(spec).id == job.id


def test_only_a_job_whose_command_fell_silent_can_go_on(service, monkeypatch):
    monkeypatch.setattr("halfstep.service.jobs.queue.STOPPED", "in other words")
    spec = Spec.parse(QUICK)
    job = run_here(spec)
    with service.db.write() as connection:
        connection.execute(jobs.update().values(state="running", lease_until=1, result=None))
    service.queue.recover([])
    assert interrupted(spec).error == "in other words"
    with service.db.write() as connection:
        claim = service.queue.claim(connection, jobs.c.id == job.id)
    service.queue.finish(claim, error="in other words")
    assert interrupted(spec) is None


def test_a_job_that_the_first_release_gave_up_goes_on(service):
    spec = Spec.parse(QUICK)
    job = run_here(spec)
    error = "the command that ran it was stopped; run it again to go on"
    with service.db.write() as connection:
        connection.execute(jobs.update().values(state="failed", error=error, result=None))
    resumed = run_here(spec, resume=interrupted(spec))
    assert (resumed.id, resumed.state) == (job.id, "succeeded")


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
