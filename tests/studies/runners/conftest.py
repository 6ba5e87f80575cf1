import pytest
from scripts import write_script

from halfstep.studies.driver.context import Context
from halfstep.studies.kinds.jobs import execute, runner_of
from halfstep.studies.search.tasks import Task
from halfstep.studies.spec import Spec


class Project:
    """A user's working folder, with a job's folder apart from it."""

    def __init__(self, top):
        self.path, self.job = top / "work" / "project", top / "job"
        self.outside = top / "shared"  # Where trials may leave word for a test.
        self.path.mkdir(parents=True)
        self.outside.mkdir()
        self.context = Context(folder=self.job, home=top / "home")

    def spec(self, body="report(descend())", *, more=(), spec=None, **problem):
        argv = [*write_script(self.path, body), *more]
        problem = {"name": "command", "argv": argv, "cwd": str(self.path), **problem}
        problem.setdefault("allow_write", [str(self.outside)])
        return Spec.parse({"problem": problem, **(spec or {})})

    def tune(self, *args, **kwargs):
        return execute(self.spec(*args, **kwargs), self.context)

    def trial(self, *args, task=None, **kwargs):
        spec = self.spec(*args, **kwargs)
        runner = runner_of(spec, self.context)
        [(_, losses)] = runner.run([task or Task(0, 0.05, 0, 1000)])
        return losses

    def log(self, number=0):
        return (self.job / "logs" / f"{number}.log").read_text()


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    return Project(tmp_path)
