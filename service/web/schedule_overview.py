"""The overview of a schedule: its answer, how old that is, and how it has moved."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from halfstep.service.jobs.schedule_answers import is_answer
from halfstep.service.models import Job, Recommendation, Schedule
from halfstep.studies.report import drawing as d
from halfstep.studies.report.overview import Fact, Figure, Overview, counted
from halfstep.studies.report.presentation import in_words
from halfstep.studies.report.scales import step_size_scale
from halfstep.studies.report.settings import winner_of

UNITS = {"day": 86400, "hour": 3600, "minute": 60}
SERIES = {
    "gamma_div": ("diverges at", d.stroke(d.VERMILION, "dash"), "x"),
    "recommended": ("recommended", d.stroke(d.GREEN), "circle"),
}


def schedule_overview(
    schedule: Schedule, latest: Recommendation | None, runs: Sequence[Job]
) -> Overview:
    """A schedule's latest good answer, and how the answer has moved over its `runs`."""
    zone = ZoneInfo(schedule.timezone)
    figures = list(filter(None, [_over_time(runs, zone)]))
    if latest is None:
        return Overview(
            tone="open",
            headline="No recommendation yet",
            reason=(schedule.last_run and schedule.last_run.error) or "",
            advice="The first good run gives one. Start a run now, or wait until one is due.",
            figures=figures,
        )
    shown, age = in_words(latest), _age(latest.age_seconds)
    version = f", on version {latest.dataset_version}" if latest.dataset_version else ""
    when = f"{latest.finished_at.astimezone(zone):%Y-%m-%d %H:%M %Z}{version}"
    failure = f"The latest run gave no answer: {latest.last_error}"
    return shown.model_copy(
        update={
            "tone": "open" if latest.last_error or schedule.alarm else shown.tone,
            "headline": shown.headline + f", as measured {age}" * bool(latest.last_error),
            "warnings": [failure] * bool(latest.last_error) + shown.warnings,
            "facts": [*shown.facts, Fact(label="Measured", value=age, detail=when)],
            "figures": figures,
        }
    )


def _age(seconds: float) -> str:
    for unit, length in UNITS.items():
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def _over_time(runs: Sequence[Job], zone: ZoneInfo) -> Figure | None:
    ended = [run for run in reversed(runs) if run.state in ("succeeded", "failed")]
    times = [_clock_time(run.finished_at or run.created_at, zone) for run in ended]
    answers = [run.result if run.result and is_answer(run.result) else {} for run in ended]
    if not (sizes := [size for answer in answers for key in SERIES if (size := answer.get(key))]):
        return None
    up = step_size_scale(sizes)
    about = [
        "<br>".join(
            [
                *[f"version {run.dataset_version}"] * bool(run.dataset_version),
                *d.setting_lines(winner_of(answer)),
            ]
        )
        for run, answer in zip(ended, answers, strict=True)
    ]
    data = [
        d.line(name, times, [answer.get(key) for answer in answers], style, text=about)
        | {"mode": "lines+markers", "marker": {"symbol": symbol, "size": 8}}
        for key, (name, style, symbol) in SERIES.items()
    ]
    if gaps := [time for time, answer in zip(times, answers, strict=True) if not answer]:
        marker = {"color": d.GREY, "symbol": "square", "size": 9}
        data.append(d.dots("no answer", gaps, [up.low] * len(gaps), marker, hoverinfo="x+name"))
    caption = "Each mark is a run, at its end. A run without an answer leaves a gap in the lines."
    if any(map(winner_of, answers)):
        caption += " Each holds for the setting that won that run: point at a mark to see it."
    axes = d.titled(f"time in {zone.key}") | {"type": "date"}, up.axis(d.STEP_SIZE)
    return d.figure("history", "The recommendation over time", caption, data, *axes)


def _clock_time(moment: datetime, zone: ZoneInfo) -> str:
    return moment.astimezone(zone).replace(tzinfo=None).isoformat()
