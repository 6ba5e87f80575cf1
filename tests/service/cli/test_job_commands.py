"""`halfstep tune`, `run` and `compare`."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from click.testing import CliRunner
from command_line import answer, halfstep, stored_jobs
from live_server import HALFSTEP, TOKEN, LiveServer, environment, eventually
from scripts import EDGE, PYTHON, all_ended, recorded_pids, with_children, write_script

from halfstep.service.cli import COMMANDS, main
from halfstep.service.cli.fields import gather

QUADRATIC = ["quadratic", "--set", "problem.eigenvalues=1,10"]


@pytest.fixture
def table(work):
    """A CSV file, and the edge of least squares on it: 2/L."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(60, 3)) * [1, 2, 5]
    rows = np.column_stack([features @ [1, -1, 0.5] + rng.normal(size=60), features])
    np.savetxt(work / "my data.csv", rows, delimiter=",", header="y,a,b,c", comments="")
    design = np.column_stack([features, np.ones(60)])
    return "my data.csv", 2 / np.linalg.eigvalsh(design.T @ design / 60)[-1]


def test_help_lists_every_command_and_imports_no_library_but_click():
    code = (
        "import sys; from halfstep.service.cli import main;"
        "main(['--help'], standalone_mode=False); main(['tune', '--help'], standalone_mode=False);"
        "assert not {'numpy', 'pydantic', 'rich', 'sqlalchemy'} & set(sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert all(f"  {name} " in printed for name in COMMANDS)


def test_the_answer_is_short_and_the_job_is_stored(work):
    ran = halfstep("tune", *QUADRATIC, "--name", "first")
    [job] = stored_jobs()
    assert (ran.exit_code, job.state, job.name, job.runs_on) == (0, "succeeded", "first", "local")
    assert job.result["gamma_div"] == pytest.approx(0.2, rel=0.02)
    assert ran.stdout.startswith(f"Use step size {job.result['recommended']:.4g}\n")
    assert len(ran.stdout.splitlines()) <= 12
    assert "%]" in ran.stderr


def test_a_chart_and_a_report(work):
    plain = halfstep("tune", *QUADRATIC).stdout.splitlines()
    ran = halfstep("tune", *QUADRATIC, "--chart", "--report", "report.html")
    assert ran.stdout.splitlines().index(plain[0]) > 8
    assert "<html" in (work / "report.html").read_text()


def test_the_answer_is_printed_where_the_encoding_has_no_gamma(work):
    ran = CliRunner(charset="latin-1").invoke(main, ["tune", *QUADRATIC, "--chart"])
    assert (ran.exit_code, "Use step size" in ran.stdout) == (0, True)


def test_flags_and_settings_reach_the_spec(work):
    flags = ["--optimizer", "momentum", "--set", "optimizer.beta=0.5", "--search", "hyperband"]
    assert answer("tune", *QUADRATIC, *flags)["gamma_div"] == pytest.approx(0.3, rel=0.02)


def test_a_formula(work):
    result = answer("tune", "--formula", "2*x1^2 + x2^2", "--x0", "-1,1")
    assert result["loss"]["start"] == 3
    assert result["largest_stable"] <= 0.51
    assert 0.5 <= result["gamma_div"] <= 0.63


def test_a_table_gets_a_model_and_is_told_which(table):
    name, edge = table
    ran = halfstep("tune", name, "--target", "y", "--json")
    assert "least_squares" in ran.stderr
    assert json.loads(ran.stdout)["gamma_div"] == pytest.approx(edge, rel=0.02)
    fewer = answer("tune", name, "--target", "y", "--model", "least_squares", "--drop", "b,c")
    assert fewer["gamma_div"] > 10 * edge


def test_a_spec_file_finds_data_beside_it_and_flags_override_it(table, work, monkeypatch):
    name, edge = table
    spec = f'steps = 5\n[problem]\nname = "least_squares"\ndataset = "{name}"\ntarget = "y"'
    (work / "study.toml").write_text(spec)
    monkeypatch.chdir(work.parent)
    result = answer("tune", "--spec", "work/study.toml", "--steps", "900")
    assert result["gamma_div"] == pytest.approx(edge, rel=0.02)
    assert "900 steps" in result["holds_for"]


def test_naming_the_same_optimizer_keeps_its_settings_and_another_drops_them(tmp_path):
    file = tmp_path / "spec.json"
    file.write_text('{"problem": "kink", "optimizer": {"name": "momentum", "beta": 0.5}}')
    for name, expected in [("momentum", {"name": "momentum", "beta": 0.5}), ("adam", "adam")]:
        assert gather("study", file, None, {"optimizer": name}, [])["optimizer"] == expected


def test_a_run(work):
    flags = ["rosenbrock", "--step-size", "0.001", "--steps", "20"]
    assert answer("run", *flags)["x"] == pytest.approx([-1.013561220753, 1.035294053035])
    assert "-1.01356, 1.03529" in halfstep("run", *flags).stdout


def test_a_run_saves_its_model(work, table):
    flags = ["my data.csv", "--target", "y", "--optimizer", "bfgs", "--save-model", "m.json"]
    assert halfstep("run", *flags).exit_code == 0
    rows = np.loadtxt("my data.csv", delimiter=",", skiprows=1)
    exact = np.linalg.lstsq(np.column_stack([rows[:, 1:], np.ones(60)]), rows[:, 0])[0]
    saved = json.loads((work / "m.json").read_text())
    assert [*saved["weights"].values(), saved["intercept"]] == pytest.approx(exact, abs=1e-6)
    assert "on a table" in halfstep("run", "kink", *flags[3:]).stderr


def test_a_comparison_is_a_ranked_table(work):
    ran = halfstep("compare", "rosenbrock", "--optimizers", "gd,bfgs", "--steps", "200")
    rows = [line.split()[:2] for line in ran.stdout.splitlines()]
    assert ran.exit_code == 0
    assert rows[0] == ["Use", "bfgs"]
    assert rows[2:5] == [["Rank", "Optimizer"], ["1", "bfgs"], ["2", "gd"]]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["tune", *QUADRATIC, "--x0", "0,0"], "No step size made progress"),
        (["tune", *QUADRATIC, "--low", "5"], "Every step size diverged"),
        (["run", "rosenbrock", "--step-size", "1"], "Diverged"),
    ],
)
def test_without_an_answer_the_status_is_1(work, arguments, said):
    ran = halfstep(*arguments)
    assert ran.exit_code == 1
    assert said in ran.stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "give a problem"),
        (["rosenbrok"], "did you mean 'rosenbrock'"),
        (["absent.csv"], "no file 'absent.csv'"),
        (["x" * 5000], "unknown problem"),
        (["logistic"], "name the data first"),
        (["my data.csv", "--target", "z"], "target"),
        (["kink", "--formula", "x1^2"], "give one problem"),
        (["kink", "--optimizer", "adma"], "did you mean 'adam'"),
        (["kink", "--x0", "1,nan"], "problem.x0"),
        (["kink", "--steps", "0"], "steps"),
        (["kink", "--budget", "soon"], "such as 90s"),
        (["kink", "--set", "steps"], "--set"),
        (["kink", "--steps", "5", "--set", "steps.x=1"], "no fields"),
        (["kink", "--set", "serch.low=1"], "did you mean 'search'"),
        (["kink", "--report", "absent/report.html"], "cannot write"),
        (["--spec", "absent.json"], "cannot read"),
        (["python", "train.py", "--lr", "{step_size}"], "Put -- before"),
        (["study.yaml"], "--spec study.yaml"),
        (["train.py"], "after --"),
        (["wine", "--target", "quality"], "for an upload, name a model"),
        (["--"], "give the command"),
        (["--", "no-such-program", "{step_size}"], "cannot find a program"),
    ],
)
def test_bad_input_gives_status_2_its_cause_and_no_job(table, arguments, said):
    ran = halfstep("tune", *arguments)
    assert (ran.exit_code, ran.stdout) == (2, "")
    assert said in ran.stderr
    assert not stored_jobs()


