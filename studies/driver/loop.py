"""Runs a study's tasks until it has an answer."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial

from halfstep.optimizers.errors import InputError
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.driver.context import Context
from halfstep.studies.driver.joint import open_study
from halfstep.studies.driver.study import Study
from halfstep.studies.results import StudyResult
from halfstep.studies.runners.cluster.connection import connected
from halfstep.studies.runners.interface import Monitor, Results, Runner
from halfstep.studies.search.tasks import Setting, Task

WORTH_SAVING = 0.25
"""Seconds of cheap trials below which running them again after a kill costs less than saving."""

RunTasks = Callable[[Sequence[Task], Monitor], Results]


def run_study(
    runner: Runner, context: Context, *, details: bool = True, setting: Setting | None = None
) -> StudyResult:
    """Find the edge and the recommendation with trials from `runner`, each given `setting`."""
    source = runner.source if context.store else ""
    in_use = runner.setting_in_use if setting is None and runner.spec.hyperparameters else setting
    study = open_study(runner.spec, runner.traits, context, source, in_use)
    try:
        with _placed(runner, study) as run:
            _drive(study, run)
    except InputError as error:
        if runner.last_output in str(error):
            raise
        raise InputError(f"{error}\n{runner.last_output}") from None
    result = study.result()
    added = runner.details(result) if details else {}
    return result.model_copy(update={"details": result.details | added})


@contextmanager
def _placed(runner: Runner, study: Study) -> Iterator[RunTasks]:
    """How to run tasks: here, or on the cluster of the study's context."""
    if not study.context.cluster:
        yield runner.run
        return

    def announce(hindrance: str | None) -> None:
        words = {"message": hindrance} if hindrance else {}
        study.context.on_progress(study.progress().model_copy(update=words))

    with connected(study.context.cluster) as client:
        from halfstep.studies.runners.cluster.slots import DaskCluster

        with closing(DaskCluster(client, announce)) as cluster:
            yield partial(runner.run_on, cluster)


def _drive(study: Study, run: RunTasks) -> None:
    """Run the study to its end. Whatever stops it, the trials that have ended are stored."""
    report, one_by_one = study.context.on_progress, not study.traits.cheap
    saved = time.monotonic()

    def show(task: Task, losses: Losses) -> None:
        study.show(task, losses)
        report(study.progress())

    monitor = Monitor(study.spent, study.report, show)
    try:
        while tasks := study.pending():
            if one_by_one or time.monotonic() - saved > WORTH_SAVING:
                study.save()
                saved = time.monotonic()
            report(study.progress())
            with closing(run(tasks, monitor)) as results:
                for task, losses in results:
                    study.tell(task, losses)
                    if one_by_one:
                        study.save()
                        report(study.progress())
            if study.spent() and study.pending():
                study.stop()
        report(study.progress())
    except BaseException:
        study.save()
        raise
