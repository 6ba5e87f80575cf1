"""The overview of a job in any state, and its report."""

from collections.abc import Iterator
from datetime import UTC

from halfstep.service.models import Job
from halfstep.service.titles import file_stem
from halfstep.service.web.known import asked_by, known_of, with_running
from halfstep.studies.kinds.result import read_result
from halfstep.studies.report.document import document
from halfstep.studies.report.overview import Fact, Overview, at_step, number
from halfstep.studies.report.parts import own_setting, part_of
from halfstep.studies.report.prediction_figure import sizes_so_far
from halfstep.studies.report.presentation import with_figures
from halfstep.studies.report.settings import described
from halfstep.studies.report.study_figures import study_figures
from halfstep.studies.report.trial_table import trial_table
from halfstep.studies.results import Progress, Trial

RUNNING_SHOWN = 4
HEADLINES = {
    "queued": "Waiting for its turn",
    "running": "Measuring…",
    "failed": "The job failed",
    "cancelled": "The job was cancelled",
}
WHAT_NEXT = {
    "queued": "It starts as soon as a worker is free.",
    "failed": "Mend the cause above, and run it again. Trials that had finished are kept.",
    "cancelled": "Trials that had finished are kept. Run it again for an answer.",
}


def job_overview(job: Job, trials: list[Trial]) -> Overview:
    """A job's answer or, without one, how far it came."""
    if job.result:
        shown = with_figures(read_result(job.result), trials, asked_by(job))
        return shown.model_copy(update={"warnings": [*shown.warnings, *_warnings(job)]})
    known, trials = known_of(job), with_running(job, trials)
    sizes = job.kind == "scale" and sizes_so_far(known, trials)
    stage = job.progress.message if job.state == "running" else ""
    cause, _, printed = (job.error or "").partition("\n")
    return Overview(
        tone="bad" if job.state == "failed" else "open",
        headline=HEADLINES[job.state],
        reason=f"Cause: {cause}" if cause else stage and f"Now: {stage}.",
        printed=printed,
        advice=WHAT_NEXT.get(job.state, ""),
        facts=[*_so_far(job.progress, trials), *([] if job.ended else _under_way(job.progress))],
        figures=[*filter(None, [sizes]), *study_figures(known, trials)],
    )


def job_report(job: Job, trials: list[Trial]) -> str:
    """A job as one standalone HTML file."""
    problem = job.spec["problem"]
    # A report is passed on, and a command's environment may hold secrets.
    spec = job.spec | {"problem": {key: value for key, value in problem.items() if key != "env"}}
    table = trial_table(known_of(job), with_running(job, trials))
    return document(job.title, job_overview(job, trials), table, spec, _origin(job))


def file_name(job: Job, extension: str) -> str:
    """A name for a download, such as `train-py-2027-03-01-0a1b2c3d4e5f.html`."""
    return f"{file_stem(job.title)}-{job.created_at.astimezone(UTC):%Y-%m-%d}-{job.id}.{extension}"


def _origin(job: Job) -> str:
    parts = [
        job.name and job.subject,
        job.dataset and f"dataset {job.dataset}, version {job.dataset_version}",
        job.schedule and f"schedule {job.schedule}",
        f"{job.created_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
        f"job {job.id}",
    ]
    return " · ".join(filter(None, parts))


def _warnings(job: Job) -> Iterator[str]:
    drift = (job.result or {}).get("drift")
    if drift and drift["previous_would_diverge"]:
        earlier = number(drift["previous_recommended"])
        yield f"Drift: the previous recommendation, {earlier}, is no longer known to be stable."


def _so_far(progress: Progress, trials: list[Trial]) -> Iterator[Fact]:
    if progress.recommended:
        detail = "only the edge is left to find"
        yield Fact(label="Best so far", value=number(progress.recommended), detail=detail)
    # Of a job's several studies, the progress is that of the latest.
    part = part_of(trials[-1]) if trials else ""
    if progress.largest_stable:
        yield Fact(label="Stable up to", value=number(progress.largest_stable), detail=part)
    if progress.gamma_div:
        yield Fact(label="Diverges at", value=number(progress.gamma_div), detail=part)
    if len({trial.study for trial in trials}) > 1:
        yield Fact(label="Trials so far", value=f"{sum(bool(t.verdict) for t in trials):,}")
    elif progress.trials:
        cost = f"{progress.runs:,.1f} full runs" if progress.runs else ""
        yield Fact(label="Trials so far", value=f"{progress.trials:,}", detail=cost)


def _under_way(progress: Progress) -> Iterator[Fact]:
    for trial in progress.running[:RUNNING_SHOWN]:
        setting = described(own_setting(trial))
        place = f"trial {trial.number}, {at_step(trial.steps, progress.length)}"
        detail = f"with {setting}; {place}" if setting else place
        yield Fact(label="Running", value=number(trial.step_size), detail=detail)
