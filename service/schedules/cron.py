"""When a schedule is due."""

from collections.abc import Iterator
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import cache
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import Field, model_validator

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import Settings
from halfstep.studies.spec import Spec

SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


class ScheduleSettings(Settings):
    """What to run, and when."""

    cron: str = Field(
        max_length=500,
        description="Minute, hour, day, month and weekday, or a shorthand such as @daily.",
        examples=["30 2 * * *"],
    )
    timezone: str = Field("UTC", max_length=100, examples=["Europe/Berlin"])
    spec: Spec

    @model_validator(mode="after")
    def _can_fire(self) -> Self:
        if self.timezone not in _zones():
            raise InputError(_no_such_zone(self.timezone), "timezone")
        if len(SHORTHANDS.get(self.cron, self.cron).split()) != 5:
            rule = "must have five fields (minute hour day month weekday), or be like @daily"
            raise InputError(f"{rule}; got {self.cron!r}", "cron")
        try:
            next(due_times(self.cron, self.timezone, datetime.now(UTC).timestamp()))
        except (CronSimError, ValueError) as error:
            raise InputError(f"{str(error).lower()}; got {self.cron!r}", "cron") from None
        except StopIteration:
            raise InputError(f"is never due; got {self.cron!r}", "cron") from None
        if self.spec.kind != "study":
            raise InputError(f"a schedule repeats a study; got {self.spec.kind!r}", "spec.kind")
        if not self.spec.optimizer.tunable:
            rule = f"a schedule publishes a step size, and {self.spec.optimizer.name} has none"
            raise InputError(rule, "spec.optimizer")
        return self


def due_times(cron: str, timezone: str, after: float) -> Iterator[datetime]:
    """The times at which the line is due, in its zone, that are later than the instant `after`."""
    start = datetime.fromtimestamp(after, ZoneInfo(timezone))
    # Inside the repeated hour, cronsim may begin with a time that has passed.
    return (time for time in CronSim(SHORTHANDS.get(cron, cron), start) if time.timestamp() > after)


@cache
def _zones() -> set[str]:
    return available_timezones()


def _no_such_zone(name: str) -> str:
    nearest = get_close_matches(name.title(), _zones(), n=1)
    hint = (
        f"did you mean {nearest[0]!r}?" if nearest else "use a name like 'Europe/Berlin' or 'UTC'"
    )
    return f"unknown time zone {name!r}; {hint}"
