"""Turns a run's `x` into the model that it fitted."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from halfstep.optimizers.arrays import Array
from halfstep.optimizers.fitted import FittedMatrix, FittedModel, Layer, Score
from halfstep.optimizers.problems.base import Problem
from halfstep.optimizers.problems.models import Linear
from halfstep.optimizers.results import RunResult
from halfstep.studies.runners.builtin.workload import Workload, held_out_rows
from halfstep.studies.settings.problems import Features, Labels, Mlp, Model
from halfstep.studies.spec import Spec


def fitted(spec: Spec, workload: Workload, run: RunResult) -> FittedModel | FittedMatrix | None:
    """The model at the end of a run, if it had data and did not diverge."""
    data, problem = workload.data, workload.unpenalised
    if data is None or problem is None or run.stop_reason == "diverged":
        return None
    x, codes = np.array(run.x), data.report.get("classes", {})
    classes = sorted(codes, key=codes.get)
    fields: dict[str, Any] = {"name": spec.problem.name, "training": _score(problem, x, classes)}
    if spec.validation and workload.held_out:
        fields["held_out"] = _score(workload.held_out, x, classes)
        fields["held_out_rows"] = held_out_rows(
            data.table.rows, spec.validation, spec.seed
        ).tolist()
    if isinstance(data.legend, Labels):
        return FittedMatrix(**fields, **data.legend._asdict(), values=x.reshape(run.shape).tolist())
    assert isinstance(problem, Linear)
    assert isinstance(spec.problem, Model)
    first, *later = problem.layers(x)
    weights, intercept = _in_own_units(first, data.legend)
    if isinstance(spec.problem, Mlp):
        fields["layers"] = [_layer(each, spec.problem.activation) for each in later]
    elif len(first) == 1:
        weights, intercept = weights[0], intercept[0]
    return FittedModel(
        **fields,
        target=data.report["target"],
        classes=classes,
        weights=dict(zip(_distinct(data.legend.names), weights.T.tolist(), strict=True)),
        intercept=intercept.tolist(),
        penalty=float(workload.problem.loss(x[None])[0] - problem.loss(x[None])[0]),
    )


def _in_own_units(layer: Array, features: Features) -> tuple[Array, Array]:
    """The weights and intercepts that give the same outputs from values that were not scaled."""
    count = len(features.names)
    weights = layer[:, :count] / features.scales
    return weights, layer[:, count:].sum(axis=1) - weights @ features.centres


def _layer(matrix: Array, activation: str) -> Layer:
    weights, biases = matrix[:, :-1].tolist(), matrix[:, -1].tolist()
    return Layer(activation=activation, weights=weights, biases=biases)


def _score(problem: Problem, x: Array, classes: list[str]) -> Score:
    accuracy = None
    with np.errstate(all="ignore"):
        loss = float(problem.loss(x[None])[0])
        if classes and isinstance(problem, Linear):
            outputs = problem.predict(x)
            chosen = outputs.argmax(axis=0) if len(outputs) > 1 else np.where(outputs[0] > 0, 1, -1)
            accuracy = float(np.mean(chosen == problem.table.target))
    return Score(rows=problem.rows, loss=loss if np.isfinite(loss) else None, accuracy=accuracy)


def _distinct(names: Sequence[str]) -> list[str]:
    """Names that lose no weight as keys: a column may be called `a=b` beside a category b of a."""
    seen: dict[str, None] = {}
    for name in names:
        while name in seen:
            name += " (again)"
        seen[name] = None
    return list(seen)
