"""The classic step-size rules side by side, on six small problems, at their textbook settings.

python examples/classic_comparisons.py
"""

import numpy as np

from halfstep.studies import tune

STEPS = 1000

rng = np.random.default_rng(0)
inputs = rng.uniform(-1, 1, (50, 1))
line = inputs, 2 * inputs[:, 0] + 1  # An exact fit, so the least loss is 0, as for the others.

# Each problem, with its step sizes for a constant step, Adagrad and RMSprop.
PROBLEMS = {
    "x²": ({"name": "quadratic", "eigenvalues": [2]}, (0.1, 0.2, 0.06)),
    "quadratic": ("quadratic", (0.1, 0.5, 0.15)),
    "least squares": ({"name": "least_squares", "dataset": line}, (0.5, 2.5, 0.5)),
    "Rosenbrock": ("rosenbrock", (0.002, 1, 0.01)),
    "toy network": ("toy_net", (0.75, 1, 0.05)),
    "kink": ("kink", (0.005, 0.01, 0.01)),
}


def runs(problem, step_sizes):
    names = "gd", "adagrad", "rmsprop"
    optimizers = [{"name": n, "step_size": size} for n, size in zip(names, step_sizes, strict=True)]
    optimizers += [{"name": "polyak", "epsilon": 1e-4}, {"name": "line_search"}]
    spec = {"kind": "run", "problem": problem, "steps": STEPS}
    return {each["name"]: tune(spec, optimizer=each) for each in optimizers}


def time_to(run, share):
    """The milliseconds after which the loss was first down to this share of its start."""
    trace = run.trace
    below = np.flatnonzero(np.array(trace.loss) <= share * trace.loss[0])
    return f"{trace.seconds[below[0]] * 1e3:.2f} ms, {below[0]} steps" if below.size else "never"


def chatter(run):
    """How far x₁ moves in a step, over the last hundred."""
    return np.abs(np.diff(np.array(run.trace.x)[-101:, 0])).mean()


def table(title, rows):
    columns = list(next(iter(rows.values())))
    print(f"| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for label, cells in rows.items():
        print(f"| {label} | {' | '.join(cells.values())} |")
    print()


results = {label: runs(*settings) for label, settings in PROBLEMS.items()}
table(
    f"loss after {STEPS:,} steps",
    {
        label: {name: f"{run.loss:.1e}" for name, run in row.items()}
        for label, row in results.items()
    },
)
table(
    "to a thousandth of the first loss",
    {
        label: {name: time_to(row[name], 1e-3) for name in ("polyak", "line_search")}
        for label, row in results.items()
    },
)
# From (1, 1) Adagrad's shrinking steps do not reach the kink, so these runs start beside it.
near = runs({"name": "kink", "x0": [0.1, 0.1]}, PROBLEMS["kink"][1])
chatters = {name: f"{chatter(near[name]):.1e}" for name in ("gd", "adagrad", "rmsprop")}
table("chatter at the kink", {"mean move of x₁": chatters})
