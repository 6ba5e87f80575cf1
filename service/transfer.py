"""Copies a whole SQLite home: into a folder as a backup, or into PostgreSQL."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, MetaData, Table, func, select

from halfstep.optimizers.errors import HalfstepError, InputError
from halfstep.service.core import Service
from halfstep.service.datasets import needed_files
from halfstep.service.db.tables import datasets, jobs, metadata
from halfstep.service.errors import ConflictError
from halfstep.service.files import Files
from halfstep.service.home import Home

ROWS_AT_ONCE = 500
OPTUNA_VERSIONS = ("alembic_version", "version_info")


def back_up(home: Home, folder: Path, *, outputs: bool = True) -> None:
    """Make the new `folder` a home that holds what this one does now. A server may be running."""
    if home.shared_database:
        raise HalfstepError("this home's state is in PostgreSQL; back that up with pg_dump")
    if folder.exists():
        raise InputError(f"{folder} exists already; name a new folder")
    with _existing(home) as source:
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".halfstep-", dir=folder.parent) as scratch:
                draft = Home(Path(scratch, "backup"))
                _snapshot(source, draft, source.files.outputs() if outputs else ())
                draft.path.rename(folder)
        except OSError as error:
            raise HalfstepError(f"cannot write {folder}: {error.strerror}") from None


def _snapshot(source: Service, draft: Home, outputs: Iterable[str]) -> None:
    draft.create()
    # Jobs first: trials that are ahead of their job are replayed, but none may be missing.
    for engine in (source.db.engine, source.trials.engine):
        with engine.connect() as connection:
            target = draft.path / Path(str(engine.url.database)).name
            connection.exec_driver_sql("VACUUM INTO ?", (str(target),))
    with Service(draft) as copy, copy.db.write() as connection:
        for name in [*needed_files(connection), *source.files.logs(), "config.toml", "token"]:
            (draft.path / name).parent.mkdir(parents=True, exist_ok=True)
            try:
                shutil.copy2(source.home.path / name, draft.path / name)
            except FileNotFoundError:
                # It has been deleted since the snapshot, or is optional.
                connection.execute(datasets.delete().where(datasets.c.file == name))
    for name in outputs:
        (draft.path / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):
            shutil.copy2(source.home.path / name, draft.path / name, follow_symlinks=False)
    if hasattr(os, "sync"):
        os.sync()


def copy_to_postgres(home: Home, url: str) -> dict[str, int]:
    """Copy everything into an empty database, all or nothing. Returns each table's rows."""
    with (
        _existing(home) as source,
        source.db.write("copy") as ours,
        source.trials.engine.connect() as trials,
    ):
        if ours.scalar(select(jobs.c.id).where(jobs.c.lease_until > source.db.now)):
            raise ConflictError("jobs are running in this home; stop its server first")
        optuna = MetaData()
        optuna.reflect(trials, only=lambda name, _: name not in OPTUNA_VERSIONS)
        tables = [(table, ours) for table in metadata.sorted_tables]
        tables += [(table, trials) for table in optuna.sorted_tables]
        with Service(home, url).prepared() as target, target.db.write("copy") as theirs:
            return _fill(target, theirs, tables, [*needed_files(ours), *source.files.logs()])


def _fill(
    target: Service, theirs: Connection, tables: list[tuple[Table, Connection]], names: list[str]
) -> dict[str, int]:
    for table, _ in tables:
        if theirs.scalar(select(select(table).exists())):
            raise ConflictError(
                f"{target.db} is not empty: it has {table.name}. Nothing was copied."
            )
    counts = {table.name: _copy_table(table, ours, theirs) for table, ours in tables}
    files = Files(target.home.path, target.db)
    for name in names:
        with suppress(FileNotFoundError):
            files.share(theirs, name)
    return counts


def _copy_table(table: Table, ours: Connection, theirs: Connection) -> int:
    # PostgreSQL's own types, such as Optuna's enums, show only in the table that it holds.
    own = table.metadata is metadata
    into = table if own else Table(table.name, MetaData(), autoload_with=theirs)
    count = 0
    for rows in ours.execute(select(table)).mappings().partitions(ROWS_AT_ONCE):
        theirs.execute(into.insert(), list(map(dict, rows)))
        count += len(rows)
    if count and (key := into.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(into.name, key.name)
        theirs.execute(select(func.setval(sequence, func.max(key))))
    return count


def _existing(home: Home) -> Service:
    if not (home.path / "halfstep.db").exists():
        raise InputError(f"{home.path} holds no halfstep.db", "HALFSTEP_HOME")
    return Service(home).prepared()
