"""A task's setting reaches users' code, each value as it was given."""

import json
import shlex
import subprocess
import tomllib

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from halfstep.optimizers.errors import InputError
from halfstep.studies.driver.context import Context
from halfstep.studies.driver.loop import run_study
from halfstep.studies.kinds.jobs import runner_of
from halfstep.studies.runners.command.edit import Edit
from halfstep.studies.runners.function import FunctionRunner
from halfstep.studies.search.tasks import Task
from halfstep.studies.settings.notation import text_of, value_of
from halfstep.studies.settings.space import Range
from halfstep.studies.spec import PythonSpec, Spec

ECHO = "import json; print('got', json.dumps(sys.argv[2:])); report(descend(3))"
WD = {"wd": {"low": 1e-5, "high": 1, "log": True}}


def varying(space):
    return {"hyperparameters": {"space": space}}


def task(**setting):
    return Task(0, 0.05, 0, 1000, setting=setting)


def arguments(project):
    return json.loads(project.log().splitlines()[0].removeprefix("got "))


class TestFunction:
    def runner(self, train, space):
        return FunctionRunner(train, PythonSpec.parse(varying(space)), Context())

    def test_it_gets_keywords_and_its_defaults_are_in_use(self):
        calls = []

        def train(lr, layers, wd=0.01, *, seed, act=np.tanh, **more):
            calls.append((layers.copy(), wd, seed, act, more))
            layers.clear()
            return 1.0

        runner = self.runner(train, {**WD, "layers": [[8, 8]], "act": ["a"], "warmup": [0, 5]})
        assert runner.setting_in_use == {"wd": 0.01}
        list(runner.run([task(wd=0.5, layers=[8, 8], act="a", warmup=5)]))
        assert calls == [([8, 8], 0.5, 0, "a", {"warmup": 5})]

    @pytest.mark.parametrize(
        ("train", "message"),
        [
            (lambda lr, decay=0: 1, "wd is varied, so train must take it .* lr, decay"),
            (lambda wd: 1, "after the step size"),
            (lambda lr, wd, warmup: 1, "missing a required argument: 'warmup'"),
        ],
    )
    def test_keywords_and_ranges_must_match(self, train, message):
        with pytest.raises(InputError, match=message):
            self.runner(train, WD)


class TestCommand:
    def test_each_value_is_one_argument_and_is_expanded_once(self, project):
        setting = {"wd": 1e-5, "n": 3, "on": True, "text": "a b; {n} {seed} $HOME \\1"}
        words = ["{wd}", "--n={n}", "{on}", "{text}", "{{n}}", "name={{epoch}}"]
        others = ['{"a": {"b": 1}}', "${n}", "x=${wd}", "f'{epoch}'", "+a={b:1}", "{}", "{0}"]
        space = {name: [value] for name, value in setting.items()}
        project.trial(ECHO, more=words + others, spec=varying(space), task=task(**setting))
        filled = ["1.0e-05", "--n=3", "true", setting["text"], "{n}", "name={epoch}"]
        assert arguments(project) == filled + others

    def test_with_nothing_varied_a_scripts_own_templates_stay(self, project):
        words = ["--filename", "{epoch}", "{{name}}"]
        project.trial(ECHO, more=words)
        assert arguments(project) == words

    @pytest.mark.parametrize(
        ("more", "space", "message"),
        [
            (["--weight-decay", "{weight_decay}"], None, "{weight_decay} has no range"),
            (["{wd}", "--drop={p}"], WD, "{p} has no range"),
            ([], WD, "never uses wd"),
            (["${wd}"], WD, "never uses wd"),
            (["{n}"], {"n": [[1, 2]]}, "only numbers, text"),
            (["-c", "echo {n}"], {"n": ["a; b"]}, "one plain word"),
            (["{n}"], {"n": {"low": 0, "high": 1, "log": True}}, "above 0 on a log scale"),
            (["{n}"], {"n": {"low": 0, "high": 9, "current": 2.5}}, "whole numbers from 0 to 9"),
            (["{n}"], {"n": {"values": [0, 1], "current": True}}, "must be among 0, 1"),
            (["{n}"], {"n": [float("nan")]}, "finite"),
            (["{lr}"], {"lr": [1]}, "searched anyway"),
            (["{seed}"], {"seed": [1]}, "seed cannot be varied"),
            (["{steps}"], {"steps": [1]}, "halfstep scale"),
            ([], {"none.yaml:wd": [1]}, "cannot vary none.yaml:wd: cannot read"),
        ],
    )
    def test_bad_input_is_refused_before_any_trial(self, project, more, space, message):
        with pytest.raises(InputError, match=message):
            runner_of(project.spec(more=more, spec=space and varying(space)), project.context)

    def test_keys_of_files_are_set_in_the_trials_copy(self, project):
        (project.path / "a.yaml").write_text("optim: {lr: 0.01, wd: 1e-4}\nact: 'relu' # why\n")
        (project.path / "b.toml").write_text("warmup = 0\n")
        space = {"optim.wd": [0.5], "act": ["it's: no"], "b.toml:warmup": [10]}
        body = "print(open('a.yaml').read() + open('b.toml').read()); report(descend(3))"
        spec = project.spec(body, edit="a.yaml:optim.lr", spec=varying(space))
        runner = runner_of(spec, project.context)
        assert runner.setting_in_use == {"optim.wd": 1e-4, "act": "relu", "b.toml:warmup": 0}
        list(runner.run([task(**{name: values[0] for name, values in space.items()})]))
        edited = 'optim: {lr: 0.05, wd: 0.5}\nact: "it\'s: no" # why\nwarmup = 10\n'
        assert project.log().startswith(edited)
        for name, message in [("optim", "several"), ("wd", "unknown key"), ("optim.lr", "rate")]:
            spec = project.spec(edit="a.yaml:optim.lr", spec=varying({name: [1]}))
            with pytest.raises(InputError, match=message):
                runner_of(spec, project.context)

    @pytest.mark.parametrize("words", [["optim.wd=0.1"], ["++optim.wd=0"], ["--optim.wd", "0.1"]])
    def test_a_key_that_the_command_overrides_is_refused(self, project, words):
        (project.path / "a.yaml").write_text("optim: {wd: 1e-4}")
        spec = project.spec(more=words, spec=varying({"a.yaml:optim.wd": [0.5]}))
        with pytest.raises(InputError, match=r"sets optim\.wd itself"):
            runner_of(spec, project.context)

    def test_the_answers_line_runs_as_it_stands(self, project):
        more = ["{text}", "--api-key", "hunter2222"]
        spec = project.spec(ECHO.replace("(3)", "()"), more=more, spec=varying({"text": ["a 'b'"]}))
        runner = runner_of(spec, project.context)
        line = run_study(runner, project.context, setting={"text": "a 'b'"}).details["line"]
        ran = subprocess.run(shlex.split(line), cwd=project.path, capture_output=True, check=True)
        assert ran.stdout.decode().splitlines()[0] == """got ["a 'b'", "--api-key", "***"]"""


