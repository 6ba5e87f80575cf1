"""The use cases of one home. Routes, commands and the scheduler all go through here."""

import os
import zlib
from functools import cached_property
from types import TracebackType
from typing import TYPE_CHECKING, Self

from halfstep.optimizers.errors import HalfstepError
from halfstep.service.datasets import Datasets
from halfstep.service.db import Database, postgres_url, sqlite_url
from halfstep.service.db.schema import prepare
from halfstep.service.disk import Reserve
from halfstep.service.files import Files
from halfstep.service.home import Home
from halfstep.service.jobs.queue import Queue
from halfstep.service.jobs.records import Jobs
from halfstep.service.storage import Storage
from halfstep.studies.storage.store import TrialStore

if TYPE_CHECKING:
    from halfstep.service.jobs.external import ExternalTrials
    from halfstep.service.schedules.records import Schedules


class Service:
    """A home's jobs, datasets and schedules. It needs no server, and starts nothing."""

    def __init__(self, home: Home, database: str | None = None, cluster: str | None = None) -> None:
        """Connect to the PostgreSQL `database`, or else to the home's SQLite files."""
        self.home, self.config, self.cluster = home, home.config, cluster
        url = postgres_url(database) if database else sqlite_url(home.path / "halfstep.db")
        trials_url = url if database else sqlite_url(home.path / "optuna.db")
        self.db = Database(url)
        self.trials = TrialStore(trials_url.render_as_string(hide_password=False))
        self.files = Files(home.path / "cache" if database else home.path, self.db)
        reserve = Reserve(home.path / "reserve", [self.db.engine, self.trials.engine])
        self.storage = Storage(self.db, self.trials, self.files, reserve)
        self.datasets = Datasets(self.storage)
        self.queue = Queue(self.storage, self.config)
        self.jobs = Jobs(self.storage, self.datasets, self.queue, home, cluster)

    @classmethod
    def open(cls, home: Home | None = None, cluster: str | None = None) -> Self:
        """Open a home as it is configured, creating or migrating what needs it."""
        home = home or Home.at()
        return cls(home, home.shared_database, cluster).prepared()

    def prepared(self) -> Self:
        """Make sure that the folder and the tables exist, in this release's format."""
        self.home.create()
        try:
            self.files.create()
            self.storage.reserve.spend_on(lambda: prepare(self.db, self.trials))
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        return self

    # These two load on first use, since most commands need neither.
    @cached_property
    def schedules(self) -> "Schedules":
        from halfstep.service.schedules.records import Schedules

        return Schedules(self.db, self.jobs, self.config.limits.schedules)

    @cached_property
    def external(self) -> "ExternalTrials":
        from halfstep.service.jobs.external import ExternalTrials

        return ExternalTrials(self.db, self.trials, self.jobs, self.queue)

    def mark(self, job_id: str) -> str:
        """What tells a job's processes from all others. A restored backup has the same job ids."""
        place = str(self.db if self.db.shared else self.home.path.resolve())
        return f"{job_id}-{zlib.crc32(os.fsencode(place)):08x}"

    def close(self) -> None:
        """Close the connections."""
        self.trials.close()
        self.db.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.close()
        if not isinstance(error, HalfstepError) and (trouble := self.db.trouble(error)):
            raise trouble from None
