"""Problems, directions, step rules, constraints and the one run loop."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from halfstep.optimizers.api import minimize
    from halfstep.optimizers.results import RunResult

__all__ = ["RunResult", "minimize"]


def __getattr__(name: str) -> object:
    # On first use, so that importing the errors costs no NumPy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'api' if name == 'minimize' else 'results'}"), name)
