"""A job's result, in a few lines for a terminal."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import click

from halfstep.service.shapes import Job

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


def echo_result(job: Job) -> None:
    """Print the result of a job that has one."""
    result = job.result or {}
    lines = {"study": _study, "run": _run, "compare": _compare}[result["kind"]](result)
    notes = [_wrapped(f"Note: {note}", hang="      ") for note in result.get("notes", ())]
    click.echo("\n".join([*lines, *notes]))
    cost = f"{result['trials']:,} trials, " if "trials" in result else ""
    click.secho(f"{cost}job {job.id}".capitalize(), dim=True)


def _study(result: Result) -> Iterator[str]:
    loss, edge = result["loss"], result["gamma_div"]
    if result["recommended"] is None:
        yield click.style(f"No answer: {HEADLINES[result['outcome']]}.", bold=True)
    else:
        yield click.style(f"Use step size {_number(result['recommended'])}", bold=True, fg="green")
    stable = result["largest_stable"] and f"stable at {_number(result['largest_stable'])}"
    about = "; ".join(filter(None, [stable, result["approximate"] and "approximate"]))
    rows = [
        ("recommended", result["recommended"], _fall(loss["start"], loss["at_recommended"])),
        ("half the edge", result["gamma_half"], _fall(loss["start"], loss["at_half"])),
        ("diverges at", edge, about),
    ]
    if shown := [(name, _number(value), rest) for name, value, rest in rows if value]:
        yield from ["", *_table(shown)]
    yield ""
    yield _wrapped(f"{result['reason']} {result['holds_for'] if result['recommended'] else ''}")


def _run(result: Result) -> Iterator[str]:
    loss, steps, best = result["loss"], result["steps"], result["best"]
    if result["stop_reason"] == "diverged":
        yield click.style(f"Diverged after {steps:,} steps.", bold=True, fg="red")
        yield "`halfstep tune` finds a step size that does not."
        return
    yield click.style(f"Loss {loss:.6g} after {steps:,} steps", bold=True, fg="green")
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
        rows.append(("duality gap", _number(result["gap"])))
    yield from ["", *_table(rows), ""]


def _compare(result: Result) -> Iterator[str]:
    yield from ()


def _fall(start: float | None, end: float | None) -> str:
    return "" if end is None else f"loss {_number(start)} at the start, {_number(end)} at the end"


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4g}"


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "   ".join(map(str.ljust, row, widths)).rstrip()


def _wrapped(text: str, hang: str = "") -> str:
    width = min(shutil.get_terminal_size().columns, 100)
    return textwrap.fill(
        text, width, subsequent_indent=hang, break_long_words=False, break_on_hyphens=False
    )
