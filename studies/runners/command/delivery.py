"""How a trial's step size reaches a program: it is told, a file is edited, or the hook scales."""

import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from halfstep.optimizers.errors import InputError
from halfstep.studies.runners.command.edit import Edit
from halfstep.studies.runners.command.hook.watch import Sight, Watch
from halfstep.studies.runners.command.workspace import Workspace, source_files
from halfstep.studies.search.tasks import Task
from halfstep.studies.settings.code import Command

VARIABLE = "HALFSTEP_STEP_SIZE"


@dataclass(frozen=True)
class Delivery:
    """What is known of a command before it has run."""

    hooked: bool
    told: bool
    """Whether it surely takes the step size. If not, its first run shows whether to scale."""
    edit: Edit | None = None

    @classmethod
    def of(cls, command: Command, workspace: Workspace) -> Self:
        # The hook notices when Python reads the variable, but not when a shell does.
        named = source_files(Workspace(workspace.root), command.words)
        wrappers = [path.read_text(errors="replace") for path in named if path.suffix == ".sh"]
        told = command.uses("step_size") or any(VARIABLE in t for t in command.words + wrappers)
        edit = _edit(command.edit, command, workspace) if command.edit else None
        return cls(not command.no_hook, told or bool(edit), edit)

    @property
    def may_scale(self) -> bool:
        return self.hooked and not self.told

    def scales(self, task: Task) -> bool:
        return self.may_scale and task.current is not None

    def offered(self, task: Task) -> str:
        """The step size as the program gets it."""
        # One last bit tells it from the same rate written in the script.
        step_size = math.nextafter(task.step_size, 0) if self.may_scale else float(task.step_size)
        # YAML 1.1 takes 1e-05 for text, and 1.0e-05 for a number.
        return re.sub(r"^(\d)e", r"\1.0e", repr(step_size))

    def deliver(self, task: Task, cwd: Path, env: dict[str, str], watch: Watch) -> None:
        """Prepare a trial's folder and its variables."""
        if self.edit:
            (path := cwd / self.edit.file).chmod(path.stat().st_mode | 0o200)
            path.write_bytes(self.edit.with_rate(self.offered(task)))
        factor = 1.0
        if self.may_scale and task.current:
            factor = task.step_size / task.current
            del env[VARIABLE]  # So that nothing can be scaled twice.
        if self.hooked:
            env |= watch.environment(env, factor)

    def own_rate(self, task: Task, sight: Sight, finished: bool) -> float | None:
        """The rate that the script chose itself, if this task ran it as it is."""
        if not self.may_scale or task.current or sight.reads_step_size or not sight.stepped:
            return None
        offered = float(self.offered(task))
        if any(offered in (seen.peak, *seen.declared) for seen in sight.stepped):
            return None
        return sight.stepped[0].rate if finished else sight.stepped[0].intended


def _edit(asked: str, command: Command, workspace: Workspace) -> Edit:
    if command.in_place:
        raise InputError("only a trial's copy is edited, so drop --in-place", "problem.edit")
    edit, root = Edit.of(asked, workspace.root), workspace.root
    spelled = Path(os.path.relpath(root / edit.file, root))
    real = Path(os.path.relpath((root / edit.file).resolve(), root))
    if not (copied := [at for at in (spelled, real) if at in workspace.files]):
        raise InputError(
            f"{edit.file} is not among the files copied from {root} for each trial: move it "
            "there, and out of any folder given to --link",
            "problem.edit",
        )
    return Edit(copied[0], edit.key, edit.text)
