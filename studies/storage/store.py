"""Trials at rest, in Optuna's own schema, so that Optuna and its dashboard read them."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from datetime import datetime
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from filelock import FileLock
from optuna.trial import FrozenTrial

from halfstep.optimizers.errors import InputError
from halfstep.studies.results import Trial
from halfstep.studies.storage import optuna_rows as rows
from halfstep.studies.storage.database import connect, engine_options
from halfstep.studies.storage.optuna_rows import STUDIES, TRIAL_SYSTEM, TRIALS
from halfstep.studies.storage.record import RECORD
from halfstep.studies.storage.schema_check import check_schema
from halfstep.studies.storage.stopped import STOPPED

if TYPE_CHECKING:
    from optuna.storages import RDBStorage

# SQLite hands out a deleted id again, and the dashboard caches trials by their study's id.
STUDIES_WITHOUT_REUSE = (
    "CREATE TABLE IF NOT EXISTS studies (study_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,"
    " study_name VARCHAR(512) NOT NULL UNIQUE)"
)
EARLIER = "earlier-"


class TrialStore:
    """The Optuna database at `url`. A job's studies are named `name` or `name/…`."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.engine = connect(url)

    def create(self) -> None:
        """Make the tables if they are missing. Only one process may do this at a time."""
        with self.engine.begin() as connection:
            check_schema(connection)
            if sa.inspect(connection).has_table("alembic_version") and connection.scalar(
                sa.text("SELECT count(*) FROM alembic_version")
            ):
                return
            if connection.dialect.name == "sqlite":
                connection.execute(sa.text(STUDIES_WITHOUT_REUSE))
        self.optuna_storage().engine.dispose()

    def optuna_storage(self) -> "RDBStorage":
        """The same database as Optuna opens it. The caller disposes of its `engine`."""
        from optuna.storages import RDBStorage

        return RDBStorage(self.url, engine_kwargs=engine_options(self.url))

    def close(self) -> None:
        """Close the connections."""
        self.engine.dispose()

    def save(
        self,
        study: str,
        trials: Sequence[FrozenTrial],
        attributes: dict[str, Any] | None = None,
        note: str | None = None,
    ) -> None:
        """Add or replace trials by number, and the study's attributes and note, all or nothing."""
        with self.engine.begin() as connection:
            study_id = _study_id(connection, study)
            if trials:
                _write_trials(connection, study_id, trials)
            written = {
                rows.STUDY_USER: attributes,
                rows.STUDY_SYSTEM: note and rows.note_attributes(note),
            }
            for part, values in written.items():
                if values:
                    connection.execute(part.delete().where(part.c.study_id == study_id))
                    connection.execute(
                        part.insert(), rows.attribute_rows(values, {"study_id": study_id})
                    )

    def records(self, study: str) -> dict[int, dict[str, Any]]:
        """What one study needs to go on, by trial number."""
        with self.engine.connect() as connection:
            found = connection.execute(_records().where(STUDIES.c.study_name == study))
            return {row.number: json.loads(row.value_json) for row in found}

    def trials(self, name: str, offset: int = 0, limit: int | None = None) -> list[Trial]:
        """A job's trials, in the order of their studies and numbers."""
        query = self._of_job(name).order_by(TRIALS.c.study_id, TRIALS.c.number)
        with self.engine.connect() as connection:
            found = connection.execute(query.offset(offset).limit(limit))
            return [Trial(**json.loads(row.value_json)["trial"]) for row in found]

    def count(self, name: str) -> int:
        """How many trials a job has."""
        query = sa.select(sa.func.count()).select_from(self._of_job(name).subquery())
        with self.engine.connect() as connection:
            return connection.scalar(query) or 0

    def studies(self, name: str) -> dict[str, int]:
        """The ids of a job's studies, by name."""
        query = sa.select(STUDIES).where(self._named(name)).order_by(STUDIES.c.study_id)
        with self.engine.connect() as connection:
            return {row.study_name: row.study_id for row in connection.execute(query)}

    def delete(self, name: str) -> None:
        """Remove a job's studies."""
        studies = sa.select(STUDIES.c.study_id).where(self._named(name))
        with self.engine.begin() as connection:
            _delete_trials(connection, TRIALS.c.study_id.in_(studies))
            for part in (*rows.STUDY_PARTS, STUDIES):
                connection.execute(part.delete().where(part.c.study_id.in_(studies)))

    def attributes(self, study: str) -> dict[str, Any]:
        """What was last saved as one study's attributes."""
        part = rows.STUDY_USER
        query = sa.select(part.c.key, part.c.value_json).where(
            part.c.study_id == STUDIES.c.study_id, STUDIES.c.study_name == study
        )
        with self.engine.connect() as connection:
            return {row.key: json.loads(row.value_json) for row in connection.execute(query)}

    def reopen(self, study: str, kept: int) -> None:
        """Remove one study's attributes, and all but its first `kept` trials."""
        with self.engine.begin() as connection:
            study_id, part = _study_id(connection, study), rows.STUDY_USER
            _delete_trials(connection, (TRIALS.c.study_id == study_id) & (TRIALS.c.number >= kept))
            connection.execute(part.delete().where(part.c.study_id == study_id))

    def set_aside(self, name: str) -> None:
        """Keep a study's trials under another name, as `name/earlier-1`, so that it starts anew."""
        self.abandon(name)
        new = f"{name}/{EARLIER}{len(self.studies(name))}"
        with self.engine.begin() as connection:
            found = connection.execute(_records().where(STUDIES.c.study_name == name)).all()
            for row in found:
                _amend(connection, row, study=new)
            connection.execute(
                STUDIES.update().where(STUDIES.c.study_name == name).values(study_name=new)
            )

    def has_set_aside(self, name: str) -> bool:
        return any(study.startswith(f"{name}/{EARLIER}") for study in self.studies(name))

    def abandon(self, name: str) -> None:
        """Close the trials that an ended job left running, as failed. Resuming runs them again."""
        running = self._of_job(name).where(TRIALS.c.state == sa.literal_column("'RUNNING'"))
        closed: rows.Row = {
            "state": sa.literal_column("'FAIL'"),
            "datetime_complete": rows.utc(datetime.now()),
        }
        with self.engine.begin() as connection:
            for row in connection.execute(running).all():
                _amend(connection, row, verdict="failed", message=STOPPED)
                connection.execute(
                    TRIALS.update().where(TRIALS.c.trial_id == row.trial_id).values(closed)
                )

    def _of_job(self, name: str) -> sa.Select[Any, Any, Any]:
        return _records().where(self._named(name))

    def _named(self, name: str) -> sa.ColumnElement[bool]:
        stored = STUDIES.c.study_name
        if self.engine.dialect.name != "sqlite":
            return (stored == name) | stored.startswith(f"{name}/", autoescape=True)
        # "0" follows "/": a range can use the index, which SQLite's LIKE cannot.
        return (stored == name) | ((stored >= f"{name}/") & (stored < f"{name}0"))


