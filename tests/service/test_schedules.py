import json
import secrets
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from live_server import eventually
from samples import QUICK, on_table, write_table
from sqlalchemy import select

from halfstep.optimizers.errors import InputError
from halfstep.service.db import tables
from halfstep.service.errors import ConflictError, NotFoundError
from halfstep.service.schedules.cron import ScheduleSettings, due_times
from halfstep.service.schedules.records import Schedules

BERLIN = ZoneInfo("Europe/Berlin")


class Clock:
    def __init__(self, start):
        self.now = start.timestamp()

    def __call__(self):
        return self.now


def on_clock(service, clock):
    return Schedules(service.db, service.jobs, service.config.limits.schedules, clock)


@pytest.fixture
def clock():
    return Clock(datetime(2027, 6, 1, 12, tzinfo=UTC))


@pytest.fixture
def schedules(service, clock):
    return on_clock(service, clock)


@pytest.mark.parametrize(
    "day", [datetime(2027, 3, 27), datetime(2027, 10, 30)], ids=["spring", "autumn"]
)
def test_a_daily_schedule_runs_once_a_day_across_a_clock_change(service, schedules, clock, day):
    clock.now = day.replace(tzinfo=BERLIN).timestamp()
    schedules.put("nightly", "30 2 * * *", QUICK, "Europe/Berlin")
    fired = []
    for _ in range(60 * 4):
        clock.now += 900
        for job in schedules.fire_due():
            fired.append(datetime.fromtimestamp(clock.now, BERLIN).date())
            service.jobs.cancel(job.id)
    assert fired == [day.date() + timedelta(days) for days in range(3)]


@given(
    st.sampled_from(["* * * * *", "30 2 * * *", "*/20 1-3 * * *", "@hourly"]),
    st.sampled_from([datetime(2027, 3, 28, 1, tzinfo=UTC), datetime(2027, 10, 31, 1, tzinfo=UTC)]),
    st.floats(-7200, 7200),
)
def test_due_times_only_go_forward(cron, change, offset):
    after = change.timestamp() + offset
    times = [time.timestamp() for time in islice(due_times(cron, "Europe/Berlin", after), 70)]
    assert all(earlier < later for earlier, later in pairwise([after, *times]))


def test_weekdays_count_from_sunday_and_times_show_their_zone(schedules):
    shown = schedules.put("weekly", "0 9 * * 0", QUICK, "Asia/Kolkata").model_dump(mode="json")
    assert shown["next_due"][:2] == ["2027-06-06T09:00:00+05:30", "2027-06-13T09:00:00+05:30"]


