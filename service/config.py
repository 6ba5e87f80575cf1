"""What `config.toml` may say: all that the operator decides, and no request can."""

from typing import Annotated, Any, Literal, get_args

from pydantic import Field, SecretStr

from halfstep.optimizers.settings import Settings

Event = Literal["job.succeeded", "job.failed", "schedule.drift"]


class Limits(Settings):
    """Past these, a request is refused or a job fails."""

    body_mb: float = Field(16, gt=0, description="The size of a JSON body.")
    upload_mb: float = Field(1024, gt=0, description="The size of a dataset.")
    queue: int = Field(10_000, ge=1, description="Jobs that have not ended.")
    schedules: int = Field(1000, ge=1)
    job_seconds: float = Field(7 * 86400, gt=0, description="A job's time, from its last start.")
    job_memory_mb: float | None = Field(
        None, gt=0, description="A job's resident memory. By default 80% of the machine's."
    )


class Webhook(Settings):
    """Where to post events."""

    url: Annotated[str, Field(pattern=r"^https?://[^/\s]+\S*$")]
    secret: SecretStr = Field(min_length=1)
    events: tuple[Event, ...] = get_args(Event)


class Config(Settings):
    """The whole file. Every key is optional."""

    database: SecretStr | None = Field(None, description="A PostgreSQL URL.")
    workers: int | None = Field(None, ge=1, description="Jobs at once. By default one to a core.")
    lease_seconds: float = Field(
        6, ge=1, description="A running job that is silent for this long is taken over."
    )
    retention_days: float | None = Field(
        None, gt=0, description="Delete ended jobs and replaced datasets at this age."
    )
    allowed_hosts: list[str] = Field([], description="Further names that this server goes by.")
    limits: Limits = Field(default_factory=Limits)
    webhooks: dict[str, Webhook] = Field({})
    commands: dict[str, dict[str, Any]] = Field({}, description="What `command` jobs may run.")
    devices: list[str | int] = Field([], description="The GPUs that commands share.")

    def for_jobs(self) -> dict[str, Any]:
        """The part that a job may see."""
        return {"commands": self.commands, "devices": list(map(str, self.devices))}
