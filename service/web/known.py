"""What is known of a job in any state, in the form that figures and tables take."""

from typing import Any

from halfstep.service.models import Job
from halfstep.studies.results import Trial
from halfstep.studies.settings.code import External
from halfstep.studies.storage.stopped import STOPPED, was_stopped

SO_FAR = ("steps", "loss", "curve", "score", "score_curve")


def known_of(job: Job) -> dict[str, Any]:
    """Its result or else its progress, with what its spec asks for."""
    return (job.result or job.progress.model_dump(exclude={"running"})) | asked_by(job)


def asked_by(job: Job) -> dict[str, Any]:
    """The score and the ranges in its spec."""
    problem = job.spec["problem"]
    # A named command may have its metric in config.toml.
    usual = "score" if problem.get("command") or problem.get("maximize") else None
    asked = {"metric": problem.get("metric") or usual, "maximize": problem.get("maximize", False)}
    metric = External(**asked).ranked_by
    return {
        "asked_for": {"name": metric.score_name, "maximize": metric.maximize},
        "space": (job.spec.get("hyperparameters") or {}).get("space", {}),
    }


def with_running(job: Job, stored: list[Trial]) -> list[Trial]:
    """The stored trials, with the losses so far of those that have not come to their end."""
    trials = {(trial.study, trial.number): trial for trial in stored}
    for running in [] if job.result else job.progress.running:
        trial = trials.get(key := (running.study, running.number))
        if trial is None and not job.ended:
            trials[key] = running
        elif trial and (trial.verdict is None or was_stopped(trial)):
            trials[key] = trial.model_copy(update={name: getattr(running, name) for name in SO_FAR})
    # A cancelled job's trials are closed only once its process has ended.
    closed = {"verdict": "failed", "message": STOPPED}
    return [
        trial.model_copy(update=closed) if job.ended and trial.verdict is None else trial
        for trial in trials.values()
    ]
