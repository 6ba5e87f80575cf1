import json
import os
import signal
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from live_server import eventually
from scripts import EDGE, PYTHON, all_ended, recorded_pids, searched, with_children, write_script

from halfstep.optimizers.errors import InputError
from halfstep.studies.kinds.jobs import check, execute
from halfstep.studies.runners import log
from halfstep.studies.search.tasks import Task
from halfstep.studies.spec import Spec


def assert_edge(result, edge=EDGE):
    assert result.outcome == "edge_found"
    assert result.largest_stable <= edge * 1.02
    assert edge * 0.98 <= result.gamma_div <= edge * 2
    assert edge / 50 < result.recommended <= result.gamma_div / 2


@pytest.mark.parametrize(
    "body",
    [
        "report(descend())",
        "report(list(descend())[19::20])",
        "report(list(descend())[-1:])",
        "report(0.0123 + loss for loss in descend(x=0.01))",
        "for loss in descend(): print(f'loss: {loss:.4f} - val_loss: {loss + 1:.4f}')",
    ],
    ids=["each step", "each epoch", "final only", "fine-tuning", "four decimals"],
)
def test_the_edge_does_not_depend_on_how_the_loss_is_printed(project, body):
    assert_edge(project.tune(body))


def test_a_score_is_maximized(project):
    body = "for loss in descend(): print(f'loss=1 reward={-loss}')"
    assert_edge(project.tune(body, metric="reward", maximize=True))


def test_an_accuracy_is_maximized_unasked_and_keeps_its_name_and_sign(project):
    body = "for loss in descend(): print(f'loss={loss} val_acc={71 - loss}')"
    result = project.tune(body, metric="val_acc")
    assert_edge(result)
    assert (result.score.name, result.score.maximize) == ("val_acc", True)
    assert result.score.at_recommended == pytest.approx(71)


def test_values_arrive_as_arguments_and_as_variables_with_no_shell_between(project, monkeypatch):
    monkeypatch.setenv("HALFSTEP_TOKEN", "secret")
    monkeypatch.setenv("PGPASSWORD", "secret")
    body = """
        import json
        print(json.dumps([sys.argv[1:], dict(os.environ)]), "\\nloss=1")
    """
    odd = ['{"lr": {step_size}}', "$(echo a); *", "{other}"]
    more = ["--seed={seed}", "{steps}", "{trial_dir}", *odd]
    project.trial(body, more=more, env={"RATE": "{step_size}"}, task=Task(3, 1e-5, 7, 40))
    argv, env = json.loads(project.log(3).splitlines()[0])
    folder = str(project.job / "trials" / "3")
    assert argv == ["1.0e-05", "--seed=7", "40", folder, '{"lr": 1.0e-05}', *odd[1:]]
    names = [f"HALFSTEP_{name}" for name in ("STEP_SIZE", "SEED", "STEPS", "TRIAL_DIR")]
    assert [env[name] for name in [*names, "RATE"]] == ["1.0e-05", "7", "40", folder, "1.0e-05"]
    assert "secret" not in env.values()


def test_a_bar_on_stderr_is_read_while_it_runs_and_a_blow_up_stops_it(project):
    body = """
        for step in range(10_000):
            sys.stderr.write(f"\\r{'#' * 90} loss={step}")
        sys.stderr.write("\\r loss=1e12\\r")
        time.sleep(1000)
    """
    losses = project.trial(body, task=Task(0, 1, 0, 1000, ceiling=1e6))
    assert (losses.ending, losses.count) == ("stopped", 10_001)
    assert len(project.log()) > 10**6


def test_a_log_keeps_the_start_and_the_end_of_a_flood(project, monkeypatch):
    monkeypatch.setattr(log, "HEAD_BYTES", 1000)
    monkeypatch.setattr(log, "TAIL_BYTES", 1000)
    assert project.trial("report(range(100_000))").count == 100_000
    text = project.log()
    assert text.startswith("loss=0\n")
    assert text.endswith("loss=99999\n")
    assert "bytes left out" in text
    assert len(text) < 100_000


