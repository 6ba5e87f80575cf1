"""`halfstep jobs`."""

from pathlib import Path
from typing import Any

import click

from halfstep.service.cli import json_option, server_option
from halfstep.service.cli.answer import chart_option, echo_result, report_option, write_report
from halfstep.service.cli.backend import backend
from halfstep.service.cli.listing import echo_jobs, echo_record, echo_table

STATES = ("queued", "running", "succeeded", "failed", "cancelled")

job_argument = click.argument("job_id", metavar="ID")


@click.group("jobs")
def command() -> None:
    """List, show, cancel and delete jobs, here or on a --server."""


@command.command("list")
@click.option("--state", type=click.Choice(STATES))
@click.option("--kind", type=click.Choice(["study", "run", "compare", "scale"]))
@click.option("--dataset", metavar="NAME")
@click.option("--text", help="Part of the job's name, subject or command.")
@click.option("--before", type=click.IntRange(0, 2**31 - 1), help="Where the last page ended.")
@click.option("--limit", type=click.IntRange(1, 1000), default=20, show_default=True)
@server_option
@json_option
def list_jobs(server: str | None, as_json: bool, **wanted: Any) -> None:
    """List jobs, the newest first."""
    with backend(server) as service:
        page = service.jobs.list(**wanted)
    (echo_record if as_json else echo_jobs)(page)


@command.command()
@job_argument
@server_option
@json_option
@report_option
@chart_option
def show(job_id: str, server: str | None, as_json: bool, report: Path | None, chart: bool) -> None:
    """Show a job's answer, or how far it has come."""
    with backend(server) as service:
        job = service.jobs.get(job_id)
        tried = service.jobs.trials(job_id).trials if report or chart else []
    if report:
        write_report(report, job, tried)
    if as_json:
        echo_record(job)
    elif job.result:
        echo_result(job, tried if chart else ())
    else:
        so_far = f"{job.progress.trials:,} trials so far; {job.progress.message}"
        click.echo(f"Job {job.id}: {job.state}. {job.error or so_far}")


@command.command()
@job_argument
@server_option
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")
def trials(job_id: str, server: str | None, as_json: bool, as_csv: bool) -> None:
    """List a job's trials."""
    from halfstep.service.web.known import known_of, with_running
    from halfstep.studies.report.spreadsheet import trials_csv
    from halfstep.studies.report.trial_table import trial_table

    with backend(server) as service:
        job, page = service.jobs.get(job_id), service.jobs.trials(job_id)
    if as_json:
        echo_record(page)
    elif as_csv:
        click.echo(trials_csv(known_of(job), with_running(job, page.trials)).encode(), nl=False)
    else:
        table = trial_table(known_of(job), with_running(job, page.trials))
        echo_table(table.columns, table.rows, "No trials.")


@command.command()
@job_argument
@click.argument("trial", type=click.IntRange(0, 2**31 - 1))
@click.option("--size", type=float, help="Which study of a scale job.")
@server_option
def log(job_id: str, trial: int, size: float | None, server: str | None) -> None:
    """Print the end of what a command printed in one trial."""
    with backend(server) as service:
        click.echo(service.jobs.log(job_id, trial, size=size), nl=False)


@command.command()
@job_argument
@server_option
@json_option
def cancel(job_id: str, server: str | None, as_json: bool) -> None:
    """Stop a job, and keep its finished trials."""
    with backend(server) as service:
        job = service.jobs.cancel(job_id)
    if as_json:
        echo_record(job)
    else:
        click.echo(f"Job {job.id}: {job.state}.")


@command.command()
@job_argument
@click.argument("name")
@server_option
def rename(job_id: str, name: str, server: str | None) -> None:
    """Give a job another name."""
    with backend(server) as service:
        service.jobs.rename(job_id, name)
    click.echo(f"Renamed job {job_id}.")


@command.command()
@click.argument("job_ids", metavar="ID...", nargs=-1, required=True)
@server_option
def delete(job_ids: tuple[str, ...], server: str | None) -> None:
    """Stop jobs, and remove them with their trials and logs."""
    with backend(server) as service:
        for job_id in job_ids:
            service.jobs.delete(job_id)
            click.echo(f"Deleted job {job_id}.")
