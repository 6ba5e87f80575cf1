"""The runner of users' code, whatever its form and wherever it runs."""

import math
from abc import abstractmethod
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Protocol

from halfstep.optimizers.errors import InputError
from halfstep.studies.analysis.baseline import PROBE_STEP_SIZES
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.runners.interface import Cancelled, Cluster, Results, Runner, Work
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

    @property
    def takes_steps(self) -> bool:
        """Whether the code is known to run for as many steps as it is told."""

    def __call__(self, task: Task, cancelled: Cancelled) -> RunOutput: ...


Outputs = Generator[tuple[Task, RunOutput]]


class CodeRunner(Runner):
    """Runs `code` here, one trial after another: it may well use global state."""

    def __init__(self, code: UserCode, spec: Spec, site: Site) -> None:
        super().__init__(spec, site)
        assert isinstance(spec.problem, CodeProblem)
        self.code, self.problem = code, spec.problem
        self._length = spec.steps if spec.fixes_steps else None
        self._full_count: int | None = None

    @property
    def traits(self) -> Traits:
        return Traits()

    def run(self, tasks: Sequence[Task], cancelled: Cancelled = lambda: False) -> Results:
        return self._results(lambda cut: self.outputs(cut, cancelled), tasks, cancelled)

    def outputs(self, tasks: Sequence[Task], cancelled: Cancelled) -> Outputs:
        """Run the tasks on this machine."""
        for task in tasks:
            yield task, self.code(task, cancelled)

    def _results(
        self, run: Callable[[Sequence[Task]], Outputs], tasks: Sequence[Task], cancelled: Cancelled
    ) -> Results:
        asked = {self._cut(task, run): task for task in tasks}
        with closing(run(list(asked))) as outputs:
            for task, output in outputs:
                if cancelled():
                    return
                self.last_output = output.output
                self.site.note(*output.notes)
                # Only a probe of the baseline is sure to be too gentle to cause the silence.
                if output.silent and asked[task].max_losses:
                    raise InputError(f"{output.losses.message}\n{output.output}".strip())
                yield asked[task], output.losses

    def _cut(self, task: Task, run: Callable[[Sequence[Task]], Outputs]) -> Task:
        """Code that cannot be told its steps is stopped from outside, by counting its losses."""
        if self.code.takes_steps:
            return task
        limit = self._length
        if task.steps < self.spec.steps:
            limit = math.ceil(self._count_full_run(task, run) * task.steps / self.spec.steps)
        return replace(task, max_losses=min(filter(None, [limit, task.max_losses]), default=None))

    def _count_full_run(self, task: Task, run: Callable[[Sequence[Task]], Outputs]) -> int:
        """How many losses a whole run gives, or 0 if that cannot be learnt."""
        if self._full_count is None:
            gentlest = max(PROBE_STEP_SIZES[0], self.spec.search.bounds[0])
            whole = replace(task, step_size=gentlest, steps=self.spec.steps, ceiling=None)
            ran = [output.losses for _, output in run([replace(whole, max_losses=self._length)])]
            self._full_count = sum(losses.count for losses in ran if losses.ending == "complete")
        return self._full_count


class PortableRunner(CodeRunner):
    """Runs code that can also be sent to a cluster."""

    @property
    @abstractmethod
    def portable(self) -> Work:
        """What a worker calls with each task."""

    def receive(self, task: Task, output: RunOutput) -> None:
        """Keep what a worker sent back beside the losses."""

    def run_on(self, cluster: Cluster, tasks: Sequence[Task], cancelled: Cancelled) -> Results:
        def outputs(cut: Sequence[Task]) -> Outputs:
            width, resources = self.spec.search.width or 1, self.problem.resources
            with closing(cluster.map(self.portable, cut, width, resources, cancelled)) as results:
                for task, result in results:
                    output = RunOutput(result) if isinstance(result, Losses) else result
                    self.receive(task, output)
                    yield task, output

        return self._results(outputs, tasks, cancelled)
