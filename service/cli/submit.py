"""What the commands that make a job share: build its spec, run it here or on a server, answer."""

import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from halfstep.optimizers.errors import HalfstepError, InputError
from halfstep.service.cli import NO_ANSWER, echo_json, json_option, server_option
from halfstep.service.cli.answer import chart_option, echo_result, report_option, write_report
from halfstep.service.cli.flags import Flag, JobCommand
from halfstep.service.errors import ConflictError

if TYPE_CHECKING:
    from halfstep.service.cli.fields import Fields
    from halfstep.service.models import Job
    from halfstep.studies.results import Trial
    from halfstep.studies.spec import Spec

AfterJob = Callable[["Job"], None]

_FOR_TRIALS = [
    click.Option(["--resume/--fresh"], default=None, help="Go on from an earlier job's trials?"),
    click.Option(["--cluster"], metavar="ADDRESS", help="Run the trials on this Dask scheduler."),
]


def job_command(kind: str, flags: list[Flag]) -> Callable[[AfterJob], click.Command]:
    """Make the command for one kind of job.

    The decorated function gives its help, and is called with the job once that has an answer.
    """

    def decorate(described: AfterJob) -> click.Command:
        @click.command(cls=JobCommand, help=described.__doc__, params=[*flags])
        @click.argument("what", metavar="[PROBLEM | FILE]", required=False)
        @click.option("--spec", "file", type=Path, metavar="FILE", help="JSON, TOML or YAML.")
        @click.option(
            "--set",
            "settings",
            multiple=True,
            metavar="PATH=VALUE",
            help="Set any field of the spec, as in optimizer.beta=0.8.",
        )
        @server_option
        @json_option
        @report_option
        @click.pass_context
        def command(ctx: click.Context, /, **options: Any) -> None:
            job = _job(_fields(ctx, kind, flags), options)
            _answer(job, options)
            described(job)

        command.params.extend([] if kind == "run" else _FOR_TRIALS)
        return chart_option(command) if kind == "study" else command

    return decorate


def _fields(ctx: click.Context, kind: str, flags: list[Flag]) -> "Fields":
    from halfstep.service.cli.fields import choose_model, gather

    options = ctx.params
    given = {flag.path: value for flag in flags if (value := options[flag.name or ""]) is not None}
    given |= {f"scale.{key}": value for key, value in given.pop("scale", {}).items()}
    if "argv" in ctx.meta:
        if not ctx.meta["argv"]:
            raise InputError("give the command after --, as in: -- python train.py")
        given["problem.argv"] = ctx.meta["argv"]
    fields = gather(kind, options["file"], options["what"], given, options["settings"])
    if kind == "scale" and not (
        isinstance(ladder := fields.get("scale"), dict) and {"over", "to"} <= set(ladder)
    ):
        raise InputError("give the sizes and the target, as in: --over width=32,64,128 --to 512")
    if chosen := choose_model(fields):
        click.echo(chosen, err=True)
    return fields


def _job(fields: "Fields", options: dict[str, Any]) -> "Job":
    from halfstep.studies.spec import Spec

    spec = Spec.parse(fields)
    if not options["server"]:
        return _run_here(spec, options.get("cluster"), options.get("resume", False))
    if options.get("cluster"):
        raise InputError("a server uses the cluster that it was started with", "--cluster")
    return _run_on_server(spec.stored(), options["server"])


def _run_here(spec: "Spec", cluster: str | None, resume: bool | None) -> "Job":
    from halfstep.service.cli.progress import showing_progress
    from halfstep.service.local import run_here

    earlier = _job_to_resume(spec, resume)
    if not cluster:
        _warn_if_unprotected(spec)
    try:
        with showing_progress() as report:
            return run_here(spec, report, cluster=cluster, resume=earlier)
    except KeyboardInterrupt:
        if spec.kind != "run":
            click.echo(
                "\nFinished trials are kept; the same command can go on.", err=True, nl=False
            )
        raise


def _warn_if_unprotected(spec: "Spec") -> None:
    from halfstep.studies.runners import landlock
    from halfstep.studies.runners.command.protection import UNPROTECTED
    from halfstep.studies.settings.code import Command

    if isinstance(spec.problem, Command) and not (spec.problem.in_place or landlock.available()):
        click.echo(UNPROTECTED, err=True)


def _job_to_resume(spec: "Spec", resume: bool | None) -> "Job | None":
    """Only the user knows whether the code and data are still the same, so ask."""
    from halfstep.service.earlier import earlier_job

    if resume is False:
        return None
    try:
        job = earlier_job(
            spec, lambda: click.echo("Making sure that the last run has stopped…", err=True)
        )
    except ConflictError:
        if resume:
            raise
        return None
    if job is None and resume:
        click.echo("No earlier job in this folder can go on. Starting afresh.", err=True)
    if job is None or resume:
        return job
    if not job.progress.trials:
        return None
    ended = "ended" if job.state == "succeeded" else "was interrupted"
    found = f"This job {ended} before, after {job.progress.trials} trial(s)."
    if sys.stdin.isatty() and sys.stderr.isatty():
        return job if click.confirm(f"{found} Go on with it?", default=True, err=True) else None
    click.echo(f"{found} Starting afresh; pass --resume to go on with it.", err=True)
    return None


def _run_on_server(spec: "Fields", server: str) -> "Job":
    from halfstep.service.cli.fields import is_file
    from halfstep.service.cli.progress import showing_progress
    from halfstep.service.client import Client

    with Client(server) as client:
        if is_file(dataset := spec["problem"].get("dataset")):
            name = spec["problem"]["dataset"] = _upload_name(Path(dataset))
            click.echo(f"Uploading {dataset} as {name}.", err=True)
            client.datasets.put(name, Path(dataset))
        job = client.jobs.submit(spec)
        try:
            with showing_progress() as report:
                return client.jobs.wait(job.id, on_progress=report)
        except KeyboardInterrupt:
            client.jobs.cancel(job.id)
            raise


def _upload_name(path: Path) -> str:
    """A name that follows from the content, so that no one else's dataset is replaced."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:12]
    stem = "-".join(re.findall(r"[A-Za-z0-9]+", path.stem))[:60]
    return f"{stem or 'data'}-{digest}"


def _answer(job: "Job", options: dict[str, Any]) -> None:
    from halfstep.studies.kinds.result import has_answer

    if job.result is None:
        raise HalfstepError(job.error or f"the job was {job.state}")
    charted = options.get("chart") and not options["as_json"]
    trials = _trials(job, options["server"]) if charted or options["report"] else []
    if options["as_json"]:
        echo_json(job.result)
    else:
        echo_result(job, trials if charted else [])
        if job.spec["problem"]["name"] == "command" and job.runs_on == "local":
            _echo_folder(job)
    if options["report"]:
        write_report(options["report"], job, trials)
    if not has_answer(job.result):
        raise click.exceptions.Exit(NO_ANSWER)


def _echo_folder(job: "Job") -> None:
    from halfstep.service.local import job_folder

    if (folder := job_folder(job)).exists():
        click.secho(f"Logs and outputs: {folder}", dim=True)


def _trials(job: "Job", server: str | None) -> "list[Trial]":
    from halfstep.service.cli.backend import backend

    with backend(server) as service:
        return service.jobs.trials(job.id).trials
