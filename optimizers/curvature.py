"""An estimate of the edge, from the curvature at the start."""

import numpy as np

from halfstep.optimizers.arrays import Array
from halfstep.optimizers.lanczos import top_eigenpair
from halfstep.optimizers.problems.base import Problem, Rows
from halfstep.optimizers.training import Training

SAMPLE_ROWS = 4096


def guess_edge(training: Training, seed: int) -> float | None:
    """About where divergence begins. For a constant step on a quadratic, it is exact."""
    problem, x = training.problem, training.start
    exact = problem.quadratic and training.batch_size is None
    random = np.random.default_rng(seed)
    # A mini-batch curves more than all the data, and it is what a step sees.
    size = min(training.batch_size or problem.rows, SAMPLE_ROWS)
    rows = None if exact or size == problem.rows else random.choice(problem.rows, size, False)
    with training.computing():
        gradient = problem.gradient(x[None], rows)[0]
        if not gradient.any():
            return None
        length = _safe_length(problem, x, gradient, rows, random, exact)
        guess = training.optimizer.edge(length, gradient)
    return float(guess) if 0 < guess < np.inf else None


def _safe_length(
    problem: Problem,
    x: Array,
    gradient: Array,
    rows: Rows,
    random: np.random.Generator,
    exact: bool,
) -> float:
    """One over the largest curvature, or where there is none, the step that would end the loss."""
    # Variables with no gradient are left out: on a quadratic they never move, so never diverge.
    start = gradient / np.abs(gradient).max() + random.normal(0, 0.3, x.size) * (gradient != 0)
    largest, _ = top_eigenpair(
        lambda vector: problem.curvature(x, vector[None], rows)[0],
        start,
        tolerance=1e-4 if exact else 0.05,
        most_products=60 if exact else 12,
    )
    ending = float(np.abs(problem.loss(x[None], rows)[0]) / (gradient @ gradient))
    if largest > 0:
        # Between kinks only a penalty curves, which may say nothing of the loss's own scale.
        return min(1 / largest, ending) if problem.rows and not problem.smooth else 1 / largest
    return ending if problem.rows else float((1 + np.abs(x).max()) / np.abs(gradient).max())
