"""Stored things, as tables or as JSON."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import click

from halfstep.service.cli import echo_json

if TYPE_CHECKING:
    from halfstep.optimizers.settings import Record
    from halfstep.service.models import JobPage


def echo_record(value: "Record | Sequence[Record]") -> None:
    """Print one record, or a list of them, as JSON."""
    if isinstance(value, Sequence):
        echo_json([record.model_dump(mode="json") for record in value])
    else:
        echo_json(value.model_dump(mode="json"))


def echo_table(heads: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> None:
    """Print aligned columns, or say that there is nothing."""
    lines = [[*heads], *([_cell(value) for value in row] for row in rows)]
    if len(lines) == 1:
        click.echo(empty)
        return
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())


def echo_jobs(page: "JobPage") -> None:
    """Print a page of jobs."""
    from halfstep.studies.report.parts import unchecked_prediction

    rows = []
    for job in page.jobs:
        result = job.result or {}
        predicted = unchecked_prediction(result)
        guess = predicted and f"{predicted:.4g} (predicted)"
        figures = result.get("recommended") or guess, result.get("gamma_div")
        rows.append([job.id, job.created_at, job.kind, job.title, job.state, *figures])
    heads = ["id", "created", "kind", "what", "state", "recommended", "gamma_div"]
    echo_table(heads, rows, "No jobs.")
    if page.next is not None:
        click.echo(f"For older ones, pass --before {page.next}.", err=True)


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M}"
    text = "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
    # Others' labels must not steer the terminal.
    return "".join(letter if letter.isprintable() else " " for letter in text[:60])
