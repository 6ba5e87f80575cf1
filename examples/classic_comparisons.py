"""The classic step-size rules side by side, at their textbook settings: tables, and figures.

python examples/classic_comparisons.py [figures.html]
"""

import sys
from pathlib import Path

import numpy as np
from plotly.colors import qualitative
from plotly.subplots import make_subplots

from halfstep.studies import tune

STEPS = 1000
POLYAK_STEPS = 150

rng = np.random.default_rng(0)
inputs = rng.uniform(-1, 1, (50, 1))
line = inputs, 2 * inputs[:, 0] + 1  # An exact fit, so the least loss is 0, as for the others.

SQUARE = {"name": "quadratic", "eigenvalues": [2]}
# Each problem, with its step sizes for a constant step, Adagrad and RMSprop.
PROBLEMS = {
    "x²": (SQUARE, (0.1, 0.2, 0.06)),
    "quadratic": ("quadratic", (0.1, 0.5, 0.15)),
    "least squares": ({"name": "least_squares", "dataset": line}, (0.5, 2.5, 0.5)),
    "Rosenbrock": ("rosenbrock", (0.002, 1, 0.01)),
    "toy network": ("toy_net", (0.75, 1, 0.05)),
    # From x₁ = 1, a whole number of constant steps would land exactly on the kink.
    "kink": ({"name": "kink", "x0": [0.987, 1]}, (0.005, 0.01, 0.01)),
}


def run(problem, optimizer, steps=STEPS):
    return tune({"problem": problem}, kind="run", optimizer=optimizer, steps=steps)


def textbook_runs(problem, step_sizes):
    names = "gd", "adagrad", "rmsprop"
    optimizers = [{"name": n, "step_size": size} for n, size in zip(names, step_sizes, strict=True)]
    optimizers += [{"name": "polyak", "epsilon": 1e-4}, {"name": "line_search"}]
    return {each["name"]: run(problem, each) for each in optimizers}


def polyak(problem, **settings):
    return run(problem, {"name": "polyak", **settings}, POLYAK_STEPS)


def time_to(result, share):
    """The milliseconds after which the loss was first down to this share of its start."""
    trace = result.trace
    below = np.flatnonzero(np.array(trace.loss) <= share * trace.loss[0])
    return f"{trace.seconds[below[0]] * 1e3:.2f} ms, {below[0]} steps" if below.size else "never"


def chatter(result):
    """How far x₁ moves in a step, over the last hundred."""
    return np.abs(np.diff(np.array(result.trace.x)[-101:, 0])).mean()


def table(title, rows):
    columns = list(next(iter(rows.values())))
    print(f"| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for label, cells in rows.items():
        print(f"| {label} | {' | '.join(cells.values())} |")
    print()


def figure(title, results):
    """The loss and the effective step size of each run, and in two variables its path."""
    mapped = all(result.trace.x for result in results.values())
    panels = ["loss", "effective step size", *["path"] * mapped]
    drawn = make_subplots(cols=len(panels), subplot_titles=panels)
    for (name, result), colour in zip(results.items(), qualitative.D3, strict=False):
        trace = result.trace
        curves = [(trace.step, trace.loss), (trace.step, trace.step_size)]
        curves += [np.transpose(trace.x)] if mapped else []
        for panel, (x, y) in enumerate(curves, 1):
            style = {"name": name, "legendgroup": name, "line_color": colour, "mode": "lines"}
            drawn.add_scatter(x=x, y=y, showlegend=panel == 1, row=1, col=panel, **style)
    for panel in 1, 2:
        drawn.update_xaxes(title="step", col=panel)
        drawn.update_yaxes(type="log", exponentformat="e", col=panel)
    # Losses that fall by hundreds of powers of ten would flatten all the others.
    losses = np.concatenate([result.trace.loss for result in results.values()])
    shown = np.log10([max(losses.min(), 1e-12) / 2, losses.max() * 2])
    drawn.update_yaxes(range=shown, col=1)
    if mapped:
        drawn.update_xaxes(title="x₁", col=3).update_yaxes(title="x₂", title_standoff=0, col=3)
    return drawn.update_layout(title=title, template="plotly_white", height=400)


results = {label: textbook_runs(*settings) for label, settings in PROBLEMS.items()}
table(
    f"loss after {STEPS:,} steps",
    {
        label: {name: f"{result.loss:.1e}" for name, result in row.items()}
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

# From afar Adagrad's shrinking steps do not reach the kink, so these runs start beside it.
near = textbook_runs({"name": "kink", "x0": [0.0987, 0.1]}, PROBLEMS["kink"][1])
near = {name: near[name] for name in ("gd", "adagrad", "rmsprop")}
chatters = {name: f"{chatter(result):.1e}" for name, result in near.items()}
table("chatter at the kink", {"mean move of x₁": chatters})

raised = {**SQUARE, "offset": 0.001}
experiments = {
    "Polyak on x²": {"ε = 0": polyak(SQUARE, epsilon=0), "ε = 1e-4": polyak(SQUARE, epsilon=1e-4)},
    "Polyak on x² + 0.001, with f* = 0 and ε = 1e-4": {
        "no cap": polyak(raised, epsilon=1e-4),
        "cap 0.4": polyak(raised, epsilon=1e-4, step_size=0.4),
    },
}
for title, row in experiments.items():
    cells = {
        name: {
            "largest step size": f"{max(result.trace.step_size):.2g}",
            "last step size": f"{result.trace.step_size[-1]:.2g}",
            "worst of the last 100 losses": f"{max(result.trace.loss[-100:]):.2g}",
        }
        for name, result in row.items()
    }
    table(title, cells)

figures = results | {"kink, from beside it": near} | experiments
parts = [
    figure(title, row).to_html(full_html=False, include_plotlyjs=number == 0)
    for number, (title, row) in enumerate(figures.items())
]
page = Path(sys.argv[1] if len(sys.argv) > 1 else "classic_comparisons.html")
head = '<!doctype html><meta charset="utf-8"><title>The classic comparisons</title>'
page.write_text("\n".join([head, *parts]), encoding="utf-8")
print(f"The figures are in {page}.")
