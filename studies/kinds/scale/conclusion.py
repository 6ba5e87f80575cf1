"""Whether the studies bear a prediction, and the words that say why."""

from collections.abc import Callable, Iterator
from decimal import ROUND_FLOOR, Context
from typing import Any

import numpy as np

from halfstep.studies.kinds.scale.forecast import Forecast
from halfstep.studies.kinds.scale.result import NoPrediction, TrendPoint
from halfstep.studies.settings.code import CodeProblem
from halfstep.studies.settings.scale import Scale
from halfstep.studies.spec import Spec

FURTHEST, SPANS = 32, 3
"""How far the target may lie past the largest size: as a factor, and in lengths of the ladder."""
OFF_LINE, MISSED = 1.25, 3.0
"""Octaves by which sizes disagree: one against its two neighbours, and the largest left out."""
UNSURE, HOPELESS = 1.5, 2.5
"""Standard errors in octaves: past the first the range often misses, and past the second mostly."""
CLEAR_SLOPE = 0.1
POINTS = 16


def check_reach(scale: Scale) -> None:
    """Spend no run on a target that no ladder of these sizes could predict."""
    reach = min(FURTHEST, (scale.sizes[-1] / scale.sizes[0]) ** SPANS)
    if (times := scale.to / scale.sizes[-1]) > reach * (1 + 1e-9):
        raise NoPrediction(
            "too_far",
            f"{scale.label(scale.to)} is too far: it is {round(times, 1):,g} times the largest"
            f" size, and these sizes reach {reach:.3g} times, so nothing was run. Add a size"
            " nearer to it.",
        )


def prediction(spec: Spec, scale: Scale, forecast: Forecast) -> dict[str, Any]:
    """The fields of a result that predicts. Raises `NoPrediction` if the sizes do not allow it."""
    _check_agreement(scale, forecast)
    error = forecast.best.at(scale.to).error
    if error > HOPELESS:
        raise NoPrediction(
            "too_far",
            f"{scale.label(scale.to)} is too far for what these sizes show: the best step size"
            f" there could be off by a factor {2**error:.2g} or more. Add a size nearer to it.",
        )
    sizes = [*np.geomspace(scale.sizes[0], scale.to, POINTS)[:-1].tolist(), scale.to]
    trend = [forecast.point(size) for size in sizes]
    trend[-1] = _changed(trend[-1], _rounded_down)
    low, high = spec.search.bounds
    trend = [_changed(point, lambda rate: min(max(rate, low), high)) for point in trend]
    edge, end = forecast.edge(scale.to), trend[-1]
    return {
        "outcome": "predicted",
        "predicted": end.step_size,
        "low": end.low,
        "high": end.high,
        "exponent": round(forecast.best.slope, 2) + 0.0,
        "predicted_edge": edge,
        "trend": trend,
        "reason": _reason(scale, forecast),
        "notes": list(_doubts(spec, scale, forecast)),
    }


def _check_agreement(scale: Scale, forecast: Forecast) -> None:
    at, (places, errors) = np.log2(forecast.sizes), np.array(forecast.bottoms).T
    lower = (at[2:] - at[1:-1]) / (at[2:] - at[:-2])
    off = places[1:-1] - lower * places[:-2] - (1 - lower) * places[2:]
    chance = np.linalg.norm([errors[1:-1], lower * errors[:-2], (1 - lower) * errors[2:]], axis=0)
    bent = np.any(np.abs(off) > np.maximum(OFF_LINE, 2 * chance))
    if bent or forecast.left_out().factor > 2**MISSED:
        found = ", ".join(f"{2**p:.2g} at {s}" for p, s in zip(places, scale.sizes, strict=True))
        raise NoPrediction(
            "disagree",
            f"The sizes disagree: no trend in {scale.over} fits the best step sizes, which are"
            f" about {found}. Try larger sizes, or longer runs.",
        )


def _changed(point: TrendPoint, change: Callable[[float], float]) -> TrendPoint:
    rates = point.model_dump(exclude={"size"})
    return point.model_copy(update={name: change(rate) for name, rate in rates.items()})


def _rounded_down(step_size: float) -> float:
    """To the two digits that a person would type, and never nearer to the edge."""
    return float(Context(2, ROUND_FLOOR).create_decimal(repr(step_size)))


def _reason(scale: Scale, forecast: Forecast) -> str:
    slope, span = forecast.best.slope, f"From {scale.label(scale.sizes[0])} to {scale.sizes[-1]}"
    if abs(slope) < CLEAR_SLOPE:
        trend = f"{span} the best step size shows no clear trend."
    else:
        way = "rises" if slope > 0 else "falls"
        trend = f"{span} the best step size {way} as {scale.over} to the power {slope:.2f}."
        trend += " Such a rise tends to level off, so only part of it is carried on." * (slope > 0)
    if forecast.best.at(scale.to).place > forecast.ceiling(scale.to):
        return f"{trend} The prediction is held under half the predicted edge, with a margin."
    return f"{trend} The prediction leans low, since too high costs more than too low."


def _doubts(spec: Spec, scale: Scale, forecast: Forecast) -> Iterator[str]:
    if forecast.best.at(scale.to).error > UNSURE and not scale.check:
        yield (
            "The trend is uncertain, so the best step size may well lie outside the range."
            " Add a larger size, or check the prediction."
        )
    # Code that is not seeded can ignore its size, and yet never give the same losses twice.
    scores = [study.score.at_recommended for study in forecast.studies if study.score]
    depth = min(np.ptp([score for _, score in study.curve]) for study in forecast.studies)
    alike = abs(forecast.best.slope) < CLEAR_SLOPE and np.ptp(scores) < depth / 20
    if alike and isinstance(spec.problem, CodeProblem):
        yield f"All sizes score about the same. Check that the code uses {scale.over}."
