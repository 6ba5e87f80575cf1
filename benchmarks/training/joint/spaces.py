"""What is varied in each task, and the values that its author had typed."""

from typing import Any, NamedTuple


class Space(NamedTuple):
    ranges: dict[str, dict[str, Any]]
    """As halfstep's `hyperparameters.space`."""
    fixed: dict[str, int]


def _log(low: float, high: float, current: float) -> dict[str, Any]:
    return {"low": low, "high": high, "log": True, "current": current}


def _even(low: float, high: float, current: float) -> dict[str, Any]:
    return {"low": low, "high": high, "current": current}


def _among(values: list[float], current: float) -> dict[str, Any]:
    return {"values": values, "current": current}


TUNED = {
    "bag_of_words": Space(
        {"weight_decay": _log(1e-6, 0.1, 1e-5), "dropout": _even(0.0, 0.8, 0.0)}, {"steps": 512}
    ),
    "diabetes": Space(
        {
            "weight_decay": _log(1e-5, 1.0, 1e-4),
            "dropout": _even(0.0, 0.6, 0.0),
            "momentum": _even(0.0, 0.95, 0.0),
        },
        {"steps": 800},
    ),
    "diffusion": Space(
        {
            "weight_decay": _log(1e-4, 1.0, 0.01),
            "warmup": _among([0, 25, 100, 250], 25),
            "beta1": _even(0.5, 0.98, 0.9),
            "beta2": _among([0.9, 0.99, 0.999], 0.999),
        },
        {"steps": 480},
    ),
}
UNSEEN = {
    "gcn": Space(
        {
            "weight_decay": _log(1e-6, 0.1, 5e-4),
            "dropout": _even(0.0, 0.9, 0.5),
            "width": _among([8, 16, 32, 64], 16),
        },
        {},
    ),
    "forecaster": Space(
        {
            "weight_decay": _log(1e-6, 0.1, 1e-4),
            "momentum": _even(0.0, 0.98, 0.9),
            "rise": _even(0.0, 0.6, 0.3),
        },
        {},
    ),
    "signals": Space(
        {
            "weight_decay": _log(1e-6, 0.1, 1e-5),
            "dropout": _even(0.0, 0.7, 0.25),
            "decay": _even(0.5, 1.0, 0.7),
            "width": _among([8, 16, 32], 16),
        },
        {},
    ),
    "deep_mlp": Space(
        {"weight_decay": _log(1e-6, 0.1, 1e-4), "dropout": _even(0.0, 0.5, 0.1)}, {"steps": 640}
    ),
    "seq2seq": Space(
        {"warmup": _among([2, 8, 24, 64], 24), "width": _among([24, 48, 72], 48)}, {"steps": 96}
    ),
}
"""A task moves to `TUNED` once its results have shaped the joint search."""
SPACES = TUNED | UNSEEN
