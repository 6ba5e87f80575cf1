"""A job's result, in a few lines for a terminal."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from halfstep.service.models import Job
    from halfstep.studies.results import Trial

Result = dict[str, Any]

HEADLINES = {
    "edge_found": "no step size can be recommended",
    "no_edge": "no step size can be recommended",
    "all_diverged": "every step size diverged",
    "no_progress": "no step size made progress",
}
STOPS = {
    "max_steps": "all its steps were taken",
    "converged": "it converged",
    "stalled": "no step lowered the loss any further",
}
SHOWN_COORDINATES = 4
SHOWN_SETTINGS = 5


def _writable(ctx: click.Context, param: click.Parameter, file: Path | None) -> Path | None:
    """Better refused now than after hours of trials."""
    if file and not file.exists() and not os.access(file.absolute().parent, os.W_OK):
        raise click.BadParameter(f"cannot write in the folder {file.parent}")
    return file


report_option = click.option(
    "--report",
    type=click.Path(dir_okay=False, writable=True, readable=False, path_type=Path),
    callback=_writable,
    help="Also write a standalone HTML report.",
)
chart_option = click.option(
    "--chart/--no-chart",
    default=lambda: sys.stdout.isatty(),
    help="Draw loss against step size; by default in a terminal.",
)


def write_report(file: Path, job: "Job", trials: "list[Trial]") -> None:
    """Write the job's HTML report, and say so on stderr."""
    from halfstep.service.web.overviews import job_report
    from halfstep.studies.report.api import write_text

    write_text(file, job_report(job, trials))
    click.echo(f"Wrote {file}.", err=True)


def echo_result(job: "Job", charted: "Sequence[Trial]" = ()) -> None:
    """Print the result of a job that has one; for a study, under a chart of the trials given."""
    result = job.result or {}
    lines = {"study": _study, "run": _run, "compare": _compare}[result["kind"]](result)
    if charted and result["kind"] == "study":
        from halfstep.studies.report.terminal import chart

        click.echo("\n".join([*chart(result, [*charted], shutil.get_terminal_size().columns), ""]))
    notes = [_wrapped(f"Note: {note}", hang="      ") for note in result.get("notes", ())]
    click.echo("\n".join([*lines, *notes]))
    cost = f"{_some(result['trials'], 'trial')}, " if "trials" in result else ""
    click.secho(f"{cost}job {job.id}".capitalize(), dim=True)


def _study(result: Result) -> Iterator[str]:
    loss, edge = result["loss"], result["gamma_div"]
    if result["recommended"] is None:
        why = HEADLINES[result["outcome"]] if result["complete"] else "the search ended early"
        yield click.style(f"No answer: {why}.", bold=True)
    else:
        yield click.style(f"Use step size {_cell(result['recommended'])}", bold=True, fg="green")
    stable = result["largest_stable"] and f"stable at {_cell(result['largest_stable'])}"
    about = "; ".join(filter(None, [stable, result["approximate"] and "approximate"]))
    rows = [
        ("recommended", result["recommended"], _fall(loss["start"], loss["at_recommended"])),
        ("half the edge", result["gamma_half"], _fall(loss["start"], loss["at_half"])),
        ("diverges at", edge, about),
    ]
    if shown := [row for row in rows if row[1]]:
        yield from _table(shown)
    yield _wrapped(f"{result['reason']} {result['holds_for'] if result['recommended'] else ''}")
    if ranking := result["details"].get("settings"):
        yield from _settings(ranking)


def _run(result: Result) -> Iterator[str]:
    loss, steps, best = result["loss"], _some(result["steps"], "step"), result["best"]
    if result["stop_reason"] == "diverged":
        yield click.style(f"Diverged after {steps}.", bold=True, fg="red")
        yield "`halfstep tune` finds a step size that does not."
        return
    yield click.style(f"Loss {loss:.6g} after {steps}", bold=True, fg="green")
    shown = ", ".join(f"{value:.6g}" for value in result["x"][:SHOWN_COORDINATES])
    hidden = len(result["x"]) - SHOWN_COORDINATES
    rows = [
        ("x", shown + (f" and {hidden:,} more" if hidden > 0 else "")),
        ("start loss", f"{result['trace']['loss'][0]:.6g}"),
        ("ended", STOPS[result["stop_reason"]]),
    ]
    if best["loss"] < loss:
        rows.append(("best loss", f"{best['loss']:.6g}, at step {best['step']:,}"))
    if result["gap"] is not None:
        rows.append(("duality gap", _cell(result["gap"])))
    yield from _table(rows)


def _settings(ranking: list[Result]) -> Iterator[str]:
    """The best few of a search over other hyperparameters."""
    figures = {"step size": "recommended", "loss": "loss", "held-out loss": "held_out_loss"}
    figures = {head: key for head, key in figures.items() if ranking[0][key] is not None}
    rows = [
        [*row["setting"].values(), *(row[key] for key in figures.values())]
        for row in ranking[:SHOWN_SETTINGS]
    ]
    yield from _table([[*ranking[0]["setting"], *figures], *rows])


def _compare(result: Result) -> Iterator[str]:
    if result["best"] is None:
        yield click.style("No answer: no optimizer ran to its end.", bold=True)
    else:
        yield click.style(f"Best: {result['best']}", bold=True, fg="green")
    heads = ["rank", "optimizer", "step size", "final loss", "steps to target", "seconds"]
    keys = ["rank", "label", "step_size", "loss", "steps_to_target", "seconds_to_target"]
    yield from _table([heads, *([entry[key] for key in keys] for entry in result["ranking"])])
    if (target := result["target_loss"]) is not None:
        yield f"The target is a loss of {_cell(target)}: 99.9% of the way to the best."
    for name, why in result["left_out"].items():
        yield _wrapped(f"Left out {name}: {why}", hang="  ")


def _fall(start: float | None, end: float | None) -> str:
    return "" if end is None else f"loss {_cell(start)} at the start, {_cell(end)} at the end"


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def _table(rows: Sequence[Sequence[object]]) -> list[str]:
    """Aligned columns, between blank lines."""
    cells = [[_cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["", *("  " + "   ".join(map(str.ljust, row, widths)).rstrip() for row in cells), ""]


def _wrapped(text: str, hang: str = "") -> str:
    width = min(shutil.get_terminal_size().columns, 100)
    return textwrap.fill(
        text, width, subsequent_indent=hang, break_long_words=False, break_on_hyphens=False
    )
