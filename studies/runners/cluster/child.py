"""The process in which a cluster's worker runs one trial of a user's function."""

import pickle
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from halfstep.studies.analysis.losses import Losses
from halfstep.studies.runners.interface import Monitor
from halfstep.studies.search.tasks import Task


@dataclass(frozen=True)
class Mailbox:
    """Passes values between two processes as files, since the function may print anything."""

    folder: Path

    def put(self, name: str, value: object) -> None:
        draft = self.folder / f"{name}.draft"
        draft.write_bytes(pickle.dumps(value))
        draft.replace(self.folder / name)

    def take(self, name: str) -> Any:
        """The value that was put under `name`, once; or None."""
        try:
            taken = (self.folder / name).replace(self.folder / f"{name}.taken")
        except FileNotFoundError:
            return None
        return pickle.loads(taken.read_bytes())


def main(folder: str) -> None:
    mail = Mailbox(Path(folder))

    def report(task: Task, losses: Losses) -> bool:
        mail.put("report", losses)
        while (goes_on := mail.take("answer")) is None:
            time.sleep(0.01)
        return bool(goes_on)

    pickled, task = mail.take("task")
    monitor = Monitor(report=report, show=lambda task, losses: mail.put("show", losses))
    try:
        mail.put("outcome", pickle.loads(pickled)(task, monitor))
    except (ImportError, ValueError) as error:
        mail.put("outcome", error)
