"""The built-in problems that a spec can name: the test problems, and models of a table."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field, field_validator

from halfstep.optimizers.arrays import Array
from halfstep.optimizers.constraints import Shape
from halfstep.optimizers.errors import InputError
from halfstep.optimizers.problems import least_squares, models, row_losses
from halfstep.optimizers.problems.completion import Completion
from halfstep.optimizers.problems.row_losses import RowLoss
from halfstep.optimizers.problems.settings import FUNCTIONS
from halfstep.optimizers.problems.table import Table
from halfstep.optimizers.settings import Named
from halfstep.studies.data.settings import DataSettings, ReadOptions, TargetKind

MAX_WEIGHTS = 20_000_000


class Features(NamedTuple):
    """What a table's columns are in the user's terms: each holds (value − centre)/scale."""

    names: Sequence[str]
    centres: Array
    scales: Array


class Labels(NamedTuple):
    """What a matrix's rows and columns are called."""

    rows: list[str]
    columns: list[str]


class Data(NamedTuple):
    """A table as it was read."""

    table: Table
    shape: Shape
    """What is predicted: one number (), a score for each class (k,), or a matrix's entries."""
    report: dict[str, Any]
    notes: list[str]
    legend: Features | Labels


class Model(DataSettings):
    """A mean loss over the rows of a table."""

    target_kind: ClassVar[TargetKind]
    suits_fista: ClassVar[bool] = False
    """Whether the loss is smooth and convex."""

    l2: float = Field(0.0, ge=0, description="Adds (l2/2)‖w‖², intercepts left out.")
    l1: float = Field(0.0, ge=0, description="Adds l1·‖w‖₁, intercepts left out.")
    intercept: bool = Field(True, description="Fit an intercept: the last entry of x.")

    def read(self, source: object) -> Data:
        from halfstep.studies.data import load

        task = self._task(source)
        dataset = load(source, self, task)
        table = Table.of(dataset.features, dataset.target, self.intercept)
        shape = (int(table.target.max()) + 1,) if task == "classes" else ()
        features = Features(dataset.names, dataset.centres, dataset.scales)
        return Data(table, shape, dataset.report, list(dataset.notes), features)

    @abstractmethod
    def model(self, table: Table, shape: Shape, seed: int) -> models.Linear:
        """The loss on `table`, without penalties."""

    def _task(self, source: object) -> TargetKind:
        return self.target_kind


class LeastSquares(Model):
    """Linear regression: (1/2n)‖Xw + b − y‖²."""

    target_kind = "regression"
    suits_fista = True

    name: Literal["least_squares"] = "least_squares"

    def model(self, table: Table, shape: Shape, seed: int) -> models.Linear:
        return least_squares.LeastSquares(table)


class Absolute(Model):
    """Regression that outliers barely move: the mean of |wᵀx + b − y|."""

    target_kind = "regression"

    name: Literal["absolute"] = "absolute"

    def model(self, table: Table, shape: Shape, seed: int) -> models.Linear:
        return models.Linear(table, row_losses.Absolute())


class Logistic(Model):
    """Logistic regression on two classes: the mean of log(1 + exp(−y(wᵀx + b)))."""

    target_kind = "binary"
    suits_fista = True

    name: Literal["logistic"] = "logistic"

    def model(self, table: Table, shape: Shape, seed: int) -> models.Linear:
        return models.Linear(table, row_losses.Logistic())


class Hinge(Model):
    """A linear support vector machine: the mean of max(0, 1 − y(wᵀx + b))."""

    target_kind = "binary"

    name: Literal["hinge"] = "hinge"

    def model(self, table: Table, shape: Shape, seed: int) -> models.Linear:
        return models.Linear(table, row_losses.Hinge())


class Softmax(Model):
    """Logistic regression on any number of classes. x is a matrix with a row for each."""

    target_kind = "classes"
    suits_fista = True

    name: Literal["softmax"] = "softmax"

    def model(self, table: Table, shape: Shape, seed: int) -> models.Linear:
        _limit(shape[0] * table.columns, "target")
        return models.Linear(table, row_losses.CrossEntropy(), shape[0])


class Mlp(Model):
    """A neural network of dense layers, which starts from weights that the seed draws."""

    name: Literal["mlp"] = "mlp"
    hidden: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = Field(
        (32,), min_length=1, max_length=16, description="The units of each hidden layer."
    )
    activation: models.Activation = Field("relu", description="What follows each hidden layer.")
    task: Literal["regression", "classes"] | None = Field(
        None, description="Squared error or cross-entropy. By default the target decides."
    )

    @field_validator("hidden", mode="before")
    @classmethod
    def _one_layer(cls, value: object) -> object:
        return [value] if isinstance(value, int) else value

    def model(self, table: Table, shape: Shape, seed: int) -> models.Linear:
        units = [*self.hidden, shape[0] if shape else 1]
        _limit(sum(n * m for n, m in zip([table.columns, *units], units, strict=False)), "hidden")
        loss: RowLoss = row_losses.CrossEntropy() if shape else row_losses.Squared()
        return models.Network(table, loss, units, self.activation, seed)

    def _task(self, source: object) -> TargetKind:
        from halfstep.studies.data import choose_model

        if self.task is not None:
            return self.task
        return "regression" if choose_model(source, self)[0] == "least_squares" else "classes"


class MatrixCompletion(ReadOptions, Named):
    """Fill in a matrix from a table of row, column and value. Pair it with a nuclear ball."""

    name: Literal["matrix_completion"] = "matrix_completion"
    dataset: str = DataSettings.model_fields["dataset"]  # type: ignore[assignment]

    def read(self, source: object) -> Data:
        from halfstep.studies.data.entries import read_entries

        known = read_entries(source, self)
        _limit(known.shape[0] * known.shape[1], "dataset")
        places = np.column_stack([known.rows, known.columns]).astype(np.float64)
        table, labels = Table(places, known.values, False), Labels(*known.labels)
        return Data(table, known.shape, known.report, known.notes, labels)

    def model(self, table: Table, shape: Shape, seed: int) -> Completion:
        return Completion(table, shape)


def _limit(weights: int, field: str) -> None:
    if weights > MAX_WEIGHTS:
        raise InputError(f"gives {weights:,} variables; the limit is {MAX_WEIGHTS:,}", field)


MODELS: tuple[type[Model], ...] = (LeastSquares, Absolute, Logistic, Hinge, Softmax, Mlp)
BUILTIN: tuple[type[Named], ...] = (*FUNCTIONS, *MODELS, MatrixCompletion)
