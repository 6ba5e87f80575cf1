"""Where one home keeps things."""

from dataclasses import dataclass

from halfstep.service.db import Database
from halfstep.service.disk import Reserve
from halfstep.service.files import Files
from halfstep.studies.storage.store import TrialStore


@dataclass(frozen=True)
class Storage:
    """The places of a job's row, trials and logs, and the room that is kept for removing them."""

    db: Database
    trials: TrialStore
    files: Files
    reserve: Reserve

    def check(self) -> None:
        """Refuse new work if the databases' files are gone, or their disk is full."""
        self.db.check_files()
        self.reserve.require()
