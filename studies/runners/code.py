"""The runner of users' code, whatever its form and wherever it runs."""

from abc import abstractmethod
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from halfstep.optimizers.errors import InputError
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.runners.interface import UNWATCHED, Cluster, Monitor, Results, Runner, Work
from halfstep.studies.runners.site import Site
from halfstep.studies.search.tasks import Task, Traits
from halfstep.studies.settings.code import CodeProblem
from halfstep.studies.spec import Spec


@dataclass(frozen=True)
class RunOutput:
    """What came of one task."""

    losses: Losses
    output: str = ""
    """The last lines printed, or the traceback: what to show if the study cannot go on."""
    silent: bool = False
    """Whether the code ended well and yet gave no loss."""
    notes: tuple[str, ...] = ()


class UserCode(Protocol):
    """A user's training."""

    def takes(self, name: str) -> bool:
        """Whether the code is known to be told a task's `seed`, or its `steps`."""

    def __call__(self, task: Task, monitor: Monitor) -> RunOutput: ...


Outputs = Generator[tuple[Task, RunOutput]]


def limited(task: Task, code: UserCode) -> Task:
    """Code that cannot be told its steps is stopped from outside, by counting its losses."""
    if code.takes("steps"):
        return task
    return replace(task, max_losses=min(task.steps, task.max_losses or task.steps))


class CodeRunner(Runner):
    """Runs `code` here, one trial after another: it may well use global state."""

    def __init__(self, code: UserCode, spec: Spec, site: Site) -> None:
        super().__init__(spec, site)
        assert isinstance(spec.problem, CodeProblem)
        self.code, self.problem = code, spec.problem

    @property
    def traits(self) -> Traits:
        return Traits(takes_seed=self.code.takes("seed"))

    def run(self, tasks: Sequence[Task], monitor: Monitor = UNWATCHED) -> Results:
        return self._results(partial(self.outputs, monitor=monitor), tasks, monitor)

    def outputs(self, tasks: Sequence[Task], monitor: Monitor) -> Outputs:
        """Run the tasks on this machine."""
        for task in tasks:
            yield task, self.code(task, monitor)

    def _results(
        self, run: Callable[[Sequence[Task]], Outputs], tasks: Sequence[Task], monitor: Monitor
    ) -> Results:
        asked = {limited(t, self.code) if self.spec.fixes_steps else t: t for t in tasks}
        with closing(run(list(asked))) as outputs:
            for task, output in outputs:
                if monitor.cancelled():
                    yield asked[task], replace(output.losses, ending="abandoned", message=None)
                    return
                self.last_output = output.output
                self.site.note(*output.notes)
                # Later on, a step size that is too large may be what caused the silence.
                if output.silent and task.number == 0:
                    raise InputError(f"{output.losses.message}\n{output.output}".strip())
                yield asked[task], output.losses


class PortableRunner(CodeRunner):
    """Runs code that can also be sent to a cluster."""

    @property
    @abstractmethod
    def portable(self) -> Work:
        """What a worker calls with each task."""

    def receive(self, task: Task, output: RunOutput) -> None:
        """Keep what a worker sent back beside the losses."""

    def run_on(self, cluster: Cluster, tasks: Sequence[Task], monitor: Monitor) -> Results:
        def outputs(cut: Sequence[Task]) -> Outputs:
            width, resources = self.spec.search.width or 1, self.problem.resources
            with closing(cluster.map(self.portable, cut, width, resources, monitor)) as results:
                for task, result in results:
                    output = RunOutput(result) if isinstance(result, Losses) else result
                    self.receive(task, output)
                    yield task, output

        return self._results(outputs, tasks, monitor)
