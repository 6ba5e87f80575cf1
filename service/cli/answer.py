"""A job's result, in a few lines for a terminal."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from halfstep.service.models import Job
    from halfstep.studies.report.overview import Fact, Overview
    from halfstep.studies.results import Trial

COLOURS = {"good": "green", "bad": "red"}
NARROWEST_DETAIL = 24


def writable_folder(ctx: click.Context, param: click.Parameter, file: Path | None) -> Path | None:
    """Better refused now than after hours of trials."""
    if file and not file.exists() and not os.access(file.absolute().parent, os.W_OK):
        raise click.BadParameter(f"cannot write in the folder {file.parent}")
    return file


report_option = click.option(
    "--report",
    type=click.Path(dir_okay=False, writable=True, readable=False, path_type=Path),
    callback=writable_folder,
    help="Also write a standalone HTML report.",
)
chart_option = click.option(
    "--chart/--no-chart",
    default=lambda: sys.stdout.isatty(),
    help="Draw the score against step size; by default in a terminal.",
)


def write_report(file: Path, job: "Job", trials: "list[Trial]") -> None:
    """Write the job's HTML report, and say so on stderr."""
    from halfstep.service.web.overviews import job_report
    from halfstep.studies.report.api import write_text

    write_text(file, job_report(job, trials))
    click.echo(f"Wrote {file}.", err=True)


def echo_result(job: "Job", charted: "Sequence[Trial]" = ()) -> None:
    """Print the result of a job that has one; for a study, under a chart of the trials given."""
    from halfstep.studies.kinds.result import read_result
    from halfstep.studies.report.presentation import in_words
    from halfstep.studies.report.terminal import chart

    result = job.result or {}
    if charted and result["kind"] == "study":
        click.echo("\n".join([*chart(result, [*charted], shutil.get_terminal_size().columns), ""]))
    click.echo("\n".join(_lines(in_words(read_result(result)))))
    click.secho(f"Job {job.id}", dim=True)


def _lines(overview: "Overview") -> Iterator[str]:
    yield click.style(overview.headline, bold=True, fg=COLOURS.get(overview.tone))
    yield ""
    for warning in overview.warnings:
        yield click.style(_wrapped(warning) + "\n", fg="red")
    if overview.facts:
        yield from _facts(overview.facts)
        yield ""
    for table in overview.tables:
        rows = table.rows[: table.brief_rows]
        yield from _columns([table.columns, *rows])
        if hidden := len(table.rows) - len(rows):
            yield f"  and {hidden:,} more"
        yield ""
    if overview.line:
        yield f"{overview.before_line}: {_visible(overview.line)}\n"
    yield _wrapped(f"{overview.reason} {overview.advice}".strip())
    for note in overview.notes:
        yield _wrapped(f"Note: {note}", hang="      ")


def _facts(facts: "Sequence[Fact]") -> list[str]:
    """In a terminal that has the room, a long detail wraps within its column."""
    *lines, ruler = _columns([*([f.label, f.value, f.detail] for f in facts), ["", "", "|"]])
    hang = " " * ruler.index("|")
    if not sys.stdout.isatty() or _width() - len(hang) < NARROWEST_DETAIL:
        return lines
    return [_wrapped(line, hang) for line in lines]


def _columns(rows: Sequence[Sequence[str]]) -> list[str]:
    rows = [list(map(_visible, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _wrapped(text: str, hang: str = "") -> str:
    wrapper = textwrap.TextWrapper(
        _width(), subsequent_indent=hang, break_long_words=False, break_on_hyphens=False
    )
    return wrapper.fill(_visible(text))


def _width() -> int:
    return min(shutil.get_terminal_size().columns, 100)


def _visible(text: str) -> str:
    """A user's values must not steer the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in text)
