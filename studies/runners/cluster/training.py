"""Users' code as it runs on a worker, which has none of the study's files."""

import os
import pickle
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import cloudpickle
from distributed import get_worker

from halfstep.optimizers.errors import InputError
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.runners.cluster.worker import granted
from halfstep.studies.runners.code import Cancelled, RunOutput, UserCode
from halfstep.studies.runners.command.devices import DevicePool, visible_devices
from halfstep.studies.runners.command.log import Log
from halfstep.studies.runners.command.process import started
from halfstep.studies.runners.command.script import Script
from halfstep.studies.runners.command.workspace import Workspace, listing
from halfstep.studies.search.tasks import Task

# A trial's run, with the files that belong in the job's folder.
Shipment = tuple[RunOutput, Workspace | None]

_CHILD = """
import pickle, sys
with open(sys.argv[1], "r+b") as file:
    sys.path[:], pickled, task = pickle.load(file)
    try:
        outcome = pickle.loads(pickled)(task, lambda: False)
    except (ImportError, ValueError) as error:
        outcome = error
    file.seek(0)
    pickle.dump(outcome, file)
"""


@dataclass(frozen=True)
class RemoteScript:
    """Carries a command's working folder out, and each trial's log and outputs back."""

    script: Script

    @classmethod
    def of(cls, script: Script) -> "RemoteScript":
        return cls(replace(script, workspace=script.workspace.packed(), threads=None))

    def __call__(self, task: Task, cancelled: Cancelled) -> Shipment:
        with tempfile.TemporaryDirectory(dir=get_worker().local_directory) as name:
            folder = Path(name).resolve()
            run = replace(self.script, folder=folder, pool=_pool())(task, cancelled)
            try:
                return run, listing(folder).packed()
            except InputError:
                note = "Some trials' outputs were too large to bring back from the cluster."
                return replace(run, notes=(*run.notes, note)), None


class RemoteFunction:
    """Runs each trial in a process of its own, which can be ended and shares no global state."""

    def __init__(self, training: UserCode) -> None:
        try:
            self._pickled = cloudpickle.dumps(training)
        except Exception as error:
            raise InputError(f"cannot be sent to a cluster: {error}", "train") from None

    def __call__(self, task: Task, cancelled: Cancelled) -> Shipment:
        with (
            tempfile.TemporaryDirectory(dir=get_worker().local_directory) as name,
            _pool().take(cancelled) as device,
            Log(Path(name, "log")) as log,
        ):
            parcel = Path(name, "parcel")
            parcel.write_bytes(pickle.dumps((sys.path, self._pickled, task)))
            env = dict(os.environ) | ({"CUDA_VISIBLE_DEVICES": device} if device else {})
            with started([sys.executable, "-Pc", _CHILD, str(parcel)], Path.cwd(), env) as child:
                for chunk in child.output():
                    log.write(chunk)
                    if cancelled():
                        break
            outcome = None if child.process.returncode else pickle.loads(parcel.read_bytes())
            if isinstance(outcome, Exception):
                raise outcome
            if isinstance(outcome, RunOutput):
                return outcome, None
            status = f"its process ended with status {child.process.returncode}"
            return RunOutput(Losses("failed", message=status), "\n".join(log.last_lines())), None


def _pool() -> DevicePool:
    """A trial that holds one of a worker's GPUs, or part of one, sees that one alone."""
    share = granted("GPU")
    devices = visible_devices() * int(1 / share) if share else []
    return DevicePool(devices, Path(get_worker().local_directory, "devices"))
