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
