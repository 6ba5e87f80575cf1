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


def classifier(step_size, seed=0):
    """A ReLU network under Adam on 60 rows with wrong labels: it overfits, and then it dies."""
    rng = np.random.default_rng(0)
    features = rng.standard_normal((560, 12))
    labels = features[:, :3].sum(axis=1) > 0
    labels[:60] ^= rng.random(60) < 0.15
    rng = np.random.default_rng(seed)
    weights = [rng.standard_normal((12, 32)) / 4, np.zeros(32), rng.standard_normal(32) / 20]
    moments = [[np.zeros_like(w), np.zeros_like(w)] for w in weights]

    def forward(rows):
        hidden = np.maximum(features[rows] @ weights[0] + weights[1], 0)
        margins = (hidden @ weights[2]) * np.where(labels[rows], 1, -1)
        return hidden, margins, np.logaddexp(0, -margins).mean()

    for step in range(1, 401):
        rows = rng.choice(60, 20, replace=False)
        hidden, margins, loss = forward(rows)
        out = -np.exp(-np.logaddexp(0, margins)) * np.where(labels[rows], 1, -1) / 20
        back = np.outer(out, weights[2]) * (hidden > 0)
        gradients = features[rows].T @ back, back.sum(axis=0), hidden.T @ out
        for weight, gradient, (mean, square) in zip(weights, gradients, moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            rms = np.sqrt(square / (1 - 0.99**step)) + 1e-8
            weight -= step_size * mean / (1 - 0.9**step) / rms
        held_out = {"val_loss": forward(slice(60, None))[2]} if step % 50 == 0 else {}
        yield {"loss": loss, **held_out}


def dying(step_size, edge=0.05):
    """Training that is best at 0.01. Above `edge` it learns only the mean, most of the progress."""
    for step in range(200):
        floor = 24 if step_size > edge else 0.3 + 0.1 * math.log(step_size / 0.01) ** 2
        yield floor + (214 - floor) * math.exp(-min(50 * step_size, 0.7) * step)
