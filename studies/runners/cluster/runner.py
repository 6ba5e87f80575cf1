"""Moves a runner's trials to a cluster, for the length of one study."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from halfstep.optimizers.errors import InputError
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.driver.study import Study
from halfstep.studies.runners.builtin.runner import LaneRunner
from halfstep.studies.runners.cluster.slots import Lost, Slots
from halfstep.studies.runners.cluster.training import RemoteFunction, RemoteScript
from halfstep.studies.runners.code import Cancelled, CodeRunner, RunOutput, Runs, UserCode
from halfstep.studies.runners.command.script import Script, cleared_trial_dir
from halfstep.studies.search.tasks import Runner, Task
from halfstep.studies.settings.code import CodeProblem

if TYPE_CHECKING:
    from distributed import Client


@contextmanager
def moved(runner: Runner, study: Study, client: "Client") -> Iterator[Runner]:
    """A runner that gives the same losses as `runner`, from the workers of `client`."""
    spec, on_wait = study.spec, _announcer(study)
    if isinstance(runner, LaneRunner):
        with closing(Slots(client, runner.portable, {}, on_wait)) as slots:
            yield _RemoteLanes(runner, slots, study)
    elif isinstance(runner, CodeRunner) and isinstance(spec.problem, CodeProblem):
        code = runner.training
        work = RemoteScript.of(code) if isinstance(code, Script) else RemoteFunction(code)
        with closing(Slots(client, work, spec.problem.resources, on_wait)) as slots:
            runner.slots = partial(_run_code, slots, spec.search.width or 1, study.context.folder)
            yield runner
    else:
        raise InputError("runs built-in problems, commands and functions", "cluster")


class _RemoteLanes:
    """Cuts a round into groups of lanes by the spec alone, whatever the cluster's size."""

    def __init__(self, runner: LaneRunner, slots: Slots, study: Study) -> None:
        self.traits, self._slots, self._study = runner.traits, slots, study

    def run(self, tasks: Sequence[Task]) -> Generator[tuple[Task, Losses]]:
        count = self._study.spec.search.width or math.ceil(len(tasks) / self.traits.width)
        groups = [tasks[first::count] for first in range(min(count, len(tasks)))]
        with closing(self._slots.map(groups, count, self._study.spent)) as results:
            for group, ended in results:
                if isinstance(ended, Lost):
                    ended = [(task, Losses("failed", message=ended.message)) for task in group]
                yield from ended


def _run_code(
    slots: Slots,
    width: int,
    folder: Path | None,
    training: UserCode,
    tasks: Sequence[Task],
    cancelled: Cancelled,
) -> Runs:
    with closing(slots.map(tasks, width, cancelled)) as results:
        for task, shipment in results:
            if isinstance(shipment, Lost):
                shipment = RunOutput(Losses("failed", message=shipment.message)), None
            run, files = shipment
            if files and folder:
                cleared_trial_dir(folder, task.number)
                files.write(folder)
            yield task, run


def _announcer(study: Study) -> Callable[[str | None], None]:
    def announce(hindrance: str | None) -> None:
        words = {"message": hindrance} if hindrance else {}
        study.context.on_progress(study.progress().model_copy(update=words))

    return announce
