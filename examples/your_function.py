"""Tune a function that yields its losses: `python your_function.py`."""

import numpy as np

from halfstep.studies import tune

world = np.random.default_rng(0)
features = world.normal(size=(500, 10)) * np.linspace(0.5, 3, 10)
target = features @ world.normal(size=10) + world.normal(size=500)


def train(step_size, seed):
    """Least squares by SGD. Naming `seed` lets halfstep confirm its answer on other batches."""
    batches = np.random.default_rng(seed)
    weights = np.zeros(10)
    for _ in range(300):
        rows = batches.integers(500, size=32)
        errors = features[rows] @ weights - target[rows]
        yield np.mean(errors**2) / 2
        weights -= step_size * errors @ features[rows] / len(rows)


result = tune(train)
print(result.reason)
print(f"Train with {result.recommended:.3g}")