def test_a_crash_at_a_safe_step_size_does_not_move_the_bracket(project):
    result = project.tune("""
        report(descend(50))
        if 0.005 < lr < 0.02:
            sys.exit("out of memory")
    """)
    assert_edge(result)
    failed = [trial for trial in result.history if trial.verdict == "failed"]
    assert failed
    assert all("status 1" in t.message and "out of memory" in t.message for t in failed)


@pytest.mark.parametrize("last", ["'nan'", "1e300"])
def test_a_crash_after_a_blow_up_is_divergence(project, last):
    body = f"""
        if lr > 0.2:
            report([5, {last}])
            raise RuntimeError
        report(descend())
    """
    result = project.tune(body)
    assert_edge(result)
    assert "failed" not in {trial.verdict for trial in result.history}


def test_crashes_that_persist_mark_the_edge_and_show_the_error(project):
    result = project.tune("assert lr < 0.05\nreport(descend())")
    assert_edge(result, 0.05)
    assert "AssertionError" in " ".join(result.notes)


def test_a_hang_is_killed_with_its_children_and_the_study_goes_on(project):
    pids = project.outside / "pids"
    hang = f"if lr == 0.01: exec({with_children(pids)!r})\nreport(descend())"
    grid = {"search": {"name": "grid", "values": [0.01, 0.1, 1], "refine": False}}
    result = project.tune(hang, timeout=2, spec=grid)
    assert [t.verdict for t in searched(result)] == ["failed", "stable", "diverged"]
    assert "timed out" in searched(result)[0].message
    assert all_ended(recorded_pids(pids))


def test_a_child_left_running_neither_holds_the_trial_nor_outlives_it(project):
    body = """
        import subprocess
        child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(1000)"])
        print(child.pid, end="\\nloss=1")
    """
    assert project.trial(body).final == 1
    assert all_ended([int(project.log().split()[0])])


@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGHUP])
def test_children_and_scratch_folders_go_even_if_halfstep_is_killed(project, tmp_path, sign):
    pids, temporary = project.outside / "pids", tmp_path / "temporary"
    temporary.mkdir()
    spec = project.spec(with_children(pids)).stored()
    code = f"from halfstep.studies import tune; tune({spec!r})"
    env = {**os.environ, "TMPDIR": str(temporary)}
    with subprocess.Popen([sys.executable, "-c", code], env=env) as process:
        started = recorded_pids(pids)
        assert list(temporary.rglob("train.py"))
        process.send_signal(sign)
    assert all_ended(started)
    assert eventually(lambda: not any("train.py" in files for _, _, files in os.walk(temporary)))


def test_a_rate_in_a_file_is_edited_in_the_copy_and_is_the_current_one(project):
    (project.path / "config.json").write_text(text := '{"optim": {"lr": 0.002}}')
    body = "import json; lr = json.load(open('config.json'))['optim']['lr']; report(descend())"
    result = project.tune(body, argv=[*PYTHON, "train.py"], edit="config.json:optim.lr")
    assert_edge(result)
    assert result.current.step_size == result.history[0].step_size == 0.002
    assert (project.path / "config.json").read_text() == text


def test_a_file_that_trials_share_is_never_edited(project):
    (project.path / "conf").mkdir()
    (project.path / "conf" / "a.toml").write_text("lr = 0.1")
    with pytest.raises(InputError, match="not among the files copied"):
        check(project.spec(edit="conf/a.toml:lr", link=["conf"]), project.context)


def test_parallel_trials_divide_the_cores_that_may_be_used(project, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(6), raising=False)
    spec = {"search": {"name": "edge", "width": 2}}
    assert project.trial("report([os.environ['OMP_NUM_THREADS']])", spec=spec).final == 3


