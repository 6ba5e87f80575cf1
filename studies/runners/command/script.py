"""One trial of a program: its folder, its run and what came of it."""

import math
import secrets
import shutil
import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from halfstep.optimizers.errors import InputError
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.runners import landlock
from halfstep.studies.runners.code import RunOutput
from halfstep.studies.runners.command.delivery import Delivery
from halfstep.studies.runners.command.hook.losses import WatchedLosses
from halfstep.studies.runners.command.hook.watch import Sight, Watch
from halfstep.studies.runners.command.invocation import Invocation
from halfstep.studies.runners.command.output import LossReader
from halfstep.studies.runners.command.placeholders import PLACEHOLDERS
from halfstep.studies.runners.command.protection import UNPROTECTED, Protection
from halfstep.studies.runners.command.scratch import scratch
from halfstep.studies.runners.command.workspace import Workspace
from halfstep.studies.runners.devices import DevicePool
from halfstep.studies.runners.interface import Cancelled, Monitor
from halfstep.studies.runners.log import Log, log_path, trial_name
from halfstep.studies.runners.process import Guard, Program, guarded
from halfstep.studies.search.tasks import Task
from halfstep.studies.settings.code import Command
from halfstep.studies.storage.masking import inherited_secrets, secrets_of

NO_VALIDATION = (
    "No validation loss was found in what the script prints or logs to files, so runs were ranked"
    " by the training loss, which may favour overfitting. Print one, as in val_loss=0.25."
)


@dataclass(frozen=True)
class ScriptOutput(RunOutput):
    """A trial's output, with what the hook saw."""

    sight: Sight = field(default_factory=Sight)
    reading: str = ""
    files: Workspace | None = None
    """From another machine, those that belong in the job's folder."""


@dataclass(frozen=True)
class Script:
    """Runs `command` for a task. Without a job's `folder`, logs and outputs are not kept."""

    command: Command
    workspace: Workspace
    delivery: Delivery
    scratch: Path
    """Where the trials' copies are made."""
    folder: Path | None = None
    pool: DevicePool | None = None
    threads: int | None = None
    """One trial's share of the cores, when several run at once."""
    is_cut_short: bool = False
    """Whether runs end after so many losses: logged ones, unless the script's rate is scaled."""
    size: float | None = None

    def takes(self, name: str) -> bool:
        return self.command.uses(name)

    def __call__(self, task: Task, monitor: Monitor) -> ScriptOutput:
        with ExitStack() as stack:
            device = stack.enter_context(self.pool.take(monitor.cancelled)) if self.pool else None
            if monitor.cancelled():
                return ScriptOutput(Losses("failed", message="cancelled"))
            trial = _Trial(self, task, monitor, stack)
            return trial.conclude(trial.follow(trial.start(device), monitor.cancelled))


