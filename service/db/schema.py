"""Brings a database up to this release's format, and refuses one from a later release."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from halfstep.optimizers.errors import HalfstepError
from halfstep.service.db import Database
from halfstep.service.db.tables import REVISIONS, VERSION_TABLE
from halfstep.studies.storage.schema_check import check_schema
from halfstep.studies.storage.store import TrialStore


def prepare(database: Database, trials: TrialStore) -> None:
    """Create or migrate the tables."""
    files = [] if database.shared else [database.engine.url.database, trials.engine.url.database]
    paths = list(map(Path, filter(None, files)))
    missing = [path for path in paths if not path.exists()]
    for path in missing:
        path.touch(mode=0o600)
    database.remember_files(*paths)
    with database.read() as connection:
        revision = _revision(connection)
    if revision and revision not in REVISIONS:
        raise HalfstepError(
            f"the database {database} has format {revision}, from a newer halfstep; this one"
            f" reads up to {REVISIONS[-1]}. Upgrade halfstep. The database was not changed."
        )
    with trials.engine.connect() as connection:
        check_schema(connection)
    if revision != REVISIONS[-1] or missing:
        with database.write("schema") as connection:
            trials.create()
            if _revision(connection) != REVISIONS[-1]:
                _migrate(connection, trials)


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    revision: str | None = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    return revision


def _migrate(connection: Connection, trials: TrialStore) -> None:
    from alembic.command import upgrade
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "trials": trials.engine})
    folder = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    upgrade(config, "head")
