"""A command on a cluster's worker, which has none of the study's files."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from halfstep.optimizers.errors import InputError
from halfstep.studies.runners.cluster.worker import device_pool, scratch_folder, thread_limits
from halfstep.studies.runners.code import RunOutput
from halfstep.studies.runners.command.script import Script
from halfstep.studies.runners.command.workspace import listing
from halfstep.studies.runners.interface import Monitor
from halfstep.studies.search.tasks import Task


@dataclass(frozen=True)
class RemoteScript:
    """Carries a command's working folder out, and each trial's log and outputs back."""

    script: Script

    @classmethod
    def of(cls, script: Script) -> "RemoteScript":
        return cls(replace(script, workspace=script.workspace.packed(), threads=None))

    def __call__(self, task: Task, monitor: Monitor) -> RunOutput:
        own = self.script.command.env
        env = thread_limits(own.get("OMP_NUM_THREADS")) | own
        command = self.script.command.model_copy(update={"env": env})
        with tempfile.TemporaryDirectory(dir=scratch_folder()) as name:
            folder = Path(name).resolve()
            script = replace(self.script, command=command, scratch=folder, folder=folder)
            output = replace(script, pool=device_pool())(task, monitor)
            try:
                return replace(output, files=listing(folder).packed())
            except InputError:
                note = "Some trials' outputs were too large to bring back from the cluster."
                return replace(output, notes=(*output.notes, note))
