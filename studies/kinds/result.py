"""The result of a job of any kind."""

from collections.abc import Mapping
from typing import Any

from halfstep.optimizers.results import RunResult
from halfstep.studies.kinds.compare.result import CompareResult
from halfstep.studies.kinds.scale.result import ScaleResult
from halfstep.studies.results import StudyResult

Result = StudyResult | RunResult | CompareResult | ScaleResult


def read_result(stored: Mapping[str, Any]) -> Result:
    """A job's result from its JSON. Fields that an earlier release did not store take defaults."""
    if stored["kind"] == "compare":
        return CompareResult.model_validate(stored)
    if stored["kind"] == "scale":
        return ScaleResult.model_validate(stored)
    if stored["kind"] == "run":
        return RunResult.model_validate(stored)
    return StudyResult.model_validate(stored)


def has_answer(result: Mapping[str, Any]) -> bool:
    """Whether a job's result, as JSON, is one that can be used."""
    if result["kind"] == "run":
        return bool(result["stop_reason"] != "diverged")
    if result["kind"] == "scale":
        return result["recommended" if result["checked"] else "predicted"] is not None
    if result["kind"] == "study":  # An optimizer that needs no step size answers with a setting.
        return result["recommended"] is not None or result["loss"]["at_recommended"] is not None
    return result.get("best") is not None
