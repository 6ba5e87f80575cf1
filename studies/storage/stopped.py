"""Tells a trial that its job left unfinished, as by a cancel, from one that failed by itself."""

from halfstep.studies.results import Trial

STOPPED = "the job ended first"


def was_stopped(trial: Trial) -> bool:
    return trial.verdict == "failed" and trial.message == STOPPED
