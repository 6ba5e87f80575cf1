"""The optimizer's settings beside its rate, such as `weight_decay`, which a study may vary."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from halfstep.optimizers.errors import InputError
from halfstep.optimizers.settings import unknown
from halfstep.studies.runners.pytorch.schedules import parts
from halfstep.studies.search.tasks import Setting
from halfstep.studies.settings.notation import Scalar
from halfstep.studies.settings.space import Range

Group = dict[str, Any]
BETAS = {"beta1": 0, "beta2": 1}
FIXED = {"lr", "foreach", "fused", "capturable", "differentiable", "maximize"}
READ_ONCE = {"initial_accumulator_value"}


def in_use(groups: Sequence[Group], name: str) -> Any:
    """The first value that is not 0, since biases and norms often go without weight decay."""
    values = [_read(group, name) for group in groups]
    return next(filter(None, values), values[0])


def set_options(groups: Sequence[Group], setting: Setting) -> None:
    """Change each value in the groups that have the one in use. The others keep their own."""
    for name, value in setting.items():
        old = in_use(groups, name)
        for group in groups:
            if _read(group, name) == old:
                group.update(_changed(group, name, value))


def check_options(
    optimizer: Optimizer, scheduler: LRScheduler | None, space: Mapping[str, Range]
) -> Iterator[str]:
    """Refuse what this optimizer would not take or would ignore. Yields notes."""
    groups = optimizer.param_groups
    known = [key for key in optimizer.defaults if key not in FIXED | READ_ONCE]
    known += [*BETAS] * ("betas" in known)
    cycled = any(getattr(part, "cycle_momentum", False) for part in parts(scheduler))
    for name, allowed in space.items():
        place = f"hyperparameters.space.{name}"
        if name not in known:
            raise InputError(unknown(f"setting of {type(optimizer).__name__}", name, known), place)
        if cycled and name in ("momentum", "betas", "beta1"):
            raise InputError("the scheduler sets it at each step; pass cycle_momentum=False", place)
        for value in allowed.extremes:
            try:
                _build_like(optimizer, _changed(groups[0], name, value))
            except (TypeError, ValueError) as error:
                raise InputError(f"cannot be {value!r}: {error}", place) from None
        if any(_read(group, name) != in_use(groups, name) for group in groups):
            yield (
                f"{name} was varied in the parameter groups that have {in_use(groups, name)};"
                " the others kept their own."
            )


def _read(group: Group, name: str) -> Any:
    value = group["betas"][BETAS[name]] if name in BETAS and name not in group else group[name]
    return (
        value if isinstance(value, Scalar) else torch.as_tensor(value, dtype=torch.float64).tolist()
    )


def _changed(group: Group, name: str, value: Any) -> Group:
    if name in BETAS and name not in group:
        betas = [float(beta) for beta in group["betas"]]
        betas[BETAS[name]] = value
        name, value = "betas", betas
    if name == "betas":
        value = tuple(map(float, value))
    return {name: value}


def _build_like(optimizer: Optimizer, changes: Group) -> None:
    """PyTorch's optimizers check their settings only as they are made."""
    kind: Any = type(optimizer)
    if kind.__module__.startswith("torch.optim."):
        taken = set(inspect.signature(kind).parameters) - FIXED
        given = {key: value for key, value in optimizer.defaults.items() if key in taken}
        kind([torch.zeros(2, 2)], **given | changes)
