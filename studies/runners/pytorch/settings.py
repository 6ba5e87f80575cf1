"""The numbers that shape a model's training loop."""

from pydantic import Field

from halfstep.optimizers.settings import Settings


class Loop(Settings):
    """See `tune_model`."""

    epochs: int | None = Field(None, ge=1)
    accumulate: int = Field(1, ge=1, le=2**16)
    clip: float | None = Field(None, gt=0)
    schedule_every: int = Field(1, ge=1)
    maximize: bool | None = None
    lanes: int | None = Field(None, ge=1)
