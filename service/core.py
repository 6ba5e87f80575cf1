"""The use cases of one home. Routes, commands and the scheduler all go through here."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from halfstep.optimizers.errors import HalfstepError
from halfstep.service.datasets import Datasets
from halfstep.service.db import Database, postgres_url, sqlite_url
from halfstep.service.db.schema import prepare
from halfstep.service.files import Files
from halfstep.service.home import Home
from halfstep.service.jobs.queue import Queue
from halfstep.service.jobs.records import Jobs
from halfstep.studies.storage.store import TrialStore

if TYPE_CHECKING:
    from halfstep.service.jobs.external import ExternalTrials
    from halfstep.service.schedules.records import Schedules


Reading = Callable[[Path | None, Callable[[], Any]], Any]
"""Does work that reads a user's file. A server moves it out of its own process."""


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
        self.datasets = Datasets(self)
        self.jobs = Jobs(self)
        self.queue = Queue(self)
        self.reading: Reading = lambda path, work: work()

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
            prepare(self.db, self.trials)
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        return self

    @cached_property
    def schedules(self) -> "Schedules":
        from halfstep.service.schedules.records import Schedules

        return Schedules(self)

    @cached_property
    def external(self) -> "ExternalTrials":
        from halfstep.service.jobs.external import ExternalTrials

        return ExternalTrials(self)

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
