"""Trials of a Python function that yields or returns its losses."""

import inspect
import reprlib
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from functools import cached_property
from typing import Any, Self

import numpy as np

from halfstep.optimizers.errors import InputError
from halfstep.studies.runners.code import PortableRunner, RunOutput
from halfstep.studies.runners.interface import Cancelled, Work
from halfstep.studies.runners.site import Site
from halfstep.studies.runners.stream import LossStream
from halfstep.studies.search.tasks import Task
from halfstep.studies.settings.code import CodeProblem
from halfstep.studies.spec import Spec

OFFERED = ("seed", "steps")
MOST_LOSSES = 10**8
MOST_RESULTS = 4
"""A tuple this short is several results, as of `return loss, accuracy`, and no curve."""


class NotALoss(InputError):
    """Tells a fault in what `train` gives from an error raised inside it."""


class Function:
    """Calls `train(step_size)`, with `seed` and `steps` too if it names them."""

    def __init__(self, train: Callable[..., object], *, maximize: bool = False) -> None:
        self._train = train
        self._maximize = maximize
        self._named = _named_arguments(train)
        self.takes_steps = "steps" in self._named

    def __call__(self, task: Task, cancelled: Cancelled = lambda: False) -> RunOutput:
        stream = LossStream(task, maximize=self._maximize)
        try:
            # Overflow is what the search sets out to cause.
            with np.errstate(all="ignore"), closing(self.values(task)) as losses:
                _drain(losses, stream, cancelled)
        except NotALoss as error:
            raise InputError(error.faults[0].message, "train") from None
        except (Exception, SystemExit) as error:
            failure = f"train raised {type(error).__name__}: {str(error)[:500]}"
            return RunOutput(stream.losses(failure), traceback.format_exc(limit=-8))
        if not stream.count and not stream.ending:
            return RunOutput(
                stream.losses("train must yield or return its losses; got none"), silent=True
            )
        return RunOutput(stream.losses())

    def values(self, task: Task) -> Generator[float]:
        """The numbers that `train` gives for `task`. Closing this ends the training."""
        given = self._train(task.step_size, **{name: getattr(task, name) for name in self._named})
        if given is None:
            return
        try:
            yield from map(_number, _several(given))
        finally:
            if isinstance(given, Generator):
                given.close()


class FunctionRunner(PortableRunner):
    """Runs the trials of a Python function."""

    def __init__(self, train: Callable[..., object], spec: Spec, site: Site) -> None:
        maximize = isinstance(spec.problem, CodeProblem) and spec.problem.maximize
        super().__init__(Function(train, maximize=maximize), spec, site)
        self._train = train

    @cached_property
    def portable(self) -> Work:
        from halfstep.studies.runners.cluster.function import RemoteFunction

        return RemoteFunction(self.code)

    def variant(self, spec: Spec, site: Site) -> Self:
        return type(self)(self._train, spec, site)


def _named_arguments(train: Callable[..., object]) -> list[str]:
    signature = inspect.signature(train)
    named = [name for name in OFFERED if name in signature.parameters]
    try:
        signature.bind(0.0, **dict.fromkeys(named))
    except TypeError as error:
        rule = "must take the step size first, and may name seed and steps"
        raise InputError(f"{rule}; {error}", "train") from None
    return named


def _drain(losses: Iterator[float], stream: LossStream, cancelled: Cancelled) -> None:
    for loss in losses:
        if not stream.add(loss) or cancelled():
            return
        if stream.count == MOST_LOSSES:
            raise NotALoss(f"has not ended after {MOST_LOSSES:,} losses; give steps")


def _several(given: Any) -> Iterable[object]:
    if isinstance(given, Mapping) and "loss" in given:
        given = given["loss"]
    if isinstance(given, tuple) and 1 < len(given) <= MOST_RESULTS:
        rule = "must return its loss alone, or a list of losses, and no tuple such as (loss, score)"
        raise NotALoss(f"{rule}; got {reprlib.repr(given)}")
    single = isinstance(given, str | Mapping) or getattr(given, "ndim", None) == 0
    return given if isinstance(given, Iterable) and not single else [given]


def _number(value: Any) -> float:
    try:
        if isinstance(value, Mapping):
            value = value["loss"]
        return float(value.item() if hasattr(value, "item") else value)
    except (KeyError, RuntimeError, TypeError, ValueError):
        rule = "must yield or return its losses, each a number"
        raise NotALoss(f"{rule}; got {reprlib.repr(value)}") from None
