"""Masks the secrets in stored commands, and gives each given-up job its strike."""

from alembic import op
from sqlalchemy import JSON, Integer, Text, column, select, table

from halfstep.studies.storage.masking import masked, secrets_of, without

revision = "0002"
down_revision = "0001"

GIVEN_UP = "the command that ran it was stopped; run it again to go on"


def upgrade() -> None:
    jobs = table(
        "jobs",
        *(column(name, Text) for name in ("id", "problem", "runs_on", "error")),
        *(column(name, JSON(none_as_null=True)) for name in ("spec", "summary", "result")),
        column("strikes", Integer),
    )
    connection = op.get_bind()
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA secure_delete = ON")
    local = jobs.c.runs_on == "local"
    connection.execute(jobs.update().where(local, jobs.c.error == GIVEN_UP).values(strikes=1))
    commands = connection.execute(select(jobs).where(local, jobs.c.problem == "command"))
    for row in commands.mappings().all():
        if secrets := secrets_of(row["spec"]["problem"]):
            clean = {name: without(secrets, row[name]) for name in ("error", "summary", "result")}
            change = jobs.update().where(jobs.c.id == row["id"])
            connection.execute(change.values(spec=masked(row["spec"]), **clean))