def test_an_unknown_name_is_bad_input(work):
    for command in ("jobs", "datasets", "schedules"):
        assert halfstep(command, "delete", "absent").exit_code == 2


@pytest.mark.parametrize("start", ["3,-4", "[3, -4]", "3 -4"])
def test_a_start_is_written_as_people_write_points(work, start):
    assert answer("run", "kink", "--x0", start, "--step-size", "0.1")["trace"]["loss"][0] == 19


def test_a_command_keeps_its_own_options_and_its_logs(work):
    command = write_script(work, "assert sys.argv[2:] == ['--json', '--', '-h']\nreport(descend())")
    ran = halfstep(
        "tune", "--parallel", "2", "--timeout", "1m", "--", *command, "--json", "--", "-h"
    )
    [job] = stored_jobs()
    assert job.result["largest_stable"] <= EDGE <= job.result["gamma_div"]
    folder = ran.stdout.splitlines()[-1].removeprefix("Logs and outputs: ")
    assert len(list(work.joinpath(folder, "logs").iterdir())) == job.result["trials"]


def test_a_command_that_prints_no_loss_is_bad_input(work):
    ran = halfstep("tune", "--", *PYTHON, "-c", "print('hello')", "{step_size}")
    assert ran.exit_code == 2
    assert "hello" in ran.stderr


