"""The optimizers and constraints that a spec can name."""

from halfstep.optimizers.constraints import CONSTRAINTS, Constraint
from halfstep.optimizers.recipes import proximal, scheduled, self_scaling
from halfstep.optimizers.recipes.base import Optimizer
from halfstep.optimizers.settings import Choice

__all__ = ["CONSTRAINTS", "OPTIMIZERS", "Constraint", "Optimizer"]

OPTIMIZERS: Choice[Optimizer] = Choice(
    "optimizer",
    scheduled.Gd,
    scheduled.Momentum,
    scheduled.Nesterov,
    scheduled.Adagrad,
    scheduled.Rmsprop,
    scheduled.Adam,
    scheduled.AdamW,
    proximal.Fista,
    self_scaling.Polyak,
    self_scaling.Armijo,
    self_scaling.LineSearch,
    self_scaling.Newton,
    self_scaling.Bfgs,
    self_scaling.FrankWolfe,
    default="gd",
)
