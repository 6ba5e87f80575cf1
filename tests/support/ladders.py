"""Training whose best step size and edge are known at every size."""

import math

import numpy as np


def power(exponent, at_32=0.01):
    return lambda size: at_32 * (size / 32) ** exponent


def listed(*step_sizes):
    """At the sizes 32, 64, 128 and so on."""
    return lambda size: step_sizes[round(math.log2(size / 32))]


def valley(best, edge=None, noise=0.0, seed=0, calls=None, points=64):
    """The loss ends lowest at `best(width)`, and is NaN from `edge(width)`, or 12 times that.

    The valley is a hyperbola in the logarithm, which is none of the shapes that the fit tries.
    """

    def train(step_size, width=32):
        if calls is not None:
            calls.append((width, step_size))
        octaves = math.log2(step_size / best(width))
        height = (math.hypot(octaves, 1.5) - 1.5) * (0.5 if octaves > 0 else 0.3)
        rng = np.random.default_rng([seed, int(width), int(abs(octaves) * 1000)])
        floor = 1 + 8 / width + noise * rng.standard_normal()
        end = 6 - (6 - floor) * math.exp(-height / 4) * min(2 ** (octaves + 12), 1)
        for step in range(points):
            loss = end + (6 - end) * (1 - step / (points - 1)) ** 4
            if step > 2 and step_size >= (edge(width) if edge else 12 * best(width)):
                loss = math.nan
            yield {"loss": loss, "val_loss": loss + 0.1 * (6 - loss)}

    return train
