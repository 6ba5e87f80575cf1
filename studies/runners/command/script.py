"""One trial of a program: its folder, its arguments, its run and what came of it."""

import math
import os
import re
import shutil
import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from halfstep.optimizers.errors import InputError
from halfstep.studies.runners.code import RunOutput
from halfstep.studies.runners.command.output import LossReader
from halfstep.studies.runners.command.workspace import Workspace
from halfstep.studies.runners.devices import DevicePool
from halfstep.studies.runners.interface import Cancelled, Monitor
from halfstep.studies.runners.log import Log, log_path
from halfstep.studies.runners.process import started
from halfstep.studies.search.tasks import Task
from halfstep.studies.settings.code import Command
from halfstep.studies.storage.masking import secrets_of, without

PLACEHOLDERS = ("step_size", "seed", "steps", "trial_dir", "device")
SECRETS = ("HALFSTEP_TOKEN", "HALFSTEP_DATABASE_URL")

_PLACEHOLDER = re.compile(rf"\{{({'|'.join(PLACEHOLDERS)})\}}")


@dataclass(frozen=True)
class Script:
    """Runs `command` for a task. Without a job's `folder`, logs and outputs are not kept."""

    command: Command
    workspace: Workspace
    folder: Path | None = None
    pool: DevicePool | None = None
    threads: int | None = None
    """One trial's share of the cores, when several run at once."""

    def takes(self, name: str) -> bool:
        return self.command.uses(name)

    def __call__(self, task: Task, monitor: Monitor) -> RunOutput:
        reader, cancelled = LossReader(task, self.command.ranked_by, monitor), monitor.cancelled
        with ExitStack() as stack:
            folder = self.folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
            device = stack.enter_context(self.pool.take(cancelled)) if self.pool else None
            if cancelled():
                return RunOutput(reader.stream.losses("cancelled"))
            log = stack.enter_context(Log(log_path(folder, task.number)))
            values = _values(task, stack.enter_context(_trial_dir(folder, task.number)), device)
            cwd = self.workspace.root
            if not self.command.in_place:
                cwd = stack.enter_context(self.workspace.copy(folder))
            failure = self._watch(values, cwd, reader, log, cancelled)
        lines = without(secrets_of(self.command.model_dump()), log.last_lines())
        return self._conclude(reader, failure, lines)

    def _watch(
        self,
        values: dict[str, str],
        cwd: Path,
        reader: LossReader,
        log: Log,
        cancelled: Cancelled,
    ) -> str | None:
        """Run the program until it ends or should. Returns why it failed, if it did."""
        argv = [self._filled(word, values, cwd) for word in self.command.argv]
        deadline = time.monotonic() + (self.command.timeout or math.inf)
        with ExitStack() as stack:
            try:
                program = stack.enter_context(started(argv, cwd, self._environment(values, cwd)))
            except OSError as error:
                message = f"cannot start {self.command.argv[0]!r}: {error.strerror}"
                raise InputError(message, "problem.argv") from None
            for chunk in program.output():
                log.write(chunk)
                if not reader.feed(chunk):
                    return None
                if cancelled():
                    return "cancelled"
                if time.monotonic() > deadline and program.process.returncode is None:
                    return f"timed out after {self.command.timeout:g} s"
        reader.close()
        return _exit_failure(program.process.returncode)

    def _filled(self, word: str, values: dict[str, str], cwd: Path) -> str:
        """Fill in the placeholders, and point a path inside the working folder at its copy."""
        names = {str(self.workspace.root), self.command.cwd or str(self.workspace.root)}
        inside = rf"""(?<![^=:,\s"'])(?:{"|".join(map(re.escape, names))})(?![^/\\:,\s"'])"""
        word = re.sub(inside, lambda _: str(cwd), word)
        return _PLACEHOLDER.sub(lambda found: values[found[1]], word)

    def _environment(self, values: dict[str, str], cwd: Path) -> dict[str, str]:
        env = {name: value for name, value in os.environ.items() if name not in SECRETS}
        if "PYTHONPATH" in env:
            env["PYTHONPATH"] = self._filled(env["PYTHONPATH"], values, cwd)
        if self.threads:
            env.setdefault("OMP_NUM_THREADS", str(self.threads))
        if (cwd / ".venv").is_symlink():
            env.setdefault("UV_NO_SYNC", "1")  # Or `uv run` would install the copy into it.
        # Otherwise Python holds its output back, and Rich draws no progress bar into a pipe.
        env |= {"PWD": str(cwd), "PYTHONUNBUFFERED": "1", "TTY_COMPATIBLE": "1"}
        env |= {"TTY_INTERACTIVE": "1", "COLUMNS": "200"}
        env |= {name: self._filled(value, values, cwd) for name, value in self.command.env.items()}
        if values["device"]:
            env["CUDA_VISIBLE_DEVICES"] = values["device"]
        return env | {f"HALFSTEP_{name.upper()}": value for name, value in values.items()}

    def _conclude(self, reader: LossReader, failure: str | None, lines: list[str]) -> RunOutput:
        silent = not failure and reader.missing is not None
        if silent:
            failure = reader.missing
        elif failure and lines:
            failure = f"{failure}, after printing: {lines[-1].strip()}"
        shown = "\n  ".join(["Its last lines:", *lines]) if lines else "It printed nothing."
        if not self.command.uses("step_size"):
            shown += "\nThe command never uses {step_size}, so it must read HALFSTEP_STEP_SIZE."
        return RunOutput(reader.stream.losses(failure), shown, silent, tuple(self._notes(reader)))

    def _notes(self, reader: LossReader) -> Iterator[str]:
        yield from reader.notes()
        if changed := self.workspace.changed():
            yield (
                f"{', '.join(map(str, changed[:3]))} changed in the working folder during the "
                "study. If the script writes there by an absolute path, its trials may have "
                "started from each other's checkpoints: have it write to {trial_dir}."
            )


def _values(task: Task, trial_dir: Path, device: str | None) -> dict[str, str]:
    # YAML 1.1 takes 1e-05 for text, and 1.0e-05 for a number.
    step_size = re.sub(r"^(\d)e", r"\1.0e", repr(float(task.step_size)))
    given = (step_size, task.seed, task.steps, trial_dir, device or "")
    return dict(zip(PLACEHOLDERS, map(str, given), strict=True))


def cleared_trial_dir(folder: Path, number: int) -> Path:
    """The place of a trial's outputs, rid of those from any earlier run of it."""
    path = (folder / "trials" / str(number)).absolute()
    shutil.rmtree(path, ignore_errors=True)
    return path


@contextmanager
def _trial_dir(folder: Path, number: int) -> Iterator[Path]:
    """An empty output folder, which is kept if it was used."""
    path = cleared_trial_dir(folder, number)
    path.mkdir(parents=True)
    yield path
    with suppress(OSError):
        path.rmdir()


def _exit_failure(status: int) -> str | None:
    if status < 0:
        return f"the command was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"the command exited with status {status}" if status else None
