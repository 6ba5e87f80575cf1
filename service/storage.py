"""Where one home keeps things."""

from dataclasses import dataclass

from halfstep.service.db import Database
from halfstep.service.files import Files
from halfstep.studies.storage.store import TrialStore


@dataclass(frozen=True)
class Storage:
    """The three places in which a job leaves something: its row, its trials and its logs."""

    db: Database
    trials: TrialStore
    files: Files
