"""The routes that show: overviews with their figures, reports, CSV and previews."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse
from pydantic import Field

from halfstep.service.api.bodies import JsonRoute
from halfstep.service.api.jobs import LARGEST, Limit
from halfstep.service.api.state import TheService
from halfstep.service.models import Dataset
from halfstep.service.web.known import known_of, with_running
from halfstep.service.web.overviews import file_name, job_overview, job_report
from halfstep.service.web.preview import Preview, read_preview
from halfstep.service.web.schedule_overview import schedule_overview
from halfstep.service.web.side_by_side import LETTERS, side_by_side
from halfstep.studies.data.settings import TableSettings
from halfstep.studies.report.overview import Overview, TextTable
from halfstep.studies.report.spreadsheet import trials_csv
from halfstep.studies.report.trial_table import trial_table

router = APIRouter(prefix="/api/v1", route_class=JsonRoute)

RUNS_OVER_TIME = 500


class TrialRows(TextTable):
    """A page of a job's trials, as text."""

    numbers: list[int] = Field(description="Each row's trial.")
    total: int


@router.get("/side-by-side", tags=["jobs"])
def compare_jobs(
    job: Annotated[list[str], Query(min_length=2, max_length=len(LETTERS))], service: TheService
) -> Overview:
    """Show several jobs' answers, how their specs differ, and their scores against γ."""
    jobs = list(map(service.jobs.get, job))
    return side_by_side(jobs, [service.trials.trials(each.id) for each in jobs])


@router.get("/jobs/{job_id}/table", tags=["jobs"])
def get_trial_table(
    job_id: str,
    service: TheService,
    offset: Annotated[int, Query(ge=0, le=LARGEST)] = 0,
    limit: Limit = 50,
) -> TrialRows:
    """Show a job's trials as the page does: the score by its name, and running ones so far."""
    job, part = service.jobs.get(job_id), slice(offset, offset + limit)
    trials = with_running(job, service.trials.trials(job.id))
    table = trial_table(known_of(job), trials, part)
    numbers = [trial.number for trial in trials[part]]
    return TrialRows(**table.model_dump(), numbers=numbers, total=len(trials))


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
    return HTMLResponse(text, headers=_named("inline", file_name(job, "html")))


@router.get(
    "/jobs/{job_id}/trials.csv",
    tags=["jobs"],
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
)
def get_trials_csv(job_id: str, service: TheService) -> Response:
    """Give a job's trials as CSV."""
    job = service.jobs.get(job_id)
    text = trials_csv(known_of(job), with_running(job, service.trials.trials(job.id)))
    return Response(text, 200, _named("attachment", file_name(job, "csv")), "text/csv")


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


@router.put("/datasets/{name}/corrections", tags=["datasets"])
def correct_dataset(name: str, settings: TableSettings, service: TheService) -> Dataset:
    """Keep these settings with the dataset, for the form to start from. No job is changed."""
    return service.datasets.correct(name, settings)


def _named(disposition: str, file: str) -> dict[str, str]:
    return {"Content-Disposition": f'{disposition}; filename="{file}"'}
