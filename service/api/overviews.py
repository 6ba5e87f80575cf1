"""The routes that show: overviews with their figures, reports, CSV and previews."""

from functools import partial

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from halfstep.service.api.bodies import JsonRoute
from halfstep.service.api.state import TheService
from halfstep.service.web.overviews import job_overview, job_report, schedule_overview
from halfstep.service.web.preview import Preview, read_preview
from halfstep.studies.data.settings import TableSettings
from halfstep.studies.report.overview import Overview
from halfstep.studies.report.spreadsheet import trials_csv

router = APIRouter(prefix="/api/v1", route_class=JsonRoute)

RUNS_OVER_TIME = 500


@router.get("/jobs/{job_id}/overview", tags=["jobs"])
def get_overview(job_id: str, service: TheService) -> Overview:
    """Show a job's answer in words, with its figures as Plotly JSON, also while it runs."""
    return job_overview(service.jobs.get(job_id), service.trials.trials(job_id))


@router.get(
    "/jobs/{job_id}/report",
    tags=["jobs"],
    response_class=Response,
    responses={200: {"content": {"text/html": {}}}},
)
def get_report(job_id: str, service: TheService) -> Response:
    """Give a job as one HTML file that needs no server and no internet."""
    job = service.jobs.get(job_id)
    text = job_report(job, service.trials.trials(job.id))
    return HTMLResponse(text, headers=_named("inline", f"halfstep-{job.id}.html"))


@router.get(
    "/jobs/{job_id}/trials.csv",
    tags=["jobs"],
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
)
def get_trials_csv(job_id: str, service: TheService) -> Response:
    """Give a job's trials as CSV."""
    job = service.jobs.get(job_id)
    headers = _named("attachment", f"halfstep-{job.id}.csv")
    return Response(trials_csv(service.trials.trials(job.id)), 200, headers, "text/csv")


@router.get("/schedules/{name}/overview", tags=["schedules"])
def get_schedule_overview(name: str, service: TheService) -> Overview:
    """Show a schedule's recommendation in words, and over time as Plotly JSON."""
    schedule = service.schedules.get(name)
    latest = service.schedules.recommendation(name) if schedule.recommended else None
    runs = service.schedules.history(name, limit=RUNS_OVER_TIME).jobs
    return schedule_overview(schedule, latest, runs)


@router.post("/datasets/{name}/preview", tags=["datasets"])
def preview_dataset(name: str, settings: TableSettings, service: TheService) -> Preview:
    """Show how a dataset reads with these settings, and a model that fits. Nothing is changed."""
    with service.db.read() as connection:
        file = service.datasets.find(connection, name)["file"]
    path = service.datasets.path(file)
    preview: Preview = service.datasets.reading(path, partial(read_preview, path, settings))
    return preview


def _named(disposition: str, file: str) -> dict[str, str]:
    return {"Content-Disposition": f'{disposition}; filename="{file}"'}
