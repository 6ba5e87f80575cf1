"""The routes of schedules."""

from collections.abc import Sequence

from fastapi import APIRouter

from halfstep.optimizers.settings import Settings
from halfstep.service.api.bodies import JsonRoute
from halfstep.service.api.datasets import NewName
from halfstep.service.api.jobs import Before, Filter, Limit
from halfstep.service.api.state import TheServer, TheService
from halfstep.service.models import Job, JobPage, Recommendation, Schedule
from halfstep.service.schedules.cron import ScheduleSettings

router = APIRouter(prefix="/api/v1/schedules", tags=["schedules"], route_class=JsonRoute)


class Renaming(Settings):
    """A schedule's new name."""

    name: str


@router.put("/{name}")
def put_schedule(name: NewName, settings: ScheduleSettings, service: TheService) -> Schedule:
    """Save a schedule. Another spec, but for its label, drops its recommendation."""
    return service.schedules.put(name, settings.cron, settings.spec, settings.timezone)


@router.get("")
def list_schedules(service: TheService) -> Sequence[Schedule]:
    """List the schedules."""
    return service.schedules.list()


@router.get("/{name}")
def get_schedule(name: str, service: TheService) -> Schedule:
    """Show a schedule, with its next due times and its last run."""
    return service.schedules.get(name)


@router.delete("/{name}", status_code=204)
def delete_schedule(name: str, service: TheService) -> None:
    """Delete a schedule. Its jobs stay."""
    service.schedules.delete(name)


@router.get("/{name}/recommendation")
def get_recommendation(name: str, service: TheService) -> Recommendation:
    """Show the latest good result; 404 before the first."""
    return service.schedules.recommendation(name)


@router.get("/{name}/history")
def get_history(
    name: str, service: TheService, before: Before = None, limit: Limit = 50
) -> JobPage:
    """List a schedule's runs, the newest first."""
    return service.schedules.history(name, before, limit)


@router.post("/{name}/rename")
def rename_schedule(name: str, to: Renaming, service: TheService) -> Schedule:
    """Give a schedule another name, with its history and recommendation; 409 if it is taken."""
    return service.schedules.rename(name, to.name)


@router.post("/{name}/acknowledge")
def acknowledge_alarm(name: str, service: TheService, job: Filter = None) -> Schedule:
    """Clear the schedule's alarm; with `job`, only if that job raised it."""
    return service.schedules.acknowledge(name, job)


@router.post("/{name}/pause")
def pause_schedule(name: str, service: TheService) -> Schedule:
    """Fire no more until resumed."""
    return service.schedules.pause(name)


@router.post("/{name}/resume")
def resume_schedule(name: str, service: TheService) -> Schedule:
    """Fire again, from the next due time."""
    return service.schedules.resume(name)


@router.post("/{name}/run", status_code=202)
def run_schedule(name: str, server: TheServer) -> Job:
    """Start a run now; 409 while another is under way."""
    job = server.service.schedules.run(name)
    server.supervisor.wake()
    return job