def test_ten_missed_times_give_one_run_even_on_several_servers(open_service, schedules, clock):
    schedules.put("hourly", "@hourly", QUICK)
    clock.now += 10.5 * 3600
    others = [on_clock(open_service(), clock) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert sum(map(len, pool.map(Schedules.fire_due, others))) == 1
    assert schedules.get("hourly").next_due[0] == datetime(2027, 6, 1, 23, tzinfo=UTC)


def test_a_schedule_goes_on_once_a_clock_that_ran_ahead_is_put_right(service, schedules, clock):
    schedules.put("hourly", "@hourly", QUICK)
    clock.now += 365 * 86400
    service.jobs.cancel(schedules.fire_due()[0].id)
    with service.db.write() as connection:
        answer = {"recommended": 0.1, "finished_at": clock.now}
        connection.execute(tables.schedules.update().values(answer=answer))
    clock.now -= 365 * 86400
    assert schedules.fire_due() == []
    with service.db.read() as connection:
        assert connection.scalar(select(tables.schedules.c.answer))["finished_at"] == clock.now
    clock.now += 3600
    assert len(schedules.fire_due()) == 1
    service.jobs.cancel(service.jobs.list().jobs[0].id)
    for step in (-2, 4):  # As NTP may step it.
        clock.now += step
        assert schedules.fire_due() == []


def test_runs_never_overlap(service, schedules, clock):
    schedules.put("hourly", "@hourly", QUICK)
    job = schedules.run("hourly")
    clock.now += 3 * 3600
    assert schedules.fire_due() == []
    with pytest.raises(ConflictError, match=job.id):
        schedules.run("hourly")
    service.jobs.cancel(job.id)
    assert len(schedules.fire_due()) == 1


def test_a_pause_skips_its_due_times(schedules, clock):
    schedules.put("hourly", "@hourly", QUICK)
    assert schedules.pause("hourly").next_due == []
    clock.now += 3.5 * 3600
    assert schedules.fire_due() == []
    schedules.resume("hourly")
    assert schedules.fire_due() == []
    clock.now += 1800
    assert len(schedules.fire_due()) == 1


@pytest.mark.parametrize(
    ("wrong", "field", "words"),
    [
        ({"cron": "* * * * * *"}, "cron", "five fields"),
        ({"cron": "61 * * * *"}, "cron", "minute"),
        ({"cron": "0 0 30 2 *"}, "cron", "0 0 30 2"),
        ({"timezone": "Europe/Berlim"}, "timezone", "'Europe/Berlin'"),
        ({"timezone": "../UTC"}, "timezone", "unknown time zone"),
        ({"spec": {"problem": "kink", "kind": "compare"}}, "spec.kind", "study"),
        ({"spec": {"problem": "kink", "seed": -1}}, "spec.seed", "-1"),
    ],
)
def test_a_wrong_schedule_is_refused_when_it_is_saved(wrong, field, words):
    with pytest.raises(InputError) as refusal:
        ScheduleSettings.parse({"cron": "@daily", "spec": QUICK, **wrong})
    assert refusal.value.faults[0].field == field
    assert words in refusal.value.faults[0].message


def test_a_recommendation_follows_the_data_and_outlives_failures(server, tmp_path):
    client, name, path = server.client, f"s{secrets.token_hex(4)}", tmp_path / "table.csv"

    def run_on(scale):
        edge = write_table(path, scale)
        client.datasets.put(name, path)
        client.schedules.put(name, "@yearly", on_table(name))
        return edge, client.jobs.wait(client.schedules.run(name).id)

    _, first = run_on(1)
    assert first.result["drift"] is None
    _, second = run_on(1.1)
    assert second.spec["search"]["start"] == first.result["recommended"]
    assert not second.result["drift"]["previous_would_diverge"]
    edge, _ = run_on(2.2)
    good = client.schedules.recommendation(name)
    assert (good.gamma_div, good.dataset_version) == (pytest.approx(edge, rel=0.02), 3)
    assert good.drift.ratio == pytest.approx(1 / 4, rel=0.04)
    assert good.drift.previous_would_diverge

    path.write_text("a,b\n1,2\n3,5\n4,4\n")
    client.datasets.put(name, path)
    failed = client.jobs.wait(client.schedules.run(name).id)
    client.jobs.delete(good.job)
    still = client.schedules.recommendation(name)
    assert (still.recommended, still.last_error) == (good.recommended, failed.error)
    assert client.schedules.get(name).last_run.state == "failed"
    assert [job.dataset_version for job in client.schedules.history(name).jobs] == [4, 2, 1]

    with pytest.raises(ConflictError, match=f"schedule '{name}'"):
        client.datasets.delete(name)
    client.schedules.put(name, "@yearly", QUICK)
    with pytest.raises(NotFoundError, match="no recommendation yet"):
        client.schedules.recommendation(name)
    client.datasets.delete(name)
    client.schedules.delete(name)


def test_an_every_minute_schedule_fires_by_itself_on_a_new_upload(site, tmp_path):
    client, path = site.client, tmp_path / "table.csv"
    edges = [write_table(path)]
    client.datasets.put("changing", path)
    client.schedules.put("minutely", "@yearly", on_table("changing"))
    client.jobs.wait(client.schedules.run("minutely").id)
    url = "/api/v1/schedules/minutely/recommendation"
    answers = [site.http.get(url).json()]

    edges.append(write_table(path, scale=2))
    client.datasets.put("changing", path)
    client.schedules.put("minutely", "* * * * *", on_table("changing"))
    eventually(lambda: site.http.get(url).json()["dataset_version"] == 2, 120, pause=0.5)
    answers.append(site.http.get(url).json())
    client.schedules.delete("minutely")
    assert [2 * answer["recommended"] for answer in answers] == pytest.approx(edges, rel=0.02)
    assert 0 <= answers[1]["age_seconds"] < 120


def test_the_commands_work_on_the_home_and_on_a_server(site, tmp_path):
    from click.testing import CliRunner

    from halfstep.service.cli import main

    (tmp_path / "study.json").write_text(json.dumps(QUICK))
    for name, where in (("here", []), ("there", ["--server", site.url])):

        def halfstep(*words, where=where):
            done = CliRunner(env=site.env).invoke(main, [*words, *where], catch_exceptions=False)
            assert done.exit_code == 0, done.output
            return done.stdout

        put = ["put", name, "--cron", "@yearly", "--spec", str(tmp_path / "study.json")]
        assert "-01-01T00:00:00+00:00" in halfstep("schedules", *put)
        job = site.client.jobs.wait(json.loads(halfstep("schedules", "run", name, "--json"))["id"])
        assert float(halfstep("schedules", "recommendation", name)) == job.result["recommended"]
        assert "paused" in halfstep("schedules", "pause", name)
        assert "paused" not in halfstep("schedules", "resume", name)
        assert "succeeded" in halfstep("schedules", "list") + halfstep("schedules", "show", name)
        assert job.id in halfstep("schedules", "history", name)
        assert job.id in halfstep("jobs", "list", "--state", "succeeded")
        assert "Use step size" in halfstep("jobs", "show", job.id)
        assert "diverged" in halfstep("jobs", "trials", job.id)
        assert halfstep("jobs", "trials", job.id, "--csv").count("\n") == job.result["trials"] + 1
        halfstep("jobs", "show", job.id, "--report", str(tmp_path / f"{name}.html"))
        assert "quadratic" in (tmp_path / f"{name}.html").read_text()
        assert "succeeded" in halfstep("jobs", "cancel", job.id)
        halfstep("schedules", "delete", name)
        halfstep("jobs", "delete", job.id)
        assert job.id not in halfstep("jobs", "list", "--json")
