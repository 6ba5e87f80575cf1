"""Builds a spec's problem, and keeps what a spec that differs a little can use again."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from halfstep.optimizers.arrays import Indices
from halfstep.optimizers.catalog import Constraint
from halfstep.optimizers.errors import Fault, InputError
from halfstep.optimizers.problems.base import Problem
from halfstep.optimizers.problems.penalty import penalised
from halfstep.optimizers.problems.settings import Function
from halfstep.optimizers.problems.table import Table
from halfstep.studies.runners.site import Site
from halfstep.studies.settings.problems import Data, MatrixCompletion, Model
from halfstep.studies.spec import Spec

Kept = TypeVar("Kept")


@dataclass(frozen=True)
class Workload:
    """A problem to train on, and what goes with it."""

    problem: Problem
    constraint: Constraint | None
    held_out: Problem | None = None
    """The loss on the rows that training does not see, without penalties."""
    unpenalised: Problem | None = None
    """The same on the rows that it does see."""
    data: Data | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def details(self) -> dict[str, Any]:
        """What a result says of the data."""
        return {} if self.data is None else {"data": self.data.report}


def workload_of(spec: Spec, site: Site) -> Workload:
    """The spec's problem. A job's data is read once, however many specs it tries."""
    settings = spec.problem
    if isinstance(settings, Function):
        if spec.validation:
            raise InputError(f"{settings.name} has no rows of data to hold out", "validation")
        return Workload(settings.build(), spec.constraint or settings.own_constraint())
    assert isinstance(settings, Model | MatrixCompletion)
    data, (plain, *held_out) = _fitted(site, settings, spec.validation, spec.seed)
    problem = penalised(plain, settings.l2, settings.l1) if isinstance(settings, Model) else plain
    notes = [*data.notes, *_cautions(settings, spec.constraint)]
    return Workload(problem, spec.constraint, next(iter(held_out), None), plain, data, notes)


def held_out_rows(rows: int, share: float, seed: int) -> Indices:
    """The places, in order, of the rows that training does not see."""
    held = round(rows * share)
    if not 0 < held < rows:
        raise InputError(f"{share:g} of {rows:,} rows leaves one side empty", "validation")
    return np.sort(np.random.default_rng(seed).permutation(rows)[:held])


def _fitted(
    site: Site, settings: Model | MatrixCompletion, share: float | None, seed: int
) -> tuple[Data, list[Problem]]:
    """The data, with the loss on its training rows and then on any that are held out."""
    reading = settings.model_dump_json(exclude={"l2", "l1", "hidden", "activation"})
    with _under_problem():
        data = _keep(site, reading, lambda: settings.read(site.dataset(settings.dataset)))
    tables = _keep(site, (reading, share, seed), lambda: _split(data.table, share, seed))
    fitting = "model", settings.model_dump_json(exclude={"l2", "l1"}), share, seed
    with _under_problem():
        return data, _keep(
            site, fitting, lambda: [settings.model(table, data.shape, seed) for table in tables]
        )


def _keep(site: Site, key: Hashable, make: Callable[[], Kept]) -> Kept:
    if key not in site.kept:
        site.kept[key] = make()
    kept: Kept = site.kept[key]
    return kept


def _split(table: Table, share: float | None, seed: int) -> list[Table]:
    """The rows to train on, and then any to hold out."""
    if not share:
        return [table]
    held = held_out_rows(table.rows, share, seed)
    return [table.part(np.delete(np.arange(table.rows), held)), table.part(held)]


def _cautions(settings: Model | MatrixCompletion, constraint: Constraint | None) -> Iterator[str]:
    if isinstance(settings, MatrixCompletion) and constraint is None:
        yield "With no constraint the unknown entries stay at 0; a nuclear_ball fills them in."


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
