"""Trials of a Python function that yields or returns its losses."""

import copy
import inspect
import reprlib
import traceback
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from typing import Any, Self

import numpy as np

from halfstep.optimizers.errors import InputError
from halfstep.studies.runners.code import PortableRunner, RunOutput
from halfstep.studies.runners.interface import Cancelled, Monitor, Work
from halfstep.studies.runners.site import Site
from halfstep.studies.runners.stream import LossStream
from halfstep.studies.search.tasks import Setting, Task
from halfstep.studies.settings.code import CodeProblem, Metric
from halfstep.studies.settings.notation import Scalar
from halfstep.studies.spec import Spec

OFFERED = ("seed", "steps")
TRAINING = ("loss", "train_loss")
VALIDATION = ("val_loss", "valid_loss", "validation_loss", "eval_loss")
MOST_LOSSES = 10**8
MOST_RESULTS = 4
"""A tuple this short is several results, as of `return loss, accuracy`, and no curve."""


class NotALoss(InputError):
    """Tells a fault in what `train` gives from an error raised inside it."""


Reading = tuple[float | None, float | None]
"""One step's training loss and score."""


class Function:
    """Calls `train(step_size)`, with what is `varied`, and `seed` and `steps` if it names them."""

    def __init__(
        self, train: Callable[..., object], metric: Metric, varied: Sequence[str] = ()
    ) -> None:
        self._train, self._metric, self._varied = train, metric, varied
        self._named = _named_arguments(train, varied)

    def takes(self, name: str) -> bool:
        return name in self._named or name in self._varied

    def __call__(self, task: Task, monitor: Monitor) -> RunOutput:
        return self.into(LossStream(task, self._metric, monitor), task, monitor.cancelled)

    def into(self, stream: LossStream, task: Task, cancelled: Cancelled) -> RunOutput:
        """Train until `stream` has had enough."""
        # Overflow is what the search sets out to cause.
        with np.errstate(all="ignore"), closing(self._readings(task)) as readings:
            for reading in readings:
                if isinstance(reading, BaseException):
                    failure = f"train raised {type(reading).__name__}: {str(reading)[:500]}"
                    trace = "".join(traceback.format_exception(reading, limit=-8))
                    return RunOutput(stream.losses(failure), trace)
                if not stream.add(*reading) or cancelled():
                    break
                if stream.main.count == MOST_LOSSES:
                    raise InputError(
                        f"has not ended after {MOST_LOSSES:,} losses; give steps", "train"
                    )
        if not (stream.training.count or stream.score.count):
            return RunOutput(
                stream.losses("train must yield or return its losses; got none"), silent=True
            )
        named = self._metric.name and not self._metric.is_training_loss
        if named and not stream.score.count and not stream.ending:
            return RunOutput(stream.losses(f"train gave no {self._metric.name!r}"), silent=True)
        return RunOutput(stream.losses())

    def _readings(self, task: Task) -> Generator[Reading | BaseException]:
        """What `train` gives for `task`, and last any error. Closing this ends the training."""
        given = None
        try:
            keywords = {name: getattr(task, name) for name in self._named}
            given = self._train(task.step_size, **keywords | copy.deepcopy(task.setting))
            yield from map(self._reading, [] if given is None else self._steps(given))
        except NotALoss as error:
            raise InputError(error.faults[0].message, "train") from None
        except (Exception, SystemExit) as error:
            yield error
        finally:
            if isinstance(given, Generator):
                given.close()

    def _steps(self, given: Any) -> Iterable[object]:
        """A history, such as Keras's, holds a list for each name."""
        if isinstance(given, Mapping):
            lists = {key: list(_several(given[key])) for key in self._keys(given) if key}
            length = max(map(len, lists.values()))
            # Spread evenly, so that the score's last value comes with the last loss.
            steps: list[dict[str, object]] = [{} for _ in range(length)]
            for key, values in lists.items():
                for index, value in enumerate(values, 1):
                    steps[index * length // len(values) - 1][key] = value
            return steps
        return _several(given)

    def _reading(self, value: Any) -> Reading:
        if not isinstance(value, Mapping):
            return _number(value), None
        loss, score = (value[key] if key else None for key in self._keys(value, required=False))
        return None if loss is None else _number(loss), None if score is None else _number(score)

    def _keys(
        self, given: Mapping[str, Any], required: bool = True
    ) -> tuple[str | None, str | None]:
        """Under which keys the loss and the score are, if they are there."""
        named = () if self._metric.is_training_loss else (self._metric.score_name,)
        scores = VALIDATION if self._metric.name is None else named
        loss, score = (next((k for k in keys if k in given), None) for keys in (TRAINING, scores))
        if required and not (loss or score):
            raise NotALoss(f'must give a dict with "loss" or "val_loss"; got {reprlib.repr(given)}')
        return loss, score


class FunctionRunner(PortableRunner):
    """Runs the trials of a Python function."""

    def __init__(self, train: Callable[..., object], spec: Spec, site: Site) -> None:
        assert isinstance(spec.problem, CodeProblem)
        super().__init__(Function(train, spec.problem.ranked_by, spec.varied), spec, site)
        self._train = train

    @property
    def setting_in_use(self) -> Setting:
        parameters = inspect.signature(self._train).parameters
        defaults = {
            name: parameters[name].default for name in self.spec.varied if name in parameters
        }
        return {name: value for name, value in defaults.items() if isinstance(value, Scalar)}

    @cached_property
    def portable(self) -> Work:
        from halfstep.studies.runners.cluster.function import RemoteFunction

        return RemoteFunction(self.code)

    def variant(self, spec: Spec, site: Site) -> Self:
        return type(self)(self._train, spec, site)


def _named_arguments(train: Callable[..., object], varied: Sequence[str]) -> list[str]:
    signature = inspect.signature(train)
    named = [name for name in OFFERED if name in signature.parameters]
    for name in varied:
        try:
            signature.bind_partial(0.0, **{name: None})
        except TypeError:
            rule = f"{name} is varied, so train must take it as a keyword, after the step size"
            raise InputError(
                f"{rule}; it takes {', '.join(signature.parameters)}", "train"
            ) from None
    try:
        signature.bind(0.0, **dict.fromkeys([*named, *varied]))
    except TypeError as error:
        rule = "must take the step size first, and may name seed, steps and what is varied"
        raise InputError(f"{rule}; {error}", "train") from None
    return named


def _several(given: Any) -> Iterable[object]:
    if isinstance(given, tuple) and 1 < len(given) <= MOST_RESULTS:
        rule = "must return its loss alone, or a list of losses, and no tuple such as (loss, score)"
        raise NotALoss(f"{rule}; got {reprlib.repr(given)}")
    single = isinstance(given, str | Mapping) or getattr(given, "ndim", None) == 0
    return given if isinstance(given, Iterable) and not single else [given]


def _number(value: Any) -> float:
    try:
        return float(value.item() if hasattr(value, "item") else value)
    except (RuntimeError, TypeError, ValueError):
        rule = "must yield or return its losses, each a number"
        raise NotALoss(f"{rule}; got {reprlib.repr(value)}") from None
