"""Builds a spec's problem, and keeps what a spec that differs a little can use again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from halfstep.optimizers.catalog import Constraint
from halfstep.optimizers.errors import Fault, InputError
from halfstep.optimizers.problems.base import Indices, Problem
from halfstep.optimizers.problems.models import Linear
from halfstep.optimizers.problems.penalty import Penalised
from halfstep.optimizers.problems.settings import Function
from halfstep.studies.builtin.problems import Data, Model

if TYPE_CHECKING:
    from halfstep.studies.spec import Spec

Kept = TypeVar("Kept")


@dataclass(frozen=True)
class Workload:
    """A problem to train on, and what goes with it."""

    problem: Problem
    constraint: Constraint | None
    held_out: Problem | None = None
    """The loss on the rows that training does not see, without penalties."""
    report: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)


class Workloads:
    """The problems of one job. Its data is read once, however many specs it tries."""

    def __init__(self, dataset: Callable[[str], object]) -> None:
        self._dataset = dataset
        self._kept: dict[str, Any] = {}

    def of(self, spec: "Spec") -> Workload:
        settings = spec.problem
        share: float | None = getattr(spec, "validation", None)
        if isinstance(settings, Function):
            if share:
                raise InputError(f"{settings.name} has no rows of data to hold out", "validation")
            return Workload(settings.build(), spec.constraint or settings.own_constraint())
        assert isinstance(settings, Model)
        return self._model(settings, spec, share)

    def _model(self, settings: Model, spec: "Spec", share: float | None) -> Workload:
        reading = settings.model_dump_json(exclude={"l2", "l1", "hidden", "activation"})
        with _under_problem():
            data = self._keep(reading, lambda: settings.read(self._dataset(settings.dataset)))
        tables = self._keep(
            f"{reading} {share} {spec.seed}", lambda: _tables(data, share, spec.seed)
        )
        fitting = f"{settings.model_dump_json(exclude={'l2', 'l1'})} {share} {spec.seed} model"
        with _under_problem():
            models: list[Linear] = self._keep(
                fitting,
                lambda: [settings.model(table, data.classes, spec.seed) for table in tables],
            )
        penalised = settings.l2 or settings.l1
        problem = Penalised(models[0], settings.l2, settings.l1) if penalised else models[0]
        notes = list(data.notes)
        if spec.constraint and settings.intercept:
            notes.append(
                f"The {spec.constraint.name} holds all of x, the intercept too. "
                "Set the problem's intercept to false to fit without one."
            )
        return Workload(problem, spec.constraint, models[1] if share else None, data.report, notes)

    def _keep(self, key: str, make: Callable[[], Kept]) -> Kept:
        if key not in self._kept:
            self._kept[key] = make()
        kept: Kept = self._kept[key]
        return kept


def _tables(data: Data, share: float | None, seed: int) -> list[Any]:
    return [data.table.part(rows) for rows in _split(data.table.rows, share, seed)]


def _split(rows: int, share: float | None, seed: int) -> list[Indices | None]:
    """The rows to train on, and then any to hold out."""
    if not share:
        return [None]
    held = round(rows * share)
    if not 0 < held < rows:
        raise InputError(f"{share:g} of {rows:,} rows leaves one side with none", "validation")
    order = np.random.default_rng(seed).permutation(rows)
    return [np.sort(order[held:]), np.sort(order[:held])]


@contextmanager
def _under_problem() -> Iterator[None]:
    """Name the fields of the reader's errors as a spec does."""
    try:
        yield
    except InputError as error:
        first, *more = [
            Fault(f"problem.{fault.field.removeprefix('problem.') or 'dataset'}", fault.message)
            for fault in error.faults
        ]
        raise InputError(first.message, first.field, tuple(more)) from None
