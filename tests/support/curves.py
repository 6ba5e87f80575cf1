"""Training functions with known answers."""

import math

import numpy as np


def descent(curvature=1.0, offset=0.0, steps=300):
    """Gradient descent on curvature·x²/2 from 1, whose edge is 2/curvature."""

    def train(step_size):
        x = 1.0
        for _ in range(steps):
            x -= step_size * curvature * x
            yield curvature * x * x / 2 + offset

    return train


def noisy(train, share, seed=0):
    """The same training, with a share of noise on each reported loss."""
    rng = np.random.default_rng(seed)
    return lambda step_size: (
        loss * (1 + share * rng.standard_normal()) for loss in train(step_size)
    )


def decay(step_size):
    """A loss that only falls, and faster at any larger step size."""
    return [math.exp(-min(step_size * k, 700)) for k in range(1, 101)]


def holds(result, edge, slack=0.0):
    """Whether the result's bracket holds `edge`."""
    return result.largest_stable <= edge * (1 + slack) and edge * (1 - slack) <= result.gamma_div


def sgd(report, start="zero", seeds=None, batch=16):
    """Eight epochs of SGD on least squares, reporting each step, epoch, or only the end.

    With `seeds`, a random generator, each call draws its own start and batches.
    """
    rng = np.random.default_rng(0)
    features = rng.standard_normal((512, 10)) * np.linspace(0.3, 2, 10)
    target = features @ rng.standard_normal(10) + 0.5 * rng.standard_normal(512)
    solution = np.linalg.lstsq(features, target)[0]

    def train(step_size):
        draw = seeds or np.random.default_rng(1)
        starts = {"zero": np.zeros(10), "trained": solution + 0.08}
        weights = starts[start] if start in starts else draw.standard_normal(10)
        for _ in range(8):
            losses = []
            for rows in draw.permutation(512).reshape(-1, batch):
                error = features[rows] @ weights - target[rows]
                losses.append(error @ error / (2 * batch))
                weights = weights - step_size * error @ features[rows] / batch
            yield from {"step": losses, "epoch": [np.mean(losses)], "end": []}[report]
        if report == "end":
            yield np.mean((features @ weights - target) ** 2) / 2

    return train
