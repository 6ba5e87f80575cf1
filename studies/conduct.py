"""Runs a study's tasks until it has an answer."""

import time
from collections.abc import Generator
from contextlib import closing
from typing import cast

from halfstep.studies.losses import Losses
from halfstep.studies.study import Study
from halfstep.studies.trials import Runner, Task

WORTH_SAVING = 0.25
"""Seconds of lanes' work below which running them again after a kill is cheaper than saving."""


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
            with closing(cast(Generator[tuple[Task, Losses]], runner.run(tasks))) as results:
                for task, losses in results:
                    study.tell(task, losses)
                    if one_by_one:
                        study.save()
                        report(study.progress())
                        if study.spent():
                            break
            if study.spent() and study.pending():
                study.stop()
    except BaseException:
        study.save()
        raise