def test_the_budget_ends_a_running_trial(project):
    body = "if lr > 1e-6: time.sleep(1000)\nreport(descend())"
    result = project.tune(body, spec={"search": {"name": "edge", "budget": 1}})
    assert not result.complete
    assert result.gamma_div is None
    assert "failed" not in {trial.verdict for trial in result.history}


def test_max_trials_returns_the_bracket_so_far(project):
    result = project.tune(spec={"search": {"name": "edge", "max_trials": 5, "start": 0.06}})
    assert (len(searched(result)), result.complete) == (5, False)
    assert result.largest_stable < EDGE < result.gamma_div


def test_two_studies_of_one_script_keep_logs_and_outputs_apart(project, tmp_path):
    body = """
        with open(sys.argv[2] + "/out", "x") as file:
            file.write(sys.argv[3])
        print("study", sys.argv[3])
        report(descend())
    """
    grid = {"search": {"name": "grid", "values": [0.1], "refine": False}}
    specs = {n: project.spec(body, more=["{trial_dir}", n], spec=grid) for n in "ab"}
    contexts = [replace(project.context, folder=tmp_path / name) for name in specs]
    with ThreadPoolExecutor() as pool:
        list(pool.map(execute, specs.values(), contexts))
    for name in specs:
        assert (tmp_path / name / "trials/0/out").read_text() == name
        assert (tmp_path / name / "logs/0.log").read_text().startswith(f"study {name}\n")


@pytest.mark.parametrize(("devices", "most"), [(["0", "1"], 2), (["0", "0", "1"], 3)])
def test_jobs_share_one_pool_of_devices(project, tmp_path, devices, most):
    body = f"""
        began = time.time()
        time.sleep(0.1)
        with open({str(project.outside / "uses")!r}, "a") as file:
            file.write(f"{{os.environ['CUDA_VISIBLE_DEVICES']}} {{began}} {{time.time()}}\\n")
        report(descend())
    """
    search = {"name": "random", "trials": 6, "refine": False, "width": 3}
    spec = project.spec(body, devices=devices, spec={"search": search})
    contexts = [replace(project.context, folder=tmp_path / name, notes=[]) for name in "ab"]
    with ThreadPoolExecutor() as pool:
        list(pool.map(execute, [spec, spec], contexts))
    lines = map(str.split, (project.outside / "uses").read_text().splitlines())
    uses = [(device, float(began), float(ended)) for device, began, ended in lines]
    assert {device for device, _, _ in uses} == {"0", "1"}
    for device, moment, _ in uses:
        running = [other for other, began, ended in uses if began <= moment < ended]
        assert running.count(device) <= devices.count(device)
        assert len(running) <= most


def test_parallel_trials_do_run_at_once(project):
    (project.outside / "here").mkdir()
    body = f"""
        if lr > 1e-6:
            open({str(project.outside / "here")!r} + f"/{{lr}}", "w").close()
            while len(os.listdir({str(project.outside / "here")!r})) < 3:
                time.sleep(0.01)
        report(descend())
    """
    search = {"name": "grid", "values": [0.01, 0.1, 1], "refine": False, "width": 3}
    assert project.tune(body, timeout=30, spec={"search": search}).gamma_div == 1


