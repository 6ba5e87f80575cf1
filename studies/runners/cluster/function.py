"""A user's function on a cluster's worker."""

import os
import pickle
import sys
import tempfile
from pathlib import Path

import cloudpickle

from halfstep.optimizers.errors import InputError
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.runners.cluster.child import Mailbox
from halfstep.studies.runners.cluster.worker import device_pool, scratch_folder, thread_limits
from halfstep.studies.runners.code import RunOutput, UserCode
from halfstep.studies.runners.interface import Monitor
from halfstep.studies.runners.log import Log
from halfstep.studies.runners.process import guarded
from halfstep.studies.search.tasks import Task
from halfstep.studies.storage.masking import inherited_secrets

_CHILD = """
import pickle, sys
sys.path[:] = pickle.loads(bytes.fromhex(sys.argv[2]))
from halfstep.studies.runners.cluster.child import main
main(sys.argv[1])
"""


class RemoteFunction:
    """Runs each trial in a process of its own, which can be ended and shares no global state."""

    def __init__(self, code: UserCode) -> None:
        try:
            self._pickled = cloudpickle.dumps(code)
        except Exception as error:
            raise InputError(f"cannot be sent to a cluster: {error}", "train") from None

    def __call__(self, task: Task, monitor: Monitor) -> RunOutput:
        with (
            tempfile.TemporaryDirectory(dir=scratch_folder()) as name,
            device_pool().take(monitor.cancelled) as device,
            Log(Path(name, "log"), inherited_secrets()) as log,
        ):
            mail = Mailbox(Path(name))
            mail.put("task", (self._pickled, task))
            env = dict(os.environ) | thread_limits()
            env |= {"CUDA_VISIBLE_DEVICES": device} if device else {}
            argv = [sys.executable, "-Pc", _CHILD, name, pickle.dumps(sys.path).hex()]
            with guarded() as guard, guard.started(argv, Path.cwd(), env) as child:
                for chunk in child.output():
                    log.write(chunk)
                    if losses := mail.take("show"):
                        monitor.show(task, losses)
                    if losses := mail.take("report"):
                        mail.put("answer", monitor.report(task, losses))
                    if monitor.cancelled():
                        break
            outcome = mail.take("outcome")
            if isinstance(outcome, Exception):
                raise outcome
            if isinstance(outcome, RunOutput):
                return outcome
            status = f"its process ended with status {child.process.returncode}"
            return RunOutput(Losses("failed", message=status), "\n".join(log.last_lines()))
