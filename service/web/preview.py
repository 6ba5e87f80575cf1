"""How a dataset reads under a form's settings. A child process does this, so imports are light."""

from pathlib import Path
from typing import Any

from pydantic import Field

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import Record
from halfstep.studies.data.settings import TableSettings, TargetKind

TASKS: dict[str, TargetKind] = {"logistic": "binary", "softmax": "classes"}


class Preview(Record):
    """How a dataset reads with some settings."""

    info: dict[str, Any] = Field(description="As in a dataset.")
    model: str | None = Field(description="A model that fits the target, if the target is usable.")
    why: str
    use: dict[str, Any] | None = Field(
        None, description="The target, and the columns and rows left out, as in `details.data`."
    )
    fault: str | None = Field(None, description="Why that model could not train on it.")


def read_preview(path: Path, settings: TableSettings) -> Preview:
    from halfstep.studies.data import choose_model, describe, load

    info = describe(path, settings).model_dump(mode="json")
    model, why = None, ""
    try:
        model, why = choose_model(path, settings)
        use = load(path, settings, TASKS.get(model, "regression")).report
    except InputError as error:
        fault = error.faults[0].message
        return Preview(info=info, model=model, why=why or fault, fault=fault)
    return Preview(info=info, model=model, why=why, use=use)
