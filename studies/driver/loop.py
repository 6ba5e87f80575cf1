"""Runs a study's tasks until it has an answer."""

import time
from contextlib import closing
from dataclasses import replace

from halfstep.optimizers.errors import InputError
from halfstep.studies.driver.context import Context
from halfstep.studies.driver.study import Study
from halfstep.studies.results import Progress, StudyResult
from halfstep.studies.runners.builtin.runner import LaneRunner
from halfstep.studies.runners.cluster.connection import on_cluster
from halfstep.studies.runners.code import CodeRunner
from halfstep.studies.search.tasks import Runner
from halfstep.studies.spec import Spec

WORTH_SAVING = 0.25
"""Seconds of lanes' work below which running them again after a kill is cheaper than saving."""


def run_study(spec: Spec, runner: Runner, context: Context, *, details: bool = True) -> StudyResult:
    """Find the edge and the recommendation with trials from `runner`."""
    study = Study(spec, runner.traits, context)
    try:
        with on_cluster(runner, study) as placed:
            conduct(study, placed)
    except InputError as error:
        printed = runner.last_output if isinstance(runner, CodeRunner) else ""
        if printed in str(error):
            raise
        raise InputError(f"{error}\n{printed}") from None
    result = study.result()
    if not details or not isinstance(runner, LaneRunner):
        return result
    added = runner.details()
    if spec.validation and result.recommended:
        added["held_out_loss"] = runner.held_out_loss(result.recommended)
    return result.model_copy(update={"details": added})


def conduct(study: Study, runner: Runner) -> None:
    """Run the study to its end. Whatever stops it, the trials that have ended are stored."""
    report, one_by_one = study.context.on_progress, not runner.traits.measures_start
    saved = time.monotonic()
    try:
        while tasks := study.pending():
            if one_by_one or time.monotonic() - saved > WORTH_SAVING:
                study.save()
                saved = time.monotonic()
            report(study.progress())
            with closing(runner.run(tasks)) as results:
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


def part_of(context: Context, label: str, index: int, of: int) -> Context:
    """The context of one of a job's several studies, whose progress is a part of the job's."""

    def report(progress: Progress) -> None:
        message, fraction = f"{label}: {progress.message}", (index + progress.fraction) / of
        context.on_progress(progress.model_copy(update={"message": message, "fraction": fraction}))

    return replace(context, name=f"{context.name}/{label}", on_progress=report)
