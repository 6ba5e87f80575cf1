"""One small, seeded case of every built-in problem and constraint."""

import numpy as np
from scipy import sparse

from halfstep.studies.driver.context import Context
from halfstep.studies.runners.builtin.runner import LaneRunner
from halfstep.studies.runners.builtin.single_run import run_once
from halfstep.studies.spec import Spec


def table(target, rows=60, columns=4, seed=0):
    """Features, and a target that depends on them: a `number`, a `sign` or one of three classes."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, columns)) + 0.3
    scores = features @ rng.normal(size=(columns, 3)) + rng.normal(size=(rows, 3))
    targets = {"number": scores[:, 0], "sign": np.sign(scores[:, 0]), "class": scores.argmax(1)}
    return features, targets[target] * 1.0


def sparse_table(rows=300, columns=80, density=0.05):
    rng = np.random.default_rng(1)
    features = sparse.random_array((rows, columns), density=density, rng=rng, format="csr")
    return features, np.sign(features @ rng.normal(size=columns) + rng.normal(0, 0.1, rows))


def entries(side=5, count=18):
    """Some entries of a matrix of rank 1, with the whole diagonal among them."""
    rng = np.random.default_rng(2)
    matrix = np.outer(*rng.normal(size=(2, side)))
    cells = np.union1d(np.arange(side) * (side + 1), rng.choice(side * side, count, False))
    return np.column_stack([*np.divmod(cells, side), matrix.ravel()[cells]])


def runner(problem, data=None, **fields):
    """A runner for a problem whose data, if it has any, is in memory."""
    if data is not None:
        problem = {
            "dataset": "data",
            **({"name": problem} if isinstance(problem, str) else problem),
        }
    spec = Spec.parse({"problem": problem, **fields})
    return LaneRunner(spec, Context(dataset=lambda name: data))


def run(problem, data=None, **fields):
    return run_once(runner(problem, data, kind="run", **fields))


PROBLEMS = {
    "quadratic": ({"name": "quadratic", "eigenvalues": [0.5, 2, 7], "offset": 3}, None),
    "rosenbrock": ({"name": "rosenbrock", "x0": [-1.2, 1, 0.5]}, None),
    "kink": ({"name": "kink"}, None),
    "toy_net": ({"name": "toy_net"}, None),
    "formula": ({"name": "formula", "expression": "max(x1, 2*x2, -x1-x2) + abs(x1-3)"}, None),
    "nearest_psd": ({"name": "nearest_psd"}, None),
    "least_squares": ({"name": "least_squares"}, table("number")),
    "least_squares, penalised": ({"name": "least_squares", "l2": 0.3, "l1": 0.1}, table("number")),
    "least_squares, ridge": ({"name": "least_squares", "l2": 0.3}, table("number")),
    "absolute": ({"name": "absolute"}, table("number")),
    "logistic": ({"name": "logistic", "l2": 0.01}, table("sign")),
    "logistic, sparse": ({"name": "logistic", "intercept": False}, sparse_table()),
    "hinge": ({"name": "hinge"}, table("sign")),
    "hinge, penalised": ({"name": "hinge", "l1": 0.01}, table("sign")),
    "softmax": ({"name": "softmax", "l2": 0.1}, table("class")),
    "softmax, sparse": ({"name": "softmax"}, sparse_table()),
    "mlp": ({"name": "mlp", "hidden": [5, 3], "l2": 0.01}, table("class")),
    "mlp, tanh": ({"name": "mlp", "hidden": [1], "activation": "tanh"}, table("number")),
    "mlp, sparse": ({"name": "mlp", "hidden": 3}, sparse_table()),
    "matrix_completion": ({"name": "matrix_completion"}, entries()),
}
NOT_CONVEX = {"rosenbrock", "toy_net", "mlp", "mlp, tanh", "mlp, sparse"}

CONSTRAINTS = {
    "l2_ball": {"radius": 1.5},
    "linf_ball": {"radius": 0.4},
    "l1_ball": {"radius": 2.0},
    "simplex": {"radius": 2.0},
    "nuclear_ball": {"radius": 1.5},
    "box": {"low": -0.5, "high": [0.1 * k for k in range(9)]},
    "psd_cone": {},
    "spectrahedron": {"trace": 2.0},
}
"""Each is sized for a 3 × 3 matrix."""
