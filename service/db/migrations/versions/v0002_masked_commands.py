"""Masks the secrets in stored commands, and gives each given-up job its strike.

Adds jobs' keywords, datasets' corrections and schedules' alarms.
"""

import json

from alembic import context, op
from sqlalchemy import JSON, Column, Connection, Integer, Text, column, select, table, text

from halfstep.service.db.tables import Document, Words
from halfstep.service.titles import keywords
from halfstep.studies.storage.masking import masked, secrets_of, without

revision = "0002"
down_revision = "0001"

GIVEN_UP = "the command that ran it was stopped; run it again to go on"


def upgrade() -> None:
    _mask_commands()
    _add_keywords()
    _add_alarms()
    op.add_column("datasets", Column("corrections", JSON, nullable=False, server_default="{}"))


def _add_keywords() -> None:
    op.add_column("jobs", Column("keywords", Text))
    texts = (column(name, Words) for name in ("id", "name", "keywords"))
    jobs, connection = table("jobs", *texts, column("spec", JSON)), op.get_bind()
    for row in connection.execute(select(jobs)).all():
        change = jobs.update().where(jobs.c.id == row.id)
        connection.execute(change.values(keywords=keywords(row.name, row.spec)))


def _add_alarms() -> None:
    op.add_column("schedules", Column("alarm", JSON))
    documents = (column(name, Document) for name in ("answer", "alarm"))
    schedules, connection = table("schedules", column("name", Text), *documents), op.get_bind()
    for name, answer, _ in connection.execute(select(schedules)).all():
        if answer and (drift := answer["drift"]) and drift["previous_would_diverge"]:
            alarm = {key: answer[key] for key in ("job", "dataset_version")}
            alarm |= {"at": answer["finished_at"], "step_size": drift["previous_recommended"]}
            change = schedules.update().where(schedules.c.name == name)
            connection.execute(change.values(alarm=alarm))


def _mask_commands() -> None:
    jobs = table(
        "jobs",
        *(column(name, Text) for name in ("id", "problem", "runs_on", "error")),
        *(column(name, JSON(none_as_null=True)) for name in ("spec", "summary", "result")),
        column("strikes", Integer),
    )
    connection = op.get_bind()
    _overwrite_what_is_freed(connection)
    local = jobs.c.runs_on == "local"
    connection.execute(jobs.update().where(local, jobs.c.error == GIVEN_UP).values(strikes=1))
    commands = connection.execute(select(jobs).where(local, jobs.c.problem == "command"))
    for row in commands.mappings().all():
        if secrets := secrets_of(row["spec"]["problem"]):
            _mask_trials(row["id"], secrets)
            clean = {name: without(secrets, row[name]) for name in ("error", "summary", "result")}
            change = jobs.update().where(jobs.c.id == row["id"])
            connection.execute(change.values(spec=masked(row["spec"]), **clean))


def _mask_trials(study: str, secrets: set[str]) -> None:
    """A failed trial's message quotes what the command printed."""
    studies = "SELECT study_id FROM studies WHERE study_name = :study"
    trials = f"SELECT trial_id FROM trials WHERE study_id IN ({studies})"
    parts = {
        "study_user_attributes": f"study_id IN ({studies})",
        "trial_user_attributes": f"trial_id IN ({trials})",
        "trial_system_attributes": f"trial_id IN ({trials})",
    }
    with context.config.attributes["trials"].begin() as connection:
        _overwrite_what_is_freed(connection)
        for part, ours in parts.items():
            key = part.removesuffix("s") + "_id"
            found = text(f"SELECT {key}, value_json FROM {part} WHERE {ours}")
            change = text(f"UPDATE {part} SET value_json = :value WHERE {key} = :key")
            for number, stored in connection.execute(found, {"study": study}).all():
                if (clean := json.dumps(without(secrets, json.loads(stored)))) != stored:
                    connection.execute(change, {"value": clean, "key": number})


def _overwrite_what_is_freed(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA secure_delete = ON")
