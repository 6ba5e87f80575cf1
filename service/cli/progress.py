"""Progress on stderr: a bar in a terminal, and otherwise a line now and then."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import click

from halfstep.studies.report.overview import at_step, counted
from halfstep.studies.report.parts import own_setting
from halfstep.studies.report.settings import described
from halfstep.studies.results import Progress

Report = Callable[[Progress], None]

LINE_EVERY, SAME_TRIAL_EVERY = 2.0, 30.0


@contextmanager
def showing_progress() -> Iterator[Report]:
    with ExitStack() as stack:
        shown = _Bar(stack) if sys.stderr.isatty() else _Lines()
        said = False

        def report(progress: Progress) -> None:
            nonlocal said
            if progress.outlook and not said:
                said = True
                shown.say(progress.outlook)
            shown(progress)

        yield report


def describe(progress: Progress) -> str:
    parts = [progress.message or "starting"]
    if progress.recommended:
        parts.insert(0, f"use {progress.recommended:.4g}")
    for trial in progress.running[:1]:
        loss = "" if trial.loss is None else f", loss {trial.loss:.4g}"
        values = filter(None, [f"γ = {trial.step_size:.3g}", described(own_setting(trial))])
        parts.append(f"{', '.join(values)} {at_step(trial.steps, progress.length)}{loss}")
    if progress.trials:
        parts.append(counted(progress.trials, "trial"))
    if progress.largest_stable and progress.gamma_div:
        parts.append(f"edge between {progress.largest_stable:.3g} and {progress.gamma_div:.3g}")
    return "; ".join(parts)


class _Lines:
    """A line for each piece of news, fewer while one trial runs on, and none twice."""

    def __init__(self) -> None:
        self._last: Progress | None = None
        self._when = 0.0

    def say(self, line: str) -> None:
        click.echo(line, err=True)

    def __call__(self, progress: Progress) -> None:
        if not self._last or time.monotonic() - self._when >= _pause(self._last, progress):
            self._last, self._when = progress, time.monotonic()
            self.say(_line(progress))


def _line(progress: Progress) -> str:
    return f"[{progress.fraction:4.0%}] {describe(progress)}"


def _pause(last: Progress, now: Progress) -> float:
    """The seconds that must lie between their lines."""
    if now.recommended and now.recommended != last.recommended:
        return 0
    if (now.message, now.trials) != (last.message, last.trials):
        return LINE_EVERY
    return math.inf if _line(now) == _line(last) else SAME_TRIAL_EVERY


class _Bar:
    """Wiped when `stack` closes."""

    def __init__(self, stack: ExitStack) -> None:
        from rich import console, progress, table

        words = table.Column(no_wrap=True, overflow="ellipsis", ratio=1)
        self._bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.BarColumn(16),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.description}", markup=False, table_column=words),
            console=console.Console(stderr=True),
            transient=True,
            expand=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("starting", total=1)
        stack.enter_context(self._bar)

    def say(self, line: str) -> None:
        self._bar.console.print(line, markup=False, highlight=False)

    def __call__(self, progress: Progress) -> None:
        self._bar.update(self._task, completed=progress.fraction, description=describe(progress))
