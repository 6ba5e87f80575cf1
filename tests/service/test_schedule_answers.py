"""What a schedule publishes, when it raises an alarm, and what outlasts an edit."""

import pytest
from samples import QUICK
from sqlalchemy import select

from halfstep.service.db import tables
from halfstep.service.errors import ConflictError, NotFoundError
from halfstep.service.jobs.schedule_answers import starting_from
from halfstep.service.web.schedule_overview import schedule_overview
from halfstep.studies import Spec, tune

MEASURED = tune(QUICK).model_dump(mode="json")
LOWER = {"recommended": 0.01, "gamma_div": 0.02, "largest_stable": 0.019}


@pytest.fixture
def run(service):
    """Ends a run of a schedule, with the measured result but for `changes`."""

    def run_it(name="nightly", **changes):
        job = service.schedules.run(name)
        service.queue.finish(service.queue.claim_next(), result=MEASURED | changes)
        return service.jobs.get(job.id)

    service.schedules.put("nightly", "@yearly", QUICK)
    return run_it


def test_an_answer_that_failures_cut_short_is_never_published(service, run):
    schedules, cut = service.schedules, {"ended_by": "failures", "complete": False}
    run(recommended=0.03, **cut)
    with pytest.raises(NotFoundError, match="cut its search short"):
        schedules.recommendation("nightly")
    good, _ = run(), run(recommended=0.03, **cut)
    latest = schedules.recommendation("nightly")
    assert (latest.job, latest.last_error) == (good.id, "failed runs cut its search short")

    shown = schedule_overview(schedules.get("nightly"), latest, schedules.history("nightly").jobs)
    assert (shown.tone, shown.headline.partition(", ")[2]) == ("open", "as measured just now")
    assert shown.figures[0].data[1]["y"] == [None, latest.recommended, None]


@pytest.mark.parametrize(("cause", "alarms"), [("collapsed", False), ("blew_up", True)])
def test_a_collapse_is_no_drift_from_an_answer_that_did_not_count_one(service, run, cause, alarms):
    run()
    with service.db.write() as connection:
        answer = connection.scalar(select(tables.schedules.c.answer))
        released = {k: v for k, v in answer.items() if k not in ("runs", "cause", "ended_by")}
        connection.execute(tables.schedules.update().values(answer=released))
    run(cause=cause, **LOWER)
    assert bool(service.schedules.get("nightly").alarm) == alarms
    run(cause="collapsed", recommended=0.001, gamma_div=0.002, largest_stable=0.001)
    assert service.schedules.get("nightly").alarm.step_size == 0.01


def test_an_alarm_stays_until_it_is_acknowledged(service, run):
    first, drifted, _ = run(), run(**LOWER), run(**LOWER)
    alarm = service.schedules.get("nightly").alarm
    assert (alarm.job, alarm.step_size) == (drifted.id, first.result["recommended"])
    assert service.schedules.acknowledge("nightly", first.id).alarm == alarm
    assert service.schedules.acknowledge("nightly", drifted.id).alarm is None


def test_a_new_label_or_name_keeps_the_answer_and_the_runs(service, run):
    schedules, job = service.schedules, run()
    schedules.put("nightly", "@yearly", {**QUICK, "name": "another label"})
    schedules.put("taken", "@yearly", QUICK)
    with pytest.raises(ConflictError, match="another schedule"):
        schedules.rename("nightly", "taken")
    running = schedules.run("nightly")
    schedules.rename("nightly", "daily")
    assert [each.name for each in schedules.list()] == ["daily", "taken"]
    assert schedules.recommendation("daily").job == job.id
    service.queue.finish(service.queue.claim_next(), result=MEASURED)
    assert schedules.recommendation("daily").job == running.id
    assert [each.id for each in schedules.history("daily").jobs] == [running.id, job.id]


def test_a_deleted_schedules_name_brings_no_history(service, run):
    schedules, old = service.schedules, run()
    schedules.delete("nightly")
    assert schedules.put("nightly", "@yearly", QUICK).last_run is None
    run()
    schedules.delete("nightly")
    schedules.put("other", "@yearly", QUICK)
    assert schedules.rename("other", "nightly").last_run is None
    assert service.jobs.get(old.id).result == old.result


def test_edges_are_compared_at_the_same_setting(service, run):
    def found(beta, *others):
        return {"details": {"setting": {"beta": beta}, "settings": list(others)}}

    run(**found(0.9))
    steady = {**MEASURED, "setting": {"beta": 0.9}}
    moved = run(**found(0.0, steady), **LOWER).result["drift"]
    assert (moved["ratio"], moved["previous_would_diverge"]) == (1, False)
    assert run(**found(0.9)).result["drift"]["ratio"] is None
    run(**found(0.5, steady | LOWER))
    schedule = service.schedules.get("nightly")
    assert schedule.alarm.step_size == MEASURED["recommended"]
    assert schedule.last_run.result["details"] == {"setting": {"beta": 0.5}}


def test_a_search_of_settings_begins_at_the_last_winner():
    space = {"wd": {"low": 1e-4, "high": 1, "log": True}, "warmup": [0, 100]}
    spec = Spec.parse({"problem": "external", "hyperparameters": {"space": space}}).stored()
    answer = {"recommended": 0.1, "details": {"setting": {"wd": 0, "warmup": 100}}}
    begun = Spec.parse(starting_from(answer, spec))
    assert begun.search.start == 0.1
    assert [each.current for each in begun.hyperparameters.space.values()] == [None, 100]