class TestBadInput:
    def test_no_loss_fails_at_the_first_trial_and_shows_the_output(self, project):
        with pytest.raises(InputError, match=r"(?s)printed no loss.*accuracy=0\.9"):
            project.tune("print('accuracy=0.9')")
        assert len(list((project.job / "logs").iterdir())) == 1

    def test_a_script_that_cannot_start_shows_why(self, project):
        with pytest.raises(InputError, match=r"(?s)Traceback.*No module named 'absent'"):
            project.tune("import absent")

    @pytest.mark.parametrize(
        "body",
        [
            "lr = 0.001; report(descend())",
            "lr = 0.001; report(list(descend())[-1:])",
            "import random; random.seed(lr); lr = 0.01\n"
            "report(loss + random.gauss(0, 0.05) for loss in descend())",
            "report([1.5] * 50)",
        ],
        ids=["fixed", "final only", "unseeded", "constant"],
    )
    def test_a_loss_that_ignores_the_step_size_ends_the_study_early(self, project, body):
        with pytest.raises(InputError, match=r"(?s)ignores the step size.*loss="):
            project.tune(body)
        assert len(list((project.job / "logs").iterdir())) <= 10

    def test_a_command_with_no_placeholder_is_told_of_it(self, project):
        with pytest.raises(InputError, match=r"never uses .*\{step_size\}"):
            project.tune("lr = 0.001; report(descend())", argv=[*PYTHON, "train.py"])
        assert len(list((project.job / "logs").iterdir())) == 1

    def test_the_step_size_may_come_from_the_environment(self, project):
        body = "lr = float(os.environ['HALFSTEP_STEP_SIZE']); report(descend())"
        assert_edge(project.tune(body, argv=[*PYTHON, "train.py"]))

    @pytest.mark.parametrize(
        ("problem", "message"),
        [
            ({"argv": ["no-such-program", "{step_size}"]}, "cannot find a program"),
            ({"argv": ["train.py", "{step_size}"]}, "python train.py"),
            ({"argv": ["python train.py {step_size}"]}, "no shell"),
            ({"argv": ["LR={step_size}", "python", "train.py"]}, "with: env LR="),
            ({"argv": [*PYTHON, "train.py", "--lr={lr}"]}, r"write \{step_size\} for \{lr\}"),
            ({"argv": [*PYTHON, "a\0b"]}, "problem.argv"),
            ({"cwd": "/no/such/folder"}, "no folder"),
            ({"link": ["absent"]}, "problem.link"),
            ({"allow_write": ["absent"]}, "problem.allow_write"),
            ({"edit": "absent.yaml:lr"}, "problem.edit: cannot read"),
            ({"edit": "a.yaml:lr", "in_place": True}, "drop --in-place"),
            ({"env": {"GPU": "{device}", "LR": "{step_size}"}}, "problem.devices"),
            ({"argv": [], "command": "train"}, "only a server"),
        ],
    )
    def test_it_is_refused_before_any_trial(self, project, problem, message):
        with pytest.raises(InputError, match=message):
            check(project.spec(**problem), project.context)


class TestOnAServer:
    @pytest.fixture
    def server(self, project):
        table = {"argv": write_script(project.path), "cwd": str(project.path)}
        return replace(project.context, config={"commands": {"train": table}})

    def test_a_script_runs_as_by_hand_with_its_own_environment(self, project, server):
        venv.create(project.path / ".venv", symlinks=True)
        [packages] = (project.path / ".venv").glob("lib/*/site-packages")
        (packages / "only_here.py").write_text("START = 2.0")
        (project.path / "steps.txt").write_text("100")
        body = "import only_here\nreport(descend(int(open('steps.txt').read()), only_here.START))"
        write_script(project.path, body)
        server.config["commands"]["train"]["argv"] = [".venv/bin/python", "train.py", "{step_size}"]
        result = execute(Spec.parse({"problem": {"name": "command", "command": "train"}}), server)
        assert_edge(result)
        assert result.loss.start == 20

    @pytest.mark.parametrize(
        "problem",
        [
            {"argv": ["true"]},
            {"command": "trian"},
            {"command": "train", "cwd": "/"},
            {"command": "train", "env": {"A": "b"}},
            {"command": "train", "link": ["train.py"]},
            {"command": "train", "in_place": True},
            {"command": "train", "allow_write": ["/"]},
            {"command": "train", "edit": "config.yaml:lr"},
            {"command": "train", "devices": ["3"]},
        ],
    )
    def test_a_request_cannot_choose_what_runs(self, server, problem):
        with pytest.raises(InputError, match=r"config\.toml|did you mean 'train'"):
            check(Spec.parse({"problem": {"name": "command", **problem}}), server)