def in_a_terminal(arguments, typed):
    """Run halfstep on a pseudo-terminal, and return all that it drew there."""
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm"}
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    process = subprocess.Popen([*HALFSTEP, *arguments], env=env, **streams)
    with process, os.fdopen(ours, "r+b", 0) as tty:
        os.close(theirs)
        tty.write(typed)
        drawn = b""
        with suppress(OSError):
            while chunk := tty.read(4096):
                drawn += chunk
    return drawn.decode()


def test_ctrl_c_ends_every_child_and_the_same_command_offers_to_go_on(work, tmp_path):
    pids, runs = tmp_path / "pids", tmp_path / "runs"
    body = f"""
        open({str(runs)!r}, "a").write(f"{{lr}}\\n")
        if lr > 0.05 and not os.path.exists({str(pids)!r}):
            exec({with_children(pids)!r})
        report(descend())
    """
    arguments = ["tune", "--allow-write", str(tmp_path), "--", *write_script(work, body)]
    with subprocess.Popen([*HALFSTEP, *arguments], stderr=subprocess.PIPE, text=True) as first:
        started = recorded_pids(pids)
        first.send_signal(signal.SIGINT)
        assert "trials are kept" in first.stderr.read()
    assert first.returncode == 130
    assert all_ended(started)
    *finished, unfinished = runs.read_text().split()
    runs.unlink()

    drawn = in_a_terminal(arguments, b"y\n")
    assert f"after {len(finished)} trial(s). Go on with it?" in drawn
    assert "━" in drawn
    assert "Use step size" in drawn
    assert runs.read_text().split()[0] == unfinished
    [job] = stored_jobs()
    assert job.result["largest_stable"] <= EDGE <= job.result["gamma_div"]


def test_on_a_server(table, work, tmp_path, monkeypatch):
    name, edge = table
    hang = write_script(work, with_children(tmp_path / "pids"), "hang.py")
    config = "".join(
        f"[commands.{key}]\nargv = {json.dumps(argv)}\ncwd = {json.dumps(str(work))}\n"
        f"allow_write = {json.dumps([str(tmp_path)])}\n"
        for key, argv in {"train": write_script(work), "hang": hang}.items()
    )
    monkeypatch.setenv("HALFSTEP_TOKEN", TOKEN)
    with LiveServer(tmp_path / "server", config) as server:
        there = ["--server", server.url]
        result = answer("tune", name, "--target", "y", *there)
        assert result["gamma_div"] == pytest.approx(edge, rel=0.02)
        assert EDGE <= answer("tune", "--command", "train", *there)["gamma_div"] <= 2 * EDGE

        refused = halfstep("tune", *there, "--", *write_script(work))
        assert refused.exit_code == 2
        assert "config.toml" in refused.stderr

        env = environment(tmp_path / "home", HALFSTEP_TOKEN=TOKEN)
        with subprocess.Popen([*HALFSTEP, "tune", "--command", "hang", *there], env=env) as client:
            started = recorded_pids(tmp_path / "pids")
            client.send_signal(signal.SIGINT)
        assert all_ended(started)
        eventually(lambda: server.client.jobs.list().jobs[0].state == "cancelled")
    assert not stored_jobs()