@contextmanager
def open_store(place: str) -> Iterator[TrialStore]:
    """The store in a SQLite file or at a database URL, made if it is new."""
    try:
        store = TrialStore(place if "://" in place else f"sqlite:///{place}")
    except (sa.exc.ArgumentError, ImportError) as error:
        raise InputError(f"cannot be opened: {error}", "storage") from None
    with closing(store):
        url = store.engine.url
        is_file = url.get_backend_name() == "sqlite" and url.database
        try:
            with FileLock(f"{url.database}.lock") if is_file else nullcontext():
                store.create()
        except (sa.exc.DBAPIError, OSError) as error:
            cause = getattr(error, "orig", error)
            raise InputError(f"cannot open {url}: {cause}", "storage") from None
        yield store


def _records() -> sa.Select[Any, Any, Any]:
    joined = STUDIES.join(TRIALS, TRIALS.c.study_id == STUDIES.c.study_id).join(
        TRIAL_SYSTEM, TRIAL_SYSTEM.c.trial_id == TRIALS.c.trial_id
    )
    columns = (TRIALS.c.trial_id, TRIALS.c.number, TRIAL_SYSTEM.c.value_json)
    return sa.select(*columns).select_from(joined).where(TRIAL_SYSTEM.c.key == RECORD)


def _amend(connection: sa.Connection, row: sa.Row[Any, Any, Any], **fields: str) -> None:
    """Change a trial as users see it."""
    record = json.loads(row.value_json)
    record["trial"].update(fields)
    stored = (TRIAL_SYSTEM.c.trial_id == row.trial_id) & (TRIAL_SYSTEM.c.key == RECORD)
    connection.execute(TRIAL_SYSTEM.update().where(stored).values(value_json=json.dumps(record)))


def _study_id(connection: sa.Connection, name: str) -> int:
    study_id = connection.scalar(sa.select(STUDIES.c.study_id).where(STUDIES.c.study_name == name))
    if study_id is None:
        made = STUDIES.insert().values(study_name=name).returning(STUDIES.c.study_id)
        study_id = connection.scalar(made)
        direction = {"study_id": study_id, "direction": "MINIMIZE", "objective": 0}
        connection.execute(rows.DIRECTIONS.insert(), [direction])
    return int(study_id)


def _delete_trials(connection: sa.Connection, which: sa.ColumnElement[bool]) -> None:
    trials = sa.select(TRIALS.c.trial_id).where(which)
    for part in rows.TRIAL_PARTS:
        connection.execute(part.delete().where(part.c.trial_id.in_(trials)))
    connection.execute(TRIALS.delete().where(which))


def _write_trials(connection: sa.Connection, study_id: int, trials: Sequence[FrozenTrial]) -> None:
    first = min(trial.number for trial in trials)
    stored = sa.select(TRIALS.c.number, TRIALS.c.trial_id).where(
        TRIALS.c.study_id == study_id, TRIALS.c.number >= first
    )
    ids = {row.number: row.trial_id for row in connection.execute(stored)}
    _clear(connection, [(ids[trial.number], trial) for trial in trials if trial.number in ids])
    if new := [rows.trial_row(study_id, trial) for trial in trials if trial.number not in ids]:
        connection.execute(TRIALS.insert(), new)
        ids = {row.number: row.trial_id for row in connection.execute(stored)}
    parts = defaultdict(list)
    for trial in trials:
        for part, row in rows.part_rows(ids[trial.number], trial):
            parts[part].append(row)
    for part, values in parts.items():
        connection.execute(part.insert(), values)


def _clear(connection: sa.Connection, stored: list[tuple[int, FrozenTrial]]) -> None:
    """Bring stored trials' own rows up to date, and drop the rows that hang on them."""
    if not stored:
        return
    changes = [
        {
            "id": key,
            "state": trial.state.name,
            "datetime_complete": rows.utc(trial.datetime_complete),
        }
        for key, trial in stored
    ]
    connection.execute(TRIALS.update().where(TRIALS.c.trial_id == sa.bindparam("id")), changes)
    for part in rows.TRIAL_PARTS:
        connection.execute(part.delete().where(part.c.trial_id.in_([key for key, _ in stored])))
