"""A user's function on a cluster's worker."""

import os
import pickle
import sys
import tempfile
from pathlib import Path

import cloudpickle

from halfstep.optimizers.errors import InputError
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.runners.cluster.worker import device_pool, scratch_folder
from halfstep.studies.runners.code import RunOutput, UserCode
from halfstep.studies.runners.interface import Cancelled
from halfstep.studies.runners.log import Log
from halfstep.studies.runners.process import started
from halfstep.studies.search.tasks import Task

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


class RemoteFunction:
    """Runs each trial in a process of its own, which can be ended and shares no global state."""

    def __init__(self, code: UserCode) -> None:
        try:
            self._pickled = cloudpickle.dumps(code)
        except Exception as error:
            raise InputError(f"cannot be sent to a cluster: {error}", "train") from None

    def __call__(self, task: Task, cancelled: Cancelled) -> RunOutput:
        with (
            tempfile.TemporaryDirectory(dir=scratch_folder()) as name,
            device_pool().take(cancelled) as device,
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
                return outcome
            status = f"its process ended with status {child.process.returncode}"
            return RunOutput(Losses("failed", message=status), "\n".join(log.last_lines()))
