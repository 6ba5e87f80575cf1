"""How good the recommendation is, against a dense sweep, on seeds that the study never saw.

Usage: python benchmarks/quality.py [FIRST_SEED]. The seed makes the data and the starts.
"""

import sys

import numpy as np
from workloads import Workload

from halfstep.studies import Spec, tune
from halfstep.studies.driver.context import Context
from halfstep.studies.runners.builtin.runner import LaneRunner
from halfstep.studies.search.tasks import Task

OPTIMIZERS = ["gd", "momentum", "nesterov", "adagrad", "rmsprop", "adam"]
SWEEP = np.geomspace(1e-6, 1e3, 109).tolist()
FRESH_SEEDS = (1001, 1002, 1003)


def problems(seed):
    rng = np.random.default_rng(seed)
    return [
        {"problem": "rosenbrock", "settings": {"x0": rng.uniform(-2, 2, 2).tolist()}},
        {
            "problem": "quadratic",
            "settings": {"eigenvalues": (10 ** rng.uniform(-1, 2, 9)).tolist()},
        },
        {"problem": "kink", "settings": {"x0": rng.uniform(0.5, 2, 2).tolist()}},
        {"problem": "toy_net"},
        {"problem": "least_squares", "rows": 400, "columns": 12},
        {"problem": "least_squares", "rows": 2000, "columns": 12, "batch_size": 8},
        {"problem": "logistic", "rows": 300, "columns": 10},
        {"problem": "logistic", "rows": 2000, "columns": 20, "batch_size": 16},
        {"problem": "absolute", "rows": 300, "columns": 8},
        {"problem": "hinge", "rows": 1000, "columns": 10, "batch_size": 32},
        {"problem": "softmax", "rows": 500, "columns": 8, "batch_size": 32},
        {
            "problem": "mlp",
            "rows": 500,
            "columns": 6,
            "batch_size": 32,
            "settings": {"hidden": [16]},
        },
    ]


def trained(work, data, step_sizes):
    """The progress at each step size on each fresh seed: -inf where the loss was not finite."""
    spec = Spec.parse(work.spec("data"))
    runner = LaneRunner(spec, Context(dataset=lambda name: data))
    seeds = FRESH_SEEDS if work.batch_size else FRESH_SEEDS[:1]
    progress = np.full((len(seeds), len(step_sizes)), -np.inf)
    for row, seed in zip(progress, seeds, strict=True):
        tasks = [Task(k, size, seed, spec.steps) for k, size in enumerate(step_sizes)]
        for task, losses in runner.run(tasks):
            if losses.ending == "complete":
                row[task.number] = losses.start - losses.tail
    return progress


def measure(work):
    """The share of the best progress given up at our answer and at half the edge."""
    data = work.data() if work.rows else None
    result = tune(work.spec(data))
    sizes = [result.recommended, result.gamma_half or result.recommended]
    progress = trained(work, data, sizes + SWEEP)
    with np.errstate(over="ignore"):
        means = progress.mean(axis=0)
    best = means[2:].max()
    diverged = bool((progress[:, 0] < best / 2).any())
    return 1 - means[0] / best, 1 - means[1] / best, diverged, result


def main(seed):
    works = [
        Workload(optimizer=optimizer, seed=seed + index, **fields)
        for index, fields in enumerate(problems(seed))
        for optimizer in OPTIMIZERS
    ]
    rows = [(work, *measure(work)) for work in works]
    halves = [half for _, _, half, _, result in rows if result.gamma_half]
    print("| step size | pairs | within 1% of the best | most given up |\n|---|--:|--:|--:|")
    for label, lost in (("recommended", [row[1] for row in rows]), ("bare γ_div/2", halves)):
        print(
            f"| {label} | {len(lost)} | {np.mean(np.array(lost) <= 0.01):.1%} | {max(lost):.1%} |"
        )
    print(f"\nRecommendations that diverged on a fresh seed: {sum(row[3] for row in rows)}")
    for work, lost, half, _, result in rows:
        if lost > 0.01:
            print(f"- {work.label}: {lost:.1%} at {result.recommended:.3g} (half: {half:.1%})")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
