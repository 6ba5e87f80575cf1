"""The overview of a job in any state, and of a schedule."""

from collections.abc import Iterator, Sequence
from zoneinfo import ZoneInfo

from halfstep.service.models import Job, Recommendation, Schedule
from halfstep.studies.report import drawing as d
from halfstep.studies.report.document import document
from halfstep.studies.report.overview import Fact, Figure, Overview, number
from halfstep.studies.report.presentation import in_words, read_result, with_figures
from halfstep.studies.report.scales import step_size_scale
from halfstep.studies.report.study_figures import study_figures
from halfstep.studies.results import Progress, Trial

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
        return with_figures(read_result(job.result), trials)
    stage = job.progress.message if job.state == "running" else ""
    cause, _, printed = (job.error or "").partition("\n")
    return Overview(
        tone="bad" if job.state == "failed" else "open",
        headline=HEADLINES[job.state],
        reason=f"Cause: {cause}" if cause else stage and f"Now: {stage}.",
        printed=printed,
        advice=WHAT_NEXT.get(job.state, ""),
        facts=list(_so_far(job.progress)),
        figures=study_figures(job.progress.model_dump(), trials),
    )


def job_report(job: Job, trials: list[Trial]) -> str:
    """A job as one standalone HTML file."""
    problem = job.spec["problem"]
    title = " on ".join(filter(None, [problem["name"], problem.get("dataset")]))
    # A report is passed on, and a command's environment may hold secrets.
    spec = job.spec | {"problem": {key: value for key, value in problem.items() if key != "env"}}
    return document(job.name or title, job_overview(job, trials), trials, spec)


def _so_far(progress: Progress) -> Iterator[Fact]:
    if progress.largest_stable:
        yield Fact(label="Stable up to", value=number(progress.largest_stable))
    if progress.gamma_div:
        yield Fact(label="Diverges at", value=number(progress.gamma_div))
    if progress.trials:
        yield Fact(label="Trials so far", value=f"{progress.trials:,}")


def schedule_overview(
    schedule: Schedule, latest: Recommendation | None, runs: Sequence[Job]
) -> Overview:
    """A schedule's latest good answer, and how the answer has moved over its `runs`."""
    figures = list(filter(None, [_over_time(runs, schedule.timezone)]))
    if latest is None:
        return Overview(
            tone="open",
            headline="No recommendation yet",
            reason=(schedule.last_run and schedule.last_run.error) or "",
            advice="The first good run gives one. Start a run now, or wait until one is due.",
            figures=figures,
        )
    shown = in_words(latest)
    notes = [*_warnings(latest), *shown.notes]
    return shown.model_copy(update={"notes": notes, "figures": figures})


def _warnings(latest: Recommendation) -> Iterator[str]:
    if latest.last_error:
        yield f"A later run gave no answer: {latest.last_error}"
    if latest.drift and latest.drift.previous_would_diverge:
        earlier = number(latest.drift.previous_recommended)
        yield f"The previous recommendation, {earlier}, is no longer known to be stable."


def _over_time(runs: Sequence[Job], zone: str) -> Figure | None:
    answers = {
        run.finished_at.astimezone(ZoneInfo(zone)).isoformat(): run.result
        for run in reversed(runs)
        if run.result and run.finished_at
    }
    series = {
        "gamma_div": ("diverges at", d.stroke(d.VERMILION, "dash"), "x"),
        "recommended": ("recommended", d.stroke(d.GREEN), "circle"),
    }
    data = [
        d.line(name, list(answers), [result[key] for result in answers.values()], style)
        | {"mode": "lines+markers", "marker": {"symbol": symbol, "size": 8}}
        for key, (name, style, symbol) in series.items()
    ]
    if not (sizes := [result[key] for result in answers.values() for key in series if result[key]]):
        return None
    caption = f"Each mark is a run, at its end in {zone}. A gap is a run without an answer."
    axes = {"type": "date"}, step_size_scale(sizes).axis(d.STEP_SIZE)
    return d.figure("history", "The recommendation over time", caption, data, *axes)
