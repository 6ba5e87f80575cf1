"""The first format."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Index, Integer, LargeBinary, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "jobs",
        Column("number", Integer, primary_key=True),
        Column("id", Text, nullable=False, unique=True),
        Column("state", Text, nullable=False),
        Column("runs_on", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("problem", Text, nullable=False),
        Column("name", Text),
        Column("created_at", Double, nullable=False),
        Column("started_at", Double),
        Column("finished_at", Double),
        Column("effort", Double, nullable=False),
        Column("turn", Double, nullable=False),
        Column("attempts", Integer, nullable=False),
        Column("lease_until", Double),
        Column("strikes", Integer, nullable=False),
        Column("trials_seen", Integer, nullable=False),
        Column("revision", Integer, nullable=False),
        Column("idempotency_key", Text, unique=True),
        Column("fingerprint", Text, index=True),
        Column("dataset", Text),
        Column("dataset_version", Integer),
        Column("dataset_file", Text),
        Column("schedule", Text),
        Column("schedule_edition", Text),
        Column("error", Text),
        Column("progress", JSON, nullable=False),
        Column("summary", JSON),
        Column("spec", JSON, nullable=False),
        Column("result", JSON),
        Index("jobs_by_state", "state", "number"),
        Index("jobs_by_kind", "kind", "number"),
        Index("jobs_by_dataset", "dataset", "number"),
        Index("jobs_by_schedule", "schedule", "number"),
        Index("jobs_by_turn", "state", "turn"),
        Index("jobs_by_lease", "lease_until"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "leases",
        Column("id", Text, primary_key=True),
        Column("job", Text, nullable=False),
        Column("trial", Integer, nullable=False),
        Column("steps", BigInteger, nullable=False),
        Column("state", Text, nullable=False),
        Column("expires_at", Double, nullable=False),
        Index("leases_by_job", "job", "state"),
    )
    op.create_table(
        "datasets",
        Column("name", Text, primary_key=True),
        Column("version", Integer, primary_key=True),
        Column("file", Text, nullable=False),
        Column("size", BigInteger, nullable=False),
        Column("sha256", Text, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("summary", JSON, nullable=False),
        Column("info", JSON, nullable=False),
    )
    op.create_table(
        "chunks",
        Column("file", Text, primary_key=True),
        Column("position", Integer, primary_key=True),
        Column("data", LargeBinary, nullable=False),
    )
    op.create_table(
        "schedules",
        Column("name", Text, primary_key=True),
        Column("edition", Text, nullable=False),
        Column("cron", Text, nullable=False),
        Column("timezone", Text, nullable=False),
        Column("paused", Boolean, nullable=False),
        Column("due_at", Double, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("dataset", Text),
        Column("spec", JSON, nullable=False),
        Column("answer", JSON),
    )
    op.create_table(
        "deliveries",
        Column("id", Text, primary_key=True),
        Column("webhook", Text, nullable=False),
        Column("tries", Integer, nullable=False),
        Column("due_at", Double, nullable=False, index=True),
        Column("body", Text, nullable=False),
    )
