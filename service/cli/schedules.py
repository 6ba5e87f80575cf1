"""`halfstep schedules`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from halfstep.service.cli import json_option, server_option
from halfstep.service.cli.backend import backend
from halfstep.service.cli.flags import VARY
from halfstep.service.cli.listing import echo_jobs, echo_record, echo_table

if TYPE_CHECKING:
    from halfstep.service.models import Schedule

name_argument = click.argument("name")


@click.group("schedules")
def command() -> None:
    """Repeat a study on a cron schedule. Schedules fire while `halfstep serve` runs.

    \b
      halfstep schedules put nightly --cron "30 2 * * *" --spec study.json
      halfstep schedules recommendation nightly
    """


@command.command(params=[VARY])
@name_argument
@click.option("--cron", required=True, help="Minute, hour, day, month and weekday; or @daily.")
@click.option("--timezone", default="UTC", show_default=True, help="Such as Europe/Berlin.")
@click.option("--spec", "file", type=Path, metavar="FILE", required=True, help="The study.")
@server_option
@json_option
def put(
    name: str, cron: str, timezone: str, file: Path, vary: object, server: str | None, as_json: bool
) -> None:
    """Save a schedule. Its study names an uploaded dataset, not a path."""
    from halfstep.service.cli.fields import put_field
    from halfstep.studies.spec import read_spec

    spec = read_spec(file)
    if vary:
        put_field(spec, VARY.path, vary)
    with backend(server) as service:
        _echo(service.schedules.put(name, cron, spec, timezone), as_json)


@command.command("list")
@server_option
@json_option
def list_schedules(server: str | None, as_json: bool) -> None:
    """List the schedules."""
    with backend(server) as service:
        found = service.schedules.list()
    rows = [[s.name, s.cron, s.timezone, _times(s)[0], _state(s), s.recommended] for s in found]
    if as_json:
        echo_record(found)
    else:
        heads = ["name", "cron", "timezone", "next", "last run", "recommended"]
        echo_table(heads, rows, "No schedules.")


@command.command()
@name_argument
@server_option
@json_option
def show(name: str, server: str | None, as_json: bool) -> None:
    """Show a schedule's next due times and its last run."""
    with backend(server) as service:
        _echo(service.schedules.get(name), as_json)


@command.command()
@name_argument
@server_option
@json_option
def pause(name: str, server: str | None, as_json: bool) -> None:
    """Fire no more until resumed."""
    with backend(server) as service:
        _echo(service.schedules.pause(name), as_json)


@command.command()
@name_argument
@server_option
@json_option
def resume(name: str, server: str | None, as_json: bool) -> None:
    """Fire again, from the next due time."""
    with backend(server) as service:
        _echo(service.schedules.resume(name), as_json)


@command.command()
@name_argument
@server_option
@json_option
def run(name: str, server: str | None, as_json: bool) -> None:
    """Queue a run now."""
    with backend(server) as service:
        job = service.schedules.run(name)
    if as_json:
        echo_record(job)
    else:
        click.echo(f"Queued job {job.id}, for `halfstep serve` to run.")


@command.command()
@name_argument
@click.option("--before", type=click.IntRange(0, 2**31 - 1), help="Where the last page ended.")
@server_option
@json_option
def history(name: str, before: int | None, server: str | None, as_json: bool) -> None:
    """List a schedule's runs, the newest first."""
    with backend(server) as service:
        page = service.schedules.history(name, before)
    (echo_record if as_json else echo_jobs)(page)


@command.command()
@name_argument
@server_option
@json_option
def recommendation(name: str, server: str | None, as_json: bool) -> None:
    """Print the latest good step size, alone on stdout."""
    from halfstep.studies.report.settings import described

    with backend(server) as service:
        latest = service.schedules.recommendation(name)
    if as_json:
        echo_record(latest)
    else:
        click.echo(latest.recommended)
        if setting := latest.details.get("setting"):
            click.echo(f"It goes with {described(setting)}.", err=True)
    if latest.last_error:
        click.echo(f"A later run gave no answer: {latest.last_error}", err=True)


@command.command()
@name_argument
@click.argument("new_name")
@server_option
@json_option
def rename(name: str, new_name: str, server: str | None, as_json: bool) -> None:
    """Give a schedule another name, with its history and recommendation."""
    with backend(server) as service:
        _echo(service.schedules.rename(name, new_name), as_json)


@command.command()
@name_argument
@server_option
@json_option
def acknowledge(name: str, server: str | None, as_json: bool) -> None:
    """Clear a schedule's drift alarm."""
    with backend(server) as service:
        _echo(service.schedules.acknowledge(name), as_json)


@command.command()
@name_argument
@server_option
def delete(name: str, server: str | None) -> None:
    """Delete a schedule. Its jobs stay."""
    with backend(server) as service:
        service.schedules.delete(name)
    click.echo(f"Deleted schedule {name}.")


def _state(schedule: "Schedule") -> str:
    state = schedule.last_run.state if schedule.last_run else "-"
    return state + ", drift alarm" * bool(schedule.alarm)


def _times(schedule: "Schedule") -> list[str]:
    return [time.isoformat() for time in schedule.next_due] or ["paused"]


def _echo(schedule: "Schedule", as_json: bool) -> None:
    if as_json:
        echo_record(schedule)
        return
    click.echo(f"{schedule.name}: {schedule.cron} ({schedule.timezone})")
    click.echo(f"Next: {', '.join(_times(schedule)[:3])}")
    if last := schedule.last_run:
        click.echo(f"Last run: job {last.id}, {last.state}. {last.error or ''}".rstrip())
    if schedule.recommended:
        click.echo(f"Recommended: {schedule.recommended:.4g}")
    if alarm := schedule.alarm:
        click.secho(f"Drift alarm: job {alarm.job} found {alarm.step_size:.4g} unsafe.", fg="red")
