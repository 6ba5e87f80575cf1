"""Ask and tell."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from curves import classifier, dying
from samples import QUICK

from halfstep.optimizers.errors import HalfstepError, InputError
from halfstep.service.db.tables import leases
from halfstep.service.errors import ConflictError, NotFoundError
from halfstep.service.jobs.reports import Renewal, Report
from halfstep.studies import tune

EXTERNAL = {"problem": "external", "steps": 60}


def train(step_size, steps):
    """Gradient descent on 5x², whose edge is 0.2."""
    x = 1.0
    for _ in range(steps):
        x -= step_size * 10 * x
        yield 5 * x * x


def report(trial, **more):
    losses = list(train(trial.step_size, trial.steps))
    return Report.parse({"lease": trial.lease, "losses": losses, **more})


def run_out(service):
    with service.db.write() as connection:
        connection.execute(leases.update().values(expires_at=1))


@pytest.mark.parametrize("search", ["edge", {"name": "hyperband", "rungs": 2}])
def test_the_clients_loop_gives_the_answer_of_a_python_call(server, search):
    job = server.client.jobs.submit({**EXTERNAL, "search": search})
    there, here = server.client.work(job.id, train), tune(train, steps=60, search=search)
    assert there.largest_stable <= 0.2 <= there.gamma_div
    assert (there.recommended, there.gamma_div, there.trials) == (
        here.recommended,
        here.gamma_div,
        here.trials,
    )
    assert server.job_processes() == []


def test_four_clients_get_each_trial_once(server):
    job = server.client.jobs.submit({**EXTERNAL, "search": {"name": "random", "trials": 24}})
    runs = []

    def counted(step_size, steps, seed):
        runs.append((step_size, seed))
        return train(step_size, steps)

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(lambda _: server.client.work(job.id, counted), range(4))
    assert others == [first] * 3
    assert sorted(runs) == sorted((trial.step_size, trial.seed) for trial in first.history)


def test_plain_http_with_losses_that_are_not_finite(site):
    url = f"/api/v1/jobs/{site.client.jobs.submit(EXTERNAL).id}"
    spellings = ["null", '"nan"', '"inf"', "NaN", "Infinity"] * 20
    while trial := site.http.post(f"{url}/ask").json()["trial"]:
        losses = list(map(repr, train(min(trial["step_size"], 0.05), trial["steps"])))
        losses[5:] = losses[5:] if trial["step_size"] <= 0.05 else [spellings.pop()]
        body = f'{{"lease": "{trial["lease"]}", "losses": [{", ".join(losses)}]}}'
        assert site.http.post(f"{url}/tell", content=body).status_code == 200
    result = site.http.get(url).json()["result"]
    assert result["largest_stable"] <= 0.05 < result["gamma_div"]


def test_a_second_tell_gets_the_same_reply_and_changes_nothing(service):
    job = service.jobs.submit(EXTERNAL)
    trial = service.external.ask(job.id).trial
    first = service.external.tell(job.id, report(trial))
    stored = service.jobs.trials(job.id)
    assert service.external.tell(job.id, report(trial, losses=[1e9])) == first
    assert service.jobs.trials(job.id) == stored


def test_a_late_tell_counts_until_its_trial_goes_to_another(service):
    job = service.jobs.submit(EXTERNAL)
    slow = service.external.ask(job.id).trial
    run_out(service)
    assert service.external.tell(job.id, report(slow)).number == slow.number

    lost = service.external.ask(job.id).trial
    run_out(service)
    again = service.external.ask(job.id).trial
    assert (again.number, again.step_size) == (lost.number, lost.step_size)
    for _ in range(2):
        with pytest.raises(ConflictError, match="lease ran out"):
            service.external.tell(job.id, report(lost))
        assert service.external.tell(job.id, report(again)).number == again.number


def test_a_renewed_lease_is_not_taken_back(service):
    job = service.jobs.submit(EXTERNAL)
    held = service.external.ask(job.id).trial
    run_out(service)
    service.external.renew(job.id, Renewal(lease=held.lease))
    other = service.external.ask(job.id).trial
    assert other is None or other.number != held.number


def test_the_client_keeps_its_lease_through_a_long_trial(site):
    problem = {"name": "external", "lease": 3}
    job = site.client.jobs.submit({"problem": problem, "search": {"name": "edge", "max_trials": 1}})
    replies = []

    def slow(step_size):
        time.sleep(0 if replies else 3.5)
        replies.append(site.client.jobs.ask(job.id).status)
        return [3.0, 2.0]

    site.client.work(job.id, slow)
    assert set(replies) == {"wait"}


def test_a_trial_that_keeps_losing_its_worker_fails_and_is_no_divergence(service):
    job = service.jobs.submit(EXTERNAL)
    unlucky = None
    while trial := service.external.ask(job.id).trial:
        if unlucky is None and not trial.max_losses:
            unlucky = trial.number
        if trial.number == unlucky:
            run_out(service)
        else:
            service.external.tell(job.id, report(trial))
    assert service.jobs.trials(job.id).trials[unlucky].verdict == "failed"
    assert service.jobs.get(job.id).result["gamma_div"] >= 0.2


def test_servers_can_take_turns_at_one_study(open_service):
    first, second = open_service(), open_service()
    job = first.jobs.submit(EXTERNAL)
    while trial := first.external.ask(job.id).trial:
        second.external.tell(job.id, report(trial))
    assert first.jobs.get(job.id).result["recommended"] == tune(train, steps=60).recommended


def test_code_that_always_crashes_fails_the_job_with_its_error(site):
    job = site.client.jobs.submit(EXTERNAL)
    with pytest.raises(HalfstepError, match="ZeroDivisionError"):
        site.client.work(job.id, lambda step_size: 1 / 0)
    assert None not in [trial.verdict for trial in site.client.jobs.trials(job.id).trials]


def test_wrong_asks_and_tells_are_refused(service):
    job = service.jobs.submit(EXTERNAL)
    trial = service.external.ask(job.id).trial
    with pytest.raises(ConflictError, match="runs its own trials"):
        service.external.ask(service.jobs.submit(QUICK).id)
    with pytest.raises(NotFoundError, match="no such lease"):
        service.external.tell(job.id, report(trial, lease="other"))
    with pytest.raises(InputError, match="losses"):
        service.external.tell(job.id, report(trial, losses=[]))
    service.jobs.cancel(job.id)
    with pytest.raises(ConflictError, match="cancelled"):
        service.external.tell(job.id, report(trial))
    assert service.external.ask(job.id).status == "done"


def test_a_study_that_nobody_works_on_ends_at_the_time_limit(service):
    job = service.jobs.submit(EXTERNAL)
    service.external.expire(before=time.time() - 100)
    assert service.jobs.get(job.id).state == "running"
    service.external.expire(before=time.time() + 100)
    assert "job_seconds" in service.jobs.get(job.id).error


def test_workers_tell_a_validation_loss_and_are_stopped_as_local_runs_are(server):
    job = server.client.jobs.submit({"problem": "external", "search": {"current": 0.01}})
    there = server.client.work(job.id, lambda step_size: classifier(step_size))
    here = tune(lambda step_size: classifier(step_size), search={"current": 0.01})
    assert there.score == here.score
    assert [(t.step_size, t.steps) for t in there.history] == [
        (t.step_size, t.steps) for t in here.history
    ]
    assert "pruned" in {trial.verdict for trial in there.history}


@pytest.mark.parametrize("renews", [True, False])
def test_a_worker_hears_whether_to_stop_and_need_not_ask(open_service, renews):
    first, second = open_service(), open_service()
    job, ran = first.jobs.submit({"problem": "external"}), 0
    while trial := first.external.ask(job.id).trial:
        losses = list(dying(trial.step_size))[: trial.max_losses]
        for step in range(30, len(losses), 30) if renews else ():
            so_far = Renewal(lease=trial.lease, losses=losses[:step])
            if second.external.renew(job.id, so_far).stop:
                losses = losses[:step]
                break
        first.external.tell(job.id, Report(lease=trial.lease, losses=losses))
        ran += len(losses)
    result = first.jobs.get(job.id).result
    assert result["largest_stable"] <= 0.05 <= result["gamma_div"]
    assert result["total_steps"] == ran
    assert (ran < 200 * result["trials"]) == renews
