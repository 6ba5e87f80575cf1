"""How a dataset reads under a form's settings. A child process does this, so imports are light."""

from pathlib import Path
from typing import Any

from pydantic import Field

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import Record
from halfstep.studies.data.settings import TableSettings


class Preview(Record):
    """How a dataset reads with some settings."""

    info: dict[str, Any] = Field(description="As in a dataset.")
    model: str | None = Field(description="A model that fits the target, if the target is usable.")
    why: str


def read_preview(path: Path, settings: TableSettings) -> Preview:
    from halfstep.studies.data import choose_model, describe

    info = describe(path, settings).model_dump(mode="json")
    try:
        model, why = choose_model(path, settings)
    except InputError as error:
        return Preview(info=info, model=None, why=error.faults[0].message)
    return Preview(info=info, model=model, why=why)
