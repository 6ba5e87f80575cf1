"""Holds `compare` to a dense sweep of each step size, and to its own order from a moved start.

python -m benchmarks.comparisons [problem ...]
"""

import sys
from itertools import permutations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from halfstep.optimizers.lanes import Lanes
from halfstep.studies import Spec, tune
from halfstep.studies.runners.builtin.runner import LaneRunner
from halfstep.studies.runners.site import Site

STEPS = 300
STEP_SIZES = 2.0 ** np.arange(-15, 8, 1 / 48)
NEIGHBOURS = 5
"""A step size is robust if all within 3% of it do as well."""


def formula(expression, *x0):
    return {"name": "formula", "expression": expression, "x0": list(x0)}


PROBLEMS = {
    "quadratic": {"problem": {"name": "quadratic", "x0": [1, 1]}},
    "steep": {"problem": {"name": "quadratic", "eigenvalues": [1, 7, 100], "x0": [2, -1, 0.5]}},
    "rosenbrock": {"problem": {"name": "rosenbrock", "x0": [-1.2, 1]}},
    "kink": {"problem": {"name": "kink", "x0": [1, 1]}},
    "toy_net": {"problem": {"name": "toy_net", "x0": [2, -0.5]}},
    "quartic": {"problem": formula("(x1 - 1)^4 + (x1 + 2*x2)^2", 3, 1)},
    "box": {
        "problem": formula("abs(x1) + x2^2", 1, 1),
        "constraint": {"name": "box", "low": 0.25, "high": 2},
    },
    "simplex": {"problem": {"name": "quadratic", "x0": [0.1, 0.2, 0.7]}, "constraint": "simplex"},
    "l2_ball": {"problem": {"name": "rosenbrock", "x0": [-0.5, 0.5]}, "constraint": "l2_ball"},
    "l1_ball": {
        "problem": formula("(x1 - 1)^2 + 5*(x2 - 0.6)^2", -0.4, -0.3),
        "constraint": "l1_ball",
    },
}


def arrivals(spec, optimizer, target):
    """The steps to `target` at each step size, if the run is still there in its last hundredth."""
    training = LaneRunner(Spec.parse({**spec, "optimizer": optimizer}), Site()).training
    lanes, batches = Lanes.at(training.start, STEP_SIZES), training.batches(0)
    first, stays = np.full(len(STEP_SIZES), np.inf), np.full(len(STEP_SIZES), True)
    there, moving = ~stays, np.arange(len(STEP_SIZES))
    with np.errstate(all="ignore"):
        for step in range(1, spec["steps"] + 1):
            if moving.size:
                lengths = training.method.advance(lanes, step, batches)
                there[moving] = training.problem.loss(lanes.point) <= target
                # A line search that has stalled stays where it is.
                going = np.flatnonzero(lengths)
                lanes, moving = lanes.take(going), moving[going]
            first[there] = np.minimum(first[there], step)
            stays &= there | (step < 0.99 * spec["steps"])
    return sliding_window_view(np.where(stays, first, np.inf), NEIGHBOURS).max(axis=1)


def ratios(spec, result):
    """Each tuned method's steps over the fewest that a sweep finds.

    The first figure asks a step size to be robust from this start, and the second also from two
    that are moved by 1%. A run that never arrives counts as needing one step more than it had.
    """
    never, found = spec["steps"] + 1, {}
    labels = [entry.label for entry in result.ranking]
    for entry in result.ranking:
        # Polyak's rule without a cap stands for its sweep, unless a cap did better.
        if entry.study or (entry.label == "polyak" and "polyak (tuned cap)" not in labels):
            starts = spec, moved(spec, 0.01), moved(spec, -0.01)
            swept = np.array([arrivals(s, entry.optimizer, result.target_loss) for s in starts])
            fewest = np.minimum([swept[0].min(), swept.max(axis=0).min()], never)
            found[entry.label] = (entry.steps_to_target or never) / fewest
    return found


def moved(spec, share=0.03):
    x0 = [value * (1 + share * (-1) ** k) for k, value in enumerate(spec["problem"]["x0"])]
    return {**spec, "problem": {**spec["problem"], "x0": x0}}


def swaps(*results):
    """The pairs of methods that two comparisons put in opposite orders."""
    one, other = ({e.label: e.rank or np.inf for e in result.ranking} for result in results)
    pairs = permutations(sorted(one.keys() & other.keys()), 2)
    return [(a, b) for a, b in pairs if one[a] < one[b] and other[a] > other[b]]


if __name__ == "__main__":
    print("| problem | methods | ranks | worst ratio | with moved starts | swaps |")
    print("|---|--:|--:|---|---|---|")
    for name in sys.argv[1:] or PROBLEMS:
        spec = {**PROBLEMS[name], "steps": STEPS}
        result, again = (tune(each, kind="compare") for each in (spec, moved(spec)))
        found = ratios(spec, result)
        worst = (max((pair[k], label) for label, pair in found.items()) for k in (0, 1))
        cells = [name, len(result.ranking), len({entry.rank for entry in result.ranking})]
        cells += [f"{ratio:.2f}" + f" ({label})" * int(ratio > 1) for ratio, label in worst]
        cells += [", ".join(map("/".join, swaps(result, again))) or "none"]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
