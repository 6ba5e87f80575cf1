"""Studies: find the edge of divergence, and measure a step size below it."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from halfstep.optimizers.errors import HalfstepError, InputError
    from halfstep.studies.api import scale, tune
    from halfstep.studies.kinds.scale.result import ScaleResult
    from halfstep.studies.model_api import tune_model
    from halfstep.studies.pruner import DivergencePruner
    from halfstep.studies.results import StudyResult
    from halfstep.studies.spec import Spec

__all__ = [
    "DivergencePruner",
    "HalfstepError",
    "InputError",
    "ScaleResult",
    "Spec",
    "StudyResult",
    "scale",
    "tune",
    "tune_model",
]

_HOMES = {
    "DivergencePruner": "studies.pruner",
    "HalfstepError": "optimizers.errors",
    "InputError": "optimizers.errors",
    "ScaleResult": "studies.kinds.scale.result",
    "Spec": "studies.spec",
    "StudyResult": "studies.results",
    "scale": "studies.api",
    "tune": "studies.api",
    "tune_model": "studies.model_api",
}

if not TYPE_CHECKING:
    # On first use, so that the client and the command line need not load Optuna to read a spec.
    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"halfstep.{_HOMES[name]}"), name)