class TestServer:
    def runner(self, project, space):
        table = project.spec(ECHO, more=["{n}", "{act}"]).problem.model_dump(exclude_defaults=True)
        table["vary"] = {"n": {"low": 1, "high": 9, "current": 2}, "act": ["relu", "gelu"]}
        spec = Spec.parse({"problem": {"name": "command", "command": "a"}, **varying(space)})
        return runner_of(spec, Context(folder=project.job, config={"commands": {"a": table}}))

    def test_a_name_that_is_not_varied_has_the_operators_value(self, project):
        list(self.runner(project, {"act": ["gelu"]}).run([task(act="gelu")]))
        assert arguments(project) == ["2", "gelu"]

    @pytest.mark.parametrize(
        ("space", "message"),
        [
            ({"act": ["--help"]}, 'only "relu", "gelu"'),
            ({"act": {"low": 1, "high": 5}}, "allows only"),
            ({"n": [10]}, "only whole numbers from 1 to 9"),
            ({"n": ["3"]}, "allows only"),
            ({"n": [True]}, "allows only"),
            ({"n": {"low": 1.5, "high": 3}}, "allows only"),
            ({"n": {"low": 1, "high": 5, "log": True, "current": 0}}, "allows only"),
            ({"train.json:a": [1]}, "vary n, act; got"),
            ({"n": [3]}, "{act} has no range"),
        ],
    )
    def test_all_else_is_refused(self, project, space, message):
        with pytest.raises(InputError, match=message):
            self.runner(project, space)


@pytest.mark.parametrize(
    ("low", "high", "whole"), [(0, 1, False), (1, 4, True), (0, 0.5, False), (1.0, 4, False)]
)
def test_a_range_is_of_whole_numbers_or_of_floats(low, high, whole):
    allowed = Range.parse({"low": low, "high": high})
    assert {type(allowed.low), type(allowed.high)} == {int if whole else float}


NUMBERS = st.integers(-(10**9), 10**9) | st.floats(allow_nan=False, allow_infinity=False)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(NUMBERS | st.booleans())
def test_every_reader_takes_a_value_for_what_it_is(value):
    text = text_of(value)
    read = value_of(text), yaml.safe_load(text), json.loads(text), tomllib.loads(f"a={text}")["a"]
    assert all(one == value and type(one) is type(value) for one in read)


@pytest.mark.parametrize("old", ["a", "'a'", '"a\\n"', "", "&x 3", "|\n  a"])
@pytest.mark.parametrize("new", ["no", "é: #", False, None])
def test_any_yaml_scalar_is_replaced(tmp_path, old, new):
    edit = Edit(tmp_path / "a.yaml", "k", f"k: {old}".rstrip() + "\nz: 1\n")
    assert yaml.safe_load(edit.with_value(new)) == {"k": new, "z": 1}
