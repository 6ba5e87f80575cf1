"""Tuning from Python, with no server."""

import os
import reprlib
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from optuna.samplers import BaseSampler

from halfstep.optimizers.errors import InputError
from halfstep.studies.driver.context import Context
from halfstep.studies.kinds import jobs
from halfstep.studies.kinds.scale.result import ScaleResult
from halfstep.studies.results import Progress
from halfstep.studies.runners.function import FunctionRunner
from halfstep.studies.settings.code import CodeProblem
from halfstep.studies.spec import PythonSpec, Spec

IN_MEMORY = "<in memory>"


def tune(
    spec: Spec | Mapping[str, Any] | str | Callable[..., object] | None = None,
    *,
    storage: str | os.PathLike[str] | None = None,
    study_name: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    cluster: str | None = None,
    resume: bool = False,
    metric: str | None = None,
    maximize: bool = False,
    sampler: BaseSampler | None = None,
    **fields: Any,
) -> Any:
    """Find the learning rate to train with, and the one at which training diverges.

    Args:
        spec: A function `train(step_size)`, a built-in problem's name, or a whole spec. The
            function yields or returns its losses: numbers, or dicts with "loss", "val_loss" or
            both. It also gets `seed`, `steps` and any `hyperparameters` that it names.
        storage: A SQLite file or a database URL that keeps the trials, for Optuna and its
            dashboard. By default nothing is stored.
        study_name: The study's name there.
        on_progress: Called with the `Progress` as the study goes.
        cluster: The address of a Dask scheduler to run the trials on.
        resume: Reuse the trials that `storage` holds under `study_name`.
        metric: The key of the function's dicts that ranks the runs, if not "val_loss".
        maximize: Whether higher is better.
        sampler: Any Optuna sampler, to search the `hyperparameters` of your own code.
        **fields: Fields of the spec, as in `search={"current": 3e-4, "max_runs": 6}`.

    Returns:
        A `StudyResult`, or the result of the spec's own `kind`. Its `recommended` is None where
        there is no answer, and `reason` says why.

    Raises:
        InputError: If the input is wrong. It names the field.

    Example:
        >>> def train(step_size):
        ...     x = 1.0
        ...     for _ in range(100):
        ...         yield x * x
        ...         x -= step_size * 2 * x
        >>> result = tune(train, search={"current": 0.01})
        >>> result.recommended <= result.gamma_div / 2
        True
        >>> tune({"problem": {"name": "quadratic", "eigenvalues": [1.0]}}).recommended
        1.0
    """
    with surroundings(storage, study_name, on_progress, cluster, resume) as context:
        if callable(spec):
            parsed = PythonSpec.parse(
                {"problem": {"metric": metric, "maximize": maximize}, **fields}
            )
            context = with_sampler(context, sampler, parsed)
            return jobs.tune_with(FunctionRunner(spec, parsed, context), context)
        if metric or maximize:
            name = "metric" if metric else "maximize"
            raise InputError(f"is for a function; a command has `problem.{name}`", name)
        given = {**_as_fields({} if spec is None else spec), **fields}
        given["problem"], context = _hold_data(given.get("problem"), context)
        named = Spec.parse({k: v for k, v in given.items() if v is not None})
        return jobs.execute(named, with_sampler(context, sampler, named))


def scale(
    train: Spec | Mapping[str, Any] | str | Callable[..., object],
    *,
    over: str,
    sizes: Iterable[float],
    to: float,
    check: bool = False,
    **options: Any,
) -> ScaleResult:
    """Tune at a few small sizes, and predict the learning rate at a larger one.

    Args:
        train: What `tune` takes. A function gets each size as the keyword that `over` names.
        over: The number that grows. For a built-in problem: "steps", "batch_size" or "hidden".
        sizes: Three or more sizes to tune at.
        to: The size at which to predict.
        check: Also search at `to`, from the prediction, for a measured `recommended`.
        **options: Those of `tune`.

    Returns:
        A `ScaleResult`. Its `predicted`, between `low` and `high`, was not run. It is None where
        the sizes disagree or `to` is too far, and `reason` says which.

    Example:
        >>> def train(step_size, width):
        ...     x = 1.0
        ...     for _ in range(50):
        ...         yield x * x
        ...         x -= step_size * width * x
        >>> result = scale(train, over="width", sizes=[32, 64, 128], to=512)
        >>> result.predicted < 2 / 512
        True
    """
    ladder = {"over": over, "sizes": sizes, "to": to, "check": check}
    result: ScaleResult = tune(train, kind="scale", scale=ladder, **options)
    return result


@contextmanager
def surroundings(
    storage: str | os.PathLike[str] | None = None,
    study_name: str | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    cluster: str | None = None,
    resume: bool = False,
) -> Iterator[Context]:
    """The context of a job that is called from Python, with its storage open."""
    name = study_name or f"halfstep-{uuid.uuid4().hex[:12]}"
    context = Context(name=name, on_progress=on_progress or Context.on_progress, cluster=cluster)
    if storage is None:
        yield context
        return
    from halfstep.studies.storage.store import open_store

    with open_store(os.fspath(storage)) as store:
        # Only the caller knows whether the code and data behind those trials are still the same.
        if not resume and store.studies(name):
            rule = f"the storage has a study named {name!r}; choose another, or pass resume=True"
            raise InputError(rule, "study_name")
        yield replace(context, store=store)


def with_sampler(context: Context, sampler: BaseSampler | None, spec: Spec) -> Context:
    """The context with the caller's own sampler, which must suit the spec."""
    if sampler is None:
        return context
    if not isinstance(sampler, BaseSampler):
        rule = "must be an Optuna sampler, such as optuna.samplers.TPESampler()"
        raise InputError(f"{rule}; got {reprlib.repr(sampler)}", "sampler")
    if not (spec.hyperparameters and isinstance(spec.problem, CodeProblem)):
        raise InputError("is for searching the `hyperparameters` of your own code", "sampler")
    if spec.hyperparameters.sampler:
        raise InputError("give either this or `hyperparameters.sampler`", "sampler")
    return replace(context, sampler=sampler)


def _as_fields(what: object) -> Mapping[str, Any]:
    if isinstance(what, Spec):
        return what.stored()
    if isinstance(what, str):
        return {"problem": what}
    if not isinstance(what, Mapping):
        raise InputError(f"give a spec, a problem's name or a function; got {type(what).__name__}")
    return what


def _hold_data(problem: Any, context: Context) -> tuple[Any, Context]:
    """Move an array or data frame from the spec, which is JSON, to the context."""
    data = problem.get("dataset") if isinstance(problem, Mapping) else None
    if data is None or isinstance(data, str):
        return problem, context
    if isinstance(data, Path):
        return {**problem, "dataset": str(data)}, context
    return {**problem, "dataset": IN_MEMORY}, replace(context, dataset=lambda name: data)
