"""Logistic regression by SGD, in a script that knows nothing of halfstep.

halfstep tune -- python numpy_script.py --lr {step_size} --seed {seed}
"""

import argparse

import numpy as np

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.1)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

world = np.random.default_rng(0)
features = world.normal(size=(2000, 20))
labels = np.sign(features @ world.normal(size=20) + world.normal(size=2000))

batches = np.random.default_rng(args.seed)
weights = np.zeros(20)
for step in range(500):
    rows = batches.integers(2000, size=64)
    margins = labels[rows] * (features[rows] @ weights)
    print(f"step {step} loss={np.logaddexp(0, -margins).mean():.5f}")
    pull = labels[rows] * np.exp(-np.logaddexp(0, margins))
    weights += args.lr * pull @ features[rows] / len(rows)
