"""Other settings are searched from every interface, on a problem whose answer is known."""

import inspect
import json
import subprocess

import pytest
from command_line import answer, halfstep, stored_jobs
from live_server import HALFSTEP, LiveServer, environment, eventually
from scripts import PYTHON


def train(step_size, beta=0.0):
    """Heavy ball on curvatures 1 and 1/200. It diverges from 2(1 + beta), and momentum helps."""
    x, v = [1.0, 10.0], [0.0, 0.0]
    for _ in range(60):
        yield x[0] * x[0] / 2 + x[1] * x[1] / 400
        v = [beta * v[0] + x[0], beta * v[1] + x[1] / 200]
        x = [x[0] - step_size * v[0], x[1] - step_size * v[1]]


FROM_ARGUMENTS = "step_size, beta = map(float, sys.argv[1:3])"
COMMAND = [*PYTHON, "train.py", "{step_size}", "{beta}"]
SPACE = {"beta": {"low": 0, "high": 0.9, "current": 0}}
BUDGET = 14


def write(folder, reading=FROM_ARGUMENTS):
    printing = "for loss in train(step_size, beta): print('loss', loss)"
    parts = ["import json, os, sys, time", inspect.getsource(train), reading, printing]
    (folder / "train.py").write_text("\n".join(parts))


def assert_right(result, name="beta"):
    step_size, beta = result["recommended"], result["details"]["setting"][name]
    assert 0 < step_size <= result["gamma_div"] / 2
    assert step_size < 2 * (1 + beta)
    *_, loss = train(step_size, beta)
    assert loss < min(list(train(k / 10))[-1] for k in range(1, 20)) / 2
    assert result["runs"] <= BUDGET + 1


def test_a_setting_at_which_the_script_crashes_fails_alone(work):
    write(work, f"{FROM_ARGUMENTS}\nassert beta != 0.5, 'not this one'")
    vary = ["--vary", "beta=0,0.5,0.8@0", "--sampler", "grid"]
    ran = halfstep("tune", *vary, "--", *COMMAND)
    [job] = stored_jobs()
    result = json.loads(halfstep("jobs", "show", job.id, "--json").stdout)["result"]
    assert_right(result)
    assert any("At beta = 0.5" in note and "not this one" in note for note in result["notes"])
    assert f"Run: {result['details']['line']}\n" in ran.stdout
    assert result["details"]["line"].endswith(" 0.8")


def test_a_files_keys_are_searched_from_their_own_values(work):
    (work / "config.json").write_text(text := '{"optim": {"lr": 0.5, "beta": 0}}')
    write(work, "step_size, beta = json.load(open('config.json'))['optim'].values()")
    options = ["--edit", "config.json:optim.lr", "--vary", "optim.beta=0:0.9"]
    result = answer("tune", *options, "--max-runs", str(BUDGET), "--", *PYTHON, "train.py")
    assert_right(result, "optim.beta")
    assert result["details"]["rate_alone"]["setting"] == {"optim.beta": 0}
    assert [edit["key"] for edit in result["details"]["edits"]] == ["optim.lr", "optim.beta"]
    assert (work / "config.json").read_text() == text
    assert (
        "Set the keys in the table, then run"
        in halfstep("jobs", "show", stored_jobs()[0].id).stdout
    )


def test_a_killed_job_goes_on_with_its_finished_trials(work, tmp_path):
    (marks := tmp_path / "marks").mkdir()
    calls = marks / "calls"
    hang = f"""
with open({str(calls)!r}, "a+") as file:
    print(*sys.argv[1:], file=file, flush=True)
    file.seek(0)
    time.sleep(100 * (beta > 0 and sum(not line.endswith(" 0.0\\n") for line in file) == 3))
"""
    write(work, FROM_ARGUMENTS + hang)
    options = ["--vary", "beta=0:0.9@0.0", "--max-runs", str(BUDGET), "--allow-write", str(marks)]

    def others():
        lines = calls.read_text().splitlines() if calls.exists() else []
        return [line for line in lines if not line.endswith(" 0.0")]

    argv = [*HALFSTEP, "tune", *options, "--", *COMMAND]
    with subprocess.Popen(argv, env=environment(tmp_path / "home")) as first:
        try:
            eventually(lambda: len(others()) == 3)
        finally:
            first.kill()
    result = answer("tune", "--resume", *options, "--", *COMMAND)
    assert_right(result)
    assert len(calls.read_text().splitlines()) == result["trials"] + 1
    assert [job.attempts for job in stored_jobs()] == [2]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    write(folder := tmp_path_factory.mktemp("varying"))
    config = f"[commands.a]\nargv = {json.dumps(COMMAND)}\ncwd = '{folder}'\n"
    config += "vary.beta = {low = 0, high = 0.9, current = 0}"
    with LiveServer(tmp_path_factory.mktemp("home"), config) as server:
        yield server.client


def test_a_schedule_of_a_servers_command_goes_on_from_its_last_winner(client):
    spec = {"problem": {"name": "command", "command": "a"}, "search": {"max_runs": BUDGET}}
    spec["hyperparameters"] = {"space": {"beta": {"low": 0, "high": 0.9}}}
    client.schedules.put("nightly", "@yearly", spec)
    first, second = (client.jobs.wait(client.schedules.run("nightly").id).result for _ in "ab")
    assert_right(first)
    assert "line" not in first["details"]
    assert second["details"]["rate_alone"]["setting"] == first["details"]["setting"]
    assert not second["drift"]["previous_would_diverge"]


def test_the_catalog_says_what_a_command_may_vary_and_no_more(client):
    beta = {"values": None, "low": 0.0, "high": 0.9, "log": False, "current": 0}
    assert client.catalog()["commands"] == [{"name": "a", "vary": {"beta": beta}}]


def test_a_worker_gets_keywords(client):
    fields = {"hyperparameters": {"space": SPACE}, "search": {"max_runs": BUDGET}}
    job = client.jobs.submit({"problem": "external", **fields})
    assert_right(client.work(job.id, train).model_dump())
