"""What a run on a table has fitted, in the table's own names and units."""

import os
from pathlib import Path

from pydantic import Field

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import Record


class Score(Record):
    """How well the predictions fit some rows."""

    rows: int
    loss: float | None = Field(description="The mean loss without penalties; null if not finite.")
    accuracy: float | None = Field(None, description="The share of rows given the right class.")


class Fitted(Record):
    name: str = Field(description="The problem's name, which says how to predict.")
    training: Score
    held_out: Score | None = Field(None, description="With `validation`, the rows not trained on.")
    held_out_rows: list[int] = Field(
        [], repr=False, description="Their places among the rows that were used, from 0."
    )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as JSON, with every digit.

        `json.load` reads it back, as does this class's `model_validate_json`.
        """
        try:
            Path(path).expanduser().write_text(self.model_dump_json(indent=1), encoding="utf-8")
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None


class Layer(Record):
    """A later layer of a network: weights · activation(the layer before) + biases."""

    activation: str
    weights: list[list[float]] = Field(description="A row for each unit.")
    biases: list[float]


class FittedModel(Fitted):
    """z = intercept + Σ weights[column]·value, for values as the table has them.

    With several outputs, one for each class or each unit of a first layer, those are lists.
    """

    target: str
    classes: list[str] = Field(
        description="In the order of the outputs. With one output, z > 0 predicts the second."
    )
    weights: dict[str, float] | dict[str, list[float]] = Field(
        description="By column. `colour=red` is 1 for a row whose colour is red, and else 0."
    )
    intercept: float | list[float]
    layers: list[Layer] = Field([], repr=False, description="What a network does with z.")
    penalty: float = Field(description="What l1 and l2 add to `training.loss` in the run's loss.")


class FittedMatrix(Fitted):
    """A completed matrix: `values[i][j]` is the entry of `rows[i]` and `columns[j]`."""

    rows: list[str]
    columns: list[str]
    values: list[list[float]] = Field(repr=False)