class _Trial:
    """What one trial holds. `stack` ends its program and removes its scratch folder."""

    def __init__(self, script: Script, task: Task, monitor: Monitor, stack: ExitStack) -> None:
        self._script, self._command, self._task, self._stack = script, script.command, task, stack
        self._guard: Guard = stack.enter_context(guarded())
        self._top = stack.enter_context(scratch(script.scratch, self._guard))
        folder = script.folder or self._top
        name = trial_name(task.number, script.size)
        given = secrets_of(self._command.model_dump()) | inherited_secrets()
        self._log = stack.enter_context(Log(log_path(folder, name), given))
        self._trial_dir = stack.enter_context(_trial_dir(folder, name))
        self._cwd, self._protection = script.workspace.root, None
        if not self._command.in_place:
            protected = landlock.available()
            self._cwd = script.workspace.copy(self._top / "copy", neighbours=protected)
            self._protection = Protection(script.workspace.root) if protected else None
        shown = replace(monitor, show=lambda task, losses: monitor.show(task, self._told(losses)))
        self._reader = LossReader(task, self._command.ranked_by, shown)
        self._watch = Watch(self._top / "hook")
        # With `maximize` alone, what is logged as the loss is a score, which no step shows.
        self._logs_a_score = self._command.ranked_by.flips_loss
        self._watched = WatchedLosses(self._watch, self._reader, self._wants_steps)

    def _wants_steps(self) -> bool:
        told = self._script.delivery.told or self._watch.sight.reads_step_size
        return not (self._logs_a_score or (told and self._script.is_cut_short))

    def _told(self, losses: Losses) -> Losses:
        """The losses with the script's own rate, if it runs as it is."""
        finished = losses.ending == "complete"
        own = self._script.delivery.own_rate(self._task, self._watch.sight, finished)
        return replace(losses, own_step_size=own)

    def start(self, device: str | None) -> Program:
        script, task = self._script, self._task
        step_size = script.delivery.offered(task)
        given = (step_size, task.seed, task.steps, self._trial_dir, device or "")
        values = dict(zip(PLACEHOLDERS, map(str, given), strict=True))
        values |= script.delivery.texts(task.setting)
        invocation = Invocation(self._command, script.workspace.root, self._cwd, values)
        env = invocation.environment(script.threads)
        script.delivery.deliver(task, self._cwd, env, self._watch)
        env |= self._protect(env)
        self._reader.watch(self._cwd, self._trial_dir)
        writable = self._protection.writable if self._protection else None
        try:
            return self._stack.enter_context(
                self._guard.started(invocation.argv, self._cwd, env, writable)
            )
        except OSError as error:
            message = f"cannot start {self._command.argv[0]!r}: {error.strerror}"
            raise InputError(message, "problem.argv") from None

    def _protect(self, env: dict[str, str]) -> dict[str, str]:
        """Settle where the trial may write. Returns the variables that keep it there."""
        if not (protection := self._protection):
            return {}
        asked = self._command.writable(protection.root)
        protection.allow([self._top / "copy", self._top / "hook", self._trial_dir, *asked])
        if protection.allows(Path("/")):
            self._protection = None  # Even an idle Landlock forbids what container runtimes do.
            return {}
        variables = protection.allow_the_usual(env)
        if not protection.allows(usual := Path(env.get("TMPDIR") or tempfile.gettempdir())):
            # Not in the scratch folder, whose path may be too long for a socket's.
            own = self._guard.folder(Path(tempfile.gettempdir(), f"hs-{secrets.token_hex(4)}"))
            protection.allow([usual := self._stack.enter_context(own)])
            variables["TMPDIR"] = str(usual)
        return variables

    def follow(self, program: Program, cancelled: Cancelled) -> str | None:
        """Read the program until it ends or should. Returns why it failed, if it did."""
        deadline = time.monotonic() + (self._command.timeout or math.inf)
        for chunk in program.output():
            self._log.write(chunk)
            goes_on = self._watched.feed(chunk)
            self._check_writes(chunk)
            if not goes_on:
                return None
            if cancelled():
                return "cancelled"
            if time.monotonic() > deadline and program.process.returncode is None:
                return f"timed out after {self._command.timeout:g} s"
        failure = _exit_failure(program.process.returncode)
        self._watched.close(bool(failure) and any(map(_tells_of_nan, self._log.last_lines())))
        self._check_writes(b"\n")
        return failure

    def _check_writes(self, chunk: bytes) -> None:
        if self._protection:
            if unsaved := self._watch.sight.unsaved:
                self._protection.check_failed_write(Path(unsaved))
            self._protection.check_output(chunk, self._cwd)

    def conclude(self, failure: str | None) -> ScriptOutput:
        lines = self._log.last_lines()
        reader, sight = self._reader, self._watch.sight
        silent = not failure and reader.missing is not None
        if silent:
            failure = reader.missing
        elif failure and lines:
            failure = f"{failure}, after printing: {lines[-1].strip()}"
        losses = self._told(reader.stream.losses(failure))
        shown = "\n  ".join(["Its last lines:", *lines]) if lines else "It printed nothing."
        notes = tuple(self._notes(losses))
        reading = reader.reading
        if self._watched.in_use:
            reading = reading.replace("loss", "each step's loss from PyTorch", 1)
        return ScriptOutput(losses, shown, silent, notes, sight, reading)

    def _notes(self, losses: Losses) -> Iterator[str]:
        if not self._watched.in_use:
            yield from self._reader.notes()
        elif losses.ending == "complete" and not (
            losses.score or self._task.max_losses or self._command.metric
        ):
            yield NO_VALIDATION
        if not (self._command.in_place or landlock.available()):
            yield UNPROTECTED


def cleared_trial_dir(folder: Path, name: str) -> Path:
    """The place of a trial's outputs, rid of those from any earlier run of it."""
    path = (folder / "trials" / name).absolute()
    shutil.rmtree(path, ignore_errors=True)
    return path


@contextmanager
def _trial_dir(folder: Path, name: str) -> Iterator[Path]:
    """An empty output folder, which is kept if it was used."""
    path = cleared_trial_dir(folder, name)
    path.mkdir(parents=True)
    yield path
    with suppress(OSError):
        path.rmdir()


def _tells_of_nan(line: str) -> bool:
    reader = LossReader(Task(0, 1.0, 0, 1))
    reader.feed(line.encode())
    reader.close()
    return reader.stream.training.summary().ending == "not_finite"


def _exit_failure(status: int) -> str | None:
    if status < 0:
        return f"the command was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"the command exited with status {status}" if status else None
