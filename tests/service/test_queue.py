"""The job table with no server, on both databases."""

import math
import time
from concurrent.futures import ThreadPoolExecutor

import optuna
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from samples import ENDLESS, QUICK, on_table, write_table
from sqlalchemy import select

from halfstep.service.background import clean_up
from halfstep.service.db.tables import jobs
from halfstep.service.errors import NotFoundError
from halfstep.service.execution import attempt
from halfstep.service.execution.attempt import Heartbeat, run_attempt
from halfstep.studies.driver.context import Context
from halfstep.studies.results import Progress


def change(service, **values):
    with service.db.write() as connection:
        connection.execute(jobs.update().values(values))


def run(service, claim):
    return run_attempt(Heartbeat(service, claim, on_lost=lambda: None), Context())


def test_each_job_is_claimed_once_by_several_servers(open_service):
    services = [open_service() for _ in range(4)]
    made = [services[0].jobs.submit(QUICK).id for _ in range(40)]
    with ThreadPoolExecutor(4) as pool:
        taken = pool.map(lambda s: [claim.id for claim in iter(s.queue.claim_next, None)], services)
    assert sorted(job_id for ids in taken for job_id in ids) == sorted(made)


def test_optuna_itself_reads_a_jobs_trials_and_answer(service):
    job = service.jobs.submit({**QUICK, "search": "hyperband"})
    run(service, service.queue.claim_next())
    storage = service.trials.optuna_storage()
    study = optuna.load_study(study_name=job.id, storage=storage)
    theirs = [(t.params["step_size"], t.value, t.intermediate_values) for t in study.trials]
    recommended = study.user_attrs["recommended"]
    storage.engine.dispose()
    values = {"diverged": math.inf}
    ours = service.jobs.trials(job.id).trials
    assert theirs == [(t.step_size, values.get(t.verdict, t.loss), dict(t.curve)) for t in ours]
    assert recommended == service.jobs.get(job.id).result["recommended"]


def test_small_jobs_go_first_and_in_order(service):
    large, *small = (service.jobs.submit(spec).id for spec in (ENDLESS, QUICK, QUICK))
    assert [claim.id for claim in iter(service.queue.claim_next, None)] == [*small, large]


def test_a_job_that_was_taken_over_ignores_its_old_process(service):
    job = service.jobs.submit(QUICK)
    old = service.queue.claim_next()
    change(service, lease_until=time.time() + 1000)
    assert service.queue.recover([]) == []
    change(service, lease_until=1)
    assert service.queue.recover([job.id]) == []
    assert service.queue.recover([]) == [job.id]
    new = service.queue.claim_next()

    assert not service.queue.renew(old, Progress())
    service.queue.finish(old, error="too late")
    assert service.jobs.get(job.id).state == "running"
    run(service, new)
    assert (service.jobs.get(job.id).state, new.attempt) == ("succeeded", 2)


def test_only_a_death_with_no_new_trial_counts(service, monkeypatch):
    job = service.jobs.submit(QUICK)
    for trials in [0, 0, 0, 0, 1, 1, 1, 1, 1]:
        monkeypatch.setattr(service.trials, "count", lambda name, trials=trials: trials)
        service.queue.died(service.queue.claim_next(), "it was killed")
    for _ in range(10):  # The server's deaths.
        service.queue.claim_next()
        change(service, lease_until=1)
        service.queue.recover([])
    assert service.jobs.get(job.id).state == "queued"
    service.queue.died(service.queue.claim_next(), "it was killed")
    assert service.jobs.get(job.id).error.endswith("it was killed")


def test_a_crash_fails_its_job_readably(service, monkeypatch):
    monkeypatch.setattr(attempt, "execute", lambda spec, context: 1 / 0)
    job = service.jobs.submit(QUICK)
    run(service, service.queue.claim_next())
    assert service.jobs.get(job.id).error == "crashed with ZeroDivisionError: division by zero"


def test_a_delete_is_finished_by_whoever_comes_next(service):
    job = service.jobs.submit(QUICK)
    run(service, service.queue.claim_next())
    change(service, state="running", lease_until=time.time() + 1000)
    service.jobs.delete(job.id)
    assert service.jobs.list().jobs == []
    assert service.trials.count(job.id)  # Its process might still write.
    change(service, lease_until=1)
    service.queue.recover([])
    assert service.trials.studies(job.id) == {}
    with service.db.read() as connection:
        assert connection.execute(select(jobs)).all() == []


def test_pages_hold_each_matching_job_once(service):
    made = [service.jobs.submit({**QUICK, "name": f"Job {n % 3}"}).id for n in range(12)]
    for job_id in made[::2]:
        service.jobs.cancel(job_id)

    @settings(suppress_health_check=list(HealthCheck), max_examples=25)
    @given(st.integers(1, 13), st.sampled_from([None, "queued"]), st.sampled_from([None, "job 1"]))
    def check(limit, state, text):
        page = service.jobs.list(state=state, text=text, limit=limit)
        found = list(page.jobs)
        while page.next:
            page = service.jobs.list(state=state, text=text, limit=limit, before=page.next)
            found += page.jobs
        wanted = [n for n in range(12) if (not state or n % 2) and (not text or n % 3 == 1)]
        assert [job.id for job in found] == [made[n] for n in reversed(wanted)]

    check()


def test_a_deleted_dataset_stays_for_the_job_that_uses_it(service, tmp_path):
    write_table(tmp_path / "table.csv")
    service.datasets.put("table", tmp_path / "table.csv")
    job = service.jobs.submit(on_table("table"))
    file = service.queue.claim_next().dataset_file
    service.datasets.delete("table")
    assert service.datasets.list() == []
    assert service.files.find(file).read_bytes() == (tmp_path / "table.csv").read_bytes()
    service.jobs.cancel(job.id)
    service.datasets.release([file])
    assert service.files.find(file) is None


def test_retention_is_off_by_default_and_spares_what_is_in_use(open_service, tmp_path, monkeypatch):
    service = open_service()
    write_table(tmp_path / "table.csv")
    for _ in range(3):
        service.datasets.put("table", tmp_path / "table.csv")
    service.schedules.put("pinned", "@daily", on_table("table@1"))
    ended, waiting = service.jobs.submit(QUICK), service.jobs.submit(QUICK)
    run(service, service.queue.claim_next())
    later = time.time() + 3 * 86400
    monkeypatch.setattr(time, "time", lambda: later)

    for config in ("", "retention_days = 4"):
        clean_up(open_service(config))
        assert (
            len(service.jobs.list().jobs)
            == len(list(service.files.root.glob("datasets/*"))) - 1
            == 2
        )
    clean_up(open_service("retention_days = 2"))
    assert [job.id for job in service.jobs.list().jobs] == [waiting.id]
    assert service.trials.count(ended.id) == 0
    assert [service.datasets.get(name).version for name in ("table@1", "table")] == [1, 3]
    assert len(list(service.files.root.glob("datasets/*"))) == 2
    with pytest.raises(NotFoundError):
        service.datasets.get("table@2")
