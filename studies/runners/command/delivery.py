"""How a trial's values reach a program: it is told, a file is edited, or the hook scales."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from halfstep.optimizers.errors import InputError
from halfstep.studies.runners.command.edit import Edit
from halfstep.studies.runners.command.hook.watch import Sight, Watch
from halfstep.studies.runners.command.placeholders import VARIABLE
from halfstep.studies.runners.command.workspace import Workspace, source_files
from halfstep.studies.search.tasks import Setting, Task
from halfstep.studies.settings.code import Command
from halfstep.studies.settings.notation import Scalar, text_of


@dataclass(frozen=True)
class Delivery:
    """What is known of a command before it has run."""

    hooked: bool
    told: bool
    """Whether it surely takes the step size. If not, its first run shows whether to scale."""
    edit: Edit | None = None
    keys: dict[str, Edit] = field(default_factory=dict)
    """Where the varied names that are no placeholders stand."""
    usual: Setting = field(default_factory=dict)
    """The values for names that a task's setting lacks."""

    @classmethod
    def of(
        cls, command: Command, workspace: Workspace, varied: Sequence[str], usual: Setting
    ) -> Self:
        # The hook notices when Python reads the variable, but not when a shell does.
        named = source_files(Workspace(workspace.root), command.words)
        wrappers = [path.read_text(errors="replace") for path in named if path.suffix == ".sh"]
        told = command.uses("step_size") or any(VARIABLE in t for t in command.words + wrappers)
        edit = _edit(command.edit, command, workspace) if command.edit else None
        unplaced = [name for name in (*varied, *usual) if not command.uses(name)]
        keys = {name: _key(name, edit, command, workspace) for name in unplaced}
        return cls(not command.no_hook, told or bool(edit), edit, keys, usual)

    @property
    def may_scale(self) -> bool:
        return self.hooked and not self.told

    def scales(self, task: Task) -> bool:
        return self.may_scale and task.current is not None

    def offered(self, task: Task) -> str:
        """The step size as the program gets it."""
        # One last bit tells it from the same rate written in the script.
        step_size = math.nextafter(task.step_size, 0) if self.may_scale else float(task.step_size)
        return text_of(step_size)

    def texts(self, setting: Setting) -> dict[str, str]:
        """What stands for each varied name's placeholder."""
        return {name: text_of(value) for name, value in (self.usual | setting).items()}

    def edits(self, step_size: float, setting: Setting) -> Iterator[tuple[Edit, Scalar]]:
        """Each key to change, with its new value."""
        if self.edit:
            yield self.edit, float(step_size)
        for name, value in (self.usual | setting).items():
            if name in self.keys:
                yield self.keys[name], value

    def deliver(self, task: Task, cwd: Path, env: dict[str, str], watch: Watch) -> None:
        """Prepare a trial's folder and its variables."""
        texts: dict[Path, str] = {}
        for edit, value in self.edits(task.step_size, task.setting):
            texts[edit.file] = replace(edit, text=texts.get(edit.file, edit.text)).with_value(value)
        for file, text in texts.items():
            (path := cwd / file).chmod(path.stat().st_mode | 0o200)
            path.write_bytes(text.encode())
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


def _key(name: str, rate: Edit | None, command: Command, workspace: Workspace) -> Edit:
    """A name is `FILE:KEY`, or a key of the file that holds the rate."""
    unused = f"the command never uses {name}: write {{{name}}} where its value belongs"
    if ":" not in name and not rate:
        raise InputError(
            f"{unused}, or vary a file's key, as in config.yaml:{name}", "problem.argv"
        )
    try:
        key = (
            replace(rate, key=name) if rate and ":" not in name else _edit(name, command, workspace)
        )
        _ = key.value
    except InputError as error:
        lead = (
            f"cannot vary {name}" if ":" in name else f"{unused}, or name a key of the edited file"
        )
        raise InputError(f"{lead}: {error.faults[0].message}") from None
    override = re.compile(r"(--{0}$|[+-]*{0}=)".format(re.escape(key.key)))
    if any(map(override.match, command.argv)):
        rule = f"the command sets {key.key} itself, which overrides the file: take that out"
        raise InputError(rule, "problem.argv")
    if key == rate:
        raise InputError(f"{name} is the rate, which is searched anyway", "problem.edit")
    return key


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
