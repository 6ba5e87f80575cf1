"""What the constraints cost, and how many gradients the second-order methods need.

python benchmarks/methods.py
"""

import timeit
from functools import partial

import numpy as np
from scipy import optimize

from halfstep.optimizers import minimize
from halfstep.optimizers.regions import L1Ball
from halfstep.studies import tune

SIDE, RANK = 1000, 5


def completion(share):
    """A noisy matrix of low rank with this share of its entries known, and a ball that suits it."""
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(SIDE, RANK)) @ rng.normal(size=(RANK, SIDE))
    rows, columns = np.nonzero(rng.random(matrix.shape) < share)
    values = matrix[rows, columns] + 0.1 * rng.normal(size=rows.size)
    return {
        "kind": "run",
        "problem": {
            "name": "matrix_completion",
            "dataset": np.column_stack([rows, columns, values]),
        },
        "constraint": {"name": "nuclear_ball", "radius": np.linalg.norm(matrix, "nuc")},
    }


def nuclear_steps():
    print("| 1,000 × 1,000 nuclear ball | projected step | Frank-Wolfe step | ratio |")
    print("|---|--:|--:|--:|")
    for share in 0.02, 0.1, 0.5:
        spec = completion(share)
        gd = {"name": "gd", "step_size": share * SIDE**2}
        projected, moved = (
            tune(spec, optimizer=gd, steps=8),
            tune(spec, optimizer="frank_wolfe", steps=100),
        )
        slow, fast = (run.seconds / run.steps for run in (projected, moved))
        times = f"{slow * 1e3:.0f} ms | {fast * 1e3:.1f} ms | {slow / fast:.1f}"
        print(f"| {share:.0%} of the entries known | {times} |")


def l1_projection():
    print(
        "\n| ℓ1 projection, radius | 10,000 entries | 100,000 | 1,000,000 | 10,000,000 | growth |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    points = [np.random.default_rng(0).normal(size=(1, 10**power)) for power in (4, 5, 6, 7)]
    calls = {
        "1": [partial(L1Ball(1.0).project, x) for x in points],
        "half the norm": [partial(L1Ball(np.abs(x).sum() / 2).project, x) for x in points],
        "(a plain copy)": [x.copy for x in points],
    }
    for label, row in calls.items():
        seconds = [min(timeit.repeat(call, number=1, repeat=9)) for call in row]
        times = " | ".join(f"{each * 1e3:.3g} ms" for each in seconds)
        growth = ", ".join(f"{ratio:.1f}" for ratio in np.divide(seconds[1:], seconds[:-1]))
        print(f"| {label} | {times} | {growth} |")


def rosenbrock():
    print("\n| Rosenbrock, 100 starts | median gradients | worst distance from the minimum |")
    print("|---|--:|--:|")
    starts = np.random.default_rng(0).uniform(-2, 2, (100, 2))
    ours = [minimize("rosenbrock", x, optimizer="bfgs") for x in starts]
    theirs = [optimize.minimize(optimize.rosen, x, jac=optimize.rosen_der) for x in starts]
    for label, runs, counts in (
        ("bfgs", ours, [run.gradient_evaluations for run in ours]),
        ("SciPy's BFGS", theirs, [run.njev for run in theirs]),
    ):
        worst = max(np.abs(np.array(run.x) - 1).max() for run in runs)
        print(f"| {label} | {np.median(counts):g} | {worst:.1e} |")


if __name__ == "__main__":
    nuclear_steps()
    l1_projection()
    rosenbrock()
