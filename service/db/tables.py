"""The service's tables. Times are seconds since 1970; a change here needs a migration."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

REVISIONS = ("0001", "0002")
VERSION_TABLE = "halfstep_version"  # Optuna owns `alembic_version`.


class Words(TypeDecorator[str]):
    """Any text at all: PostgreSQL refuses a NUL, and UTF-8 half of a surrogate pair."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.encode(errors="replace").decode().replace("\0", "?")


Document = JSON(none_as_null=True)
metadata = MetaData()

jobs = Table(
    "jobs",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("id", Words, nullable=False, unique=True),
    # A job's public state, or `deleted` until its trials and files are gone too.
    Column("state", Words, nullable=False),
    Column("runs_on", Words, nullable=False),
    Column("kind", Words, nullable=False),
    Column("problem", Words, nullable=False),
    Column("name", Words),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("effort", Double, nullable=False),
    Column("turn", Double, nullable=False),
    # Only the holder of the latest attempt may write to a running job.
    Column("attempts", Integer, nullable=False, default=0),
    # Set while a process may be at work, and until what it left behind has been tidied.
    Column("lease_until", Double),
    # How often in a row its process died or fell silent. A stored result or error clears it.
    Column("strikes", Integer, nullable=False, default=0),
    Column("trials_seen", Integer, nullable=False, default=0),
    # Counts the changes to an `external` study, so that a server knows if its copy is current.
    Column("revision", Integer, nullable=False, default=0),
    Column("idempotency_key", Words, unique=True),
    Column("fingerprint", Words, index=True),
    Column("dataset", Words),
    Column("dataset_version", Integer),
    Column("dataset_file", Words),
    Column("schedule", Words),
    Column("schedule_edition", Words),
    Column("error", Words),
    Column("progress", Document, nullable=False),
    Column("summary", Document),
    Column("spec", Document, nullable=False),
    Column("result", Document),
    Column("keywords", Words),
    Index("jobs_by_state", "state", "number"),
    Index("jobs_by_kind", "kind", "number"),
    Index("jobs_by_dataset", "dataset", "number"),
    Index("jobs_by_schedule", "schedule", "number"),
    Index("jobs_by_turn", "state", "turn"),
    Index("jobs_by_lease", "lease_until"),
    sqlite_autoincrement=True,
)

leases = Table(
    "leases",
    metadata,
    Column("id", Words, primary_key=True),
    Column("job", Words, nullable=False),
    Column("trial", Integer, nullable=False),
    Column("steps", BigInteger, nullable=False),
    # `open`, `told`, or `lapsed` once the trial has been taken from its holder.
    Column("state", Words, nullable=False),
    Column("expires_at", Double, nullable=False),
    Index("leases_by_job", "job", "state"),
)

datasets = Table(
    "datasets",
    metadata,
    Column("name", Words, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("file", Words, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("sha256", Words, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("summary", Document, nullable=False),
    Column("info", Document, nullable=False),
    Column("corrections", Document, nullable=False, server_default="{}"),
)

chunks = Table(
    "chunks",
    metadata,
    Column("file", Words, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

schedules = Table(
    "schedules",
    metadata,
    Column("name", Words, primary_key=True),
    # New with each new spec, so that a run of the old spec cannot answer for it.
    Column("edition", Words, nullable=False),
    Column("cron", Words, nullable=False),
    Column("timezone", Words, nullable=False),
    Column("paused", Boolean, nullable=False),
    Column("due_at", Double, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("dataset", Words),
    Column("spec", Document, nullable=False),
    # A copy of the latest good result, which outlives its job.
    Column("answer", Document),
    Column("alarm", Document),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("id", Words, primary_key=True),
    Column("webhook", Words, nullable=False),
    Column("tries", Integer, nullable=False, default=0),
    Column("due_at", Double, nullable=False, index=True),
    Column("body", Words, nullable=False),
)
