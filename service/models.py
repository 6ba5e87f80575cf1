"""What the service shows: the same objects by REST, in the client and on the command line."""

import re
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, Literal

from pydantic import Field, computed_field

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import Record
from halfstep.service.titles import subject_of
from halfstep.studies.results import Progress, StudyResult, Trial

NAME = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]
ACTIVE = ("queued", "running")
ENDED = ("succeeded", "failed", "cancelled")


class Job(Record):
    """A study, prediction, run or comparison, from its submission to its result."""

    id: str
    state: State
    kind: str
    name: str | None = Field(description="Its label: the spec's, until it is renamed.")
    spec: dict[str, Any]
    progress: Progress
    result: dict[str, Any] | None = Field(description="In a list, only its short fields.")
    error: str | None
    runs_on: Literal["server", "local", "external"] = Field(
        description="A server's process, the command line that made it, or workers that ask."
    )
    attempts: int = Field(description="How often it has been started.")
    dataset: str | None
    dataset_version: int | None
    schedule: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @computed_field(description="What it trains: a script, a model on a dataset, a formula.")  # type: ignore[prop-decorator]
    @property
    def subject(self) -> str:
        return subject_of(self.spec)

    @property
    def title(self) -> str:
        return self.name or self.subject

    @property
    def ended(self) -> bool:
        """Whether its state is final."""
        return self.state in ENDED


class JobPage(Record):
    """Jobs, the newest first."""

    jobs: list[Job]
    next: int | None = Field(description="Give this as `before` for the next page.")


class TrialPage(Record):
    """A job's trials, in order."""

    trials: list[Trial]
    total: int
    studies: dict[str, int] = Field(description="Each study's id in Optuna's dashboard.")


class Dataset(Record):
    """One version of an uploaded file."""

    name: str
    version: int
    size: int = Field(description="In bytes.")
    sha256: str
    created_at: datetime
    info: dict[str, Any] = Field(description="How it reads. In a list, only the short fields.")
    corrections: dict[str, Any] = Field(
        {}, description="How to read it, and which columns to use. The form starts from these."
    )


class Drift(Record):
    """How a scheduled study differs from the schedule's last good one."""

    previous_job: str
    previous_recommended: float
    previous_gamma_div: float | None
    ratio: float | None = Field(description="The new γ_div over the previous one.")
    previous_would_diverge: bool = Field(
        description="Whether the previous recommendation lies above all that is now known stable."
    )


class Alarm(Record):
    """A run found that the step size which its schedule had recommended may now diverge."""

    job: str
    at: datetime
    step_size: float = Field(description="That earlier recommendation.")
    dataset_version: int | None


class Recommendation(StudyResult):
    """The latest good result of a schedule."""

    age_seconds: float
    finished_at: datetime
    job: str
    dataset_version: int | None
    drift: Drift | None
    last_error: str | None = Field(description="Why a later run gave no answer, if one did not.")


class Schedule(Record):
    """A study that repeats."""

    name: str
    cron: str
    timezone: str
    spec: dict[str, Any]
    paused: bool
    created_at: datetime
    next_due: list[datetime] = Field(description="The next times, in its zone; none while paused.")
    recommended: float | None = Field(description="From the latest good run.")
    last_run: Job | None
    alarm: Alarm | None = Field(None, description="The latest, until it is acknowledged.")

    @computed_field(description="What it trains.")  # type: ignore[prop-decorator]
    @property
    def subject(self) -> str:
        return subject_of(self.spec)


class Assignment(Record):
    """A trial that one worker is to run."""

    lease: str = Field(description="Give this back with the losses.")
    expires_at: datetime
    number: int
    step_size: float
    seed: int
    steps: int
    ceiling: float | None = Field(description="You may stop once a loss exceeds this.")
    max_losses: int | None = Field(description="You may stop after this many losses.")
    checkpoints: list[int] = Field(
        [], description="After so many losses, a renewal with them may be told to stop."
    )
    setting: dict[str, Any] = Field({}, description="A value for each name that is varied.")


class Renewed(Record):
    """The reply to a worker that renews its lease."""

    stop: bool = Field(description="The trial is over, and what was sent counts as its losses.")


class Asked(Record):
    """The reply to a worker that asks for work."""

    status: Literal["trial", "wait", "done"] = Field(
        description="`wait` means that the search needs trials that other workers hold."
    )
    trial: Assignment | None = None


class Told(Record):
    """The reply to a worker's losses, which is the same each time that they are told."""

    status: Literal["accepted"] = "accepted"
    number: int


def build_models(base: type[Record] = Record) -> None:
    """Build every imported model now. A server would otherwise do so in many threads at once."""
    for model in base.__subclasses__():
        model.model_config["defer_build"] = False
        model.model_rebuild()
        build_models(model)


def check_name(name: str) -> None:
    """Refuse a name for a dataset or schedule that would not fit in a URL as it is."""
    if not re.fullmatch(NAME, name):
        rule = "must be up to 100 letters, digits, dots, dashes and underscores"
        raise InputError(f"{rule}, and start with a letter or digit; got {name[:120]!r}", "name")


def open_file(path: Path | str) -> BinaryIO:
    """Open a file that is to be uploaded."""
    if not isinstance(path, str | PathLike):
        raise InputError(f"must be a file's path; got {type(path).__name__}", "dataset")
    try:
        return Path(path).expanduser().open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", "dataset") from None


def brief(fields: dict[str, Any]) -> dict[str, Any]:
    """Keep what suits a list: plain values, small groups of them, winners and their setting."""

    def plain(value: object) -> bool:
        return not isinstance(value, dict | list)

    kept = {
        key: value
        for key, value in fields.items()
        if plain(value)
        or key == "winners"
        or (isinstance(value, dict) and all(map(plain, value.values())))
    }
    setting = fields.get("details", {}).get("setting")
    return kept | {"details": {"setting": setting}} if setting else kept
