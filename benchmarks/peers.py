"""What a skilled user would write instead of halfstep: Optuna over a NumPy loop, and jax.vmap.

`python peers.py optuna|jax INDEX FOLDER` runs one in a fresh process and prints its figures.
"""

import json
import math
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from workloads import WORKLOADS

TRIALS, REPORTS = 64, 10
LOW, HIGH = 1e-5, 10.0


def model(work, xp):
    """The start, and the loss and gradient as functions of (x, features, target)."""
    if work.problem == "rosenbrock":

        def gradient(x, a, y):
            valley = x[1] - x[0] * x[0]
            return xp.array([-2 * (1 - x[0]) - 400 * x[0] * valley, 200 * valley])

        def loss(x, a, y):
            return (1 - x[0]) ** 2 + 100 * (x[1] - x[0] ** 2) ** 2

        return np.array(work.settings.get("x0", [-1.2, 1.0])), loss, gradient
    if work.problem == "quadratic":
        scale = xp.array(work.settings["eigenvalues"])
        return np.ones(len(scale)), lambda x, a, y: x @ (scale * x) / 2, lambda x, a, y: scale * x
    return network(work, xp) if work.problem == "mlp" else linear(work, xp)


def linear(work, xp):
    """Linear models. The features end in a column of ones."""

    def shares(z):
        powers = xp.exp(z - z.max(axis=1, keepdims=True))
        return powers / powers.sum(axis=1, keepdims=True)

    def is_class(y):
        return y[:, None] == xp.arange(5)

    row_loss, slope = {
        "least_squares": (lambda z, y: (z - y) ** 2 / 2, lambda z, y: z - y),
        "absolute": (lambda z, y: xp.abs(z - y), lambda z, y: xp.sign(z - y)),
        "logistic": (lambda z, y: xp.logaddexp(0, -y * z), lambda z, y: -y / (1 + xp.exp(y * z))),
        "hinge": (lambda z, y: xp.maximum(0, 1 - y * z), lambda z, y: -y * (y * z < 1)),
        "softmax": (
            lambda z, y: -xp.log((shares(z) * is_class(y)).sum(axis=1)),
            lambda z, y: shares(z) - is_class(y),
        ),
    }[work.problem]
    shape = (work.columns + 1, 5) if work.problem == "softmax" else work.columns + 1
    return (
        np.zeros(shape),
        lambda x, a, y: row_loss(a @ x, y).mean(),
        lambda x, a, y: (slope(a @ x, y).T @ a).T / len(y),
    )


def network(work, xp):
    """One hidden ReLU layer and a squared loss, from the same start as halfstep's."""
    (hidden,), inputs = work.settings["hidden"], work.columns + 1
    rng, cut = np.random.default_rng(0), hidden * inputs
    first = rng.uniform(-1, 1, cut) / math.sqrt(work.columns)
    start = np.concatenate([first, rng.uniform(-1, 1, hidden + 1) / math.sqrt(hidden)])

    def forward(x, a, y):
        active = xp.maximum(a @ x[:cut].reshape(hidden, inputs).T, 0)
        return active, active @ x[cut:-1] + x[-1] - y

    def gradient(x, a, y):
        active, error = forward(x, a, y)
        error = error / len(y)
        back = error[:, None] * x[cut:-1] * (active > 0)
        return xp.concatenate([(back.T @ a).ravel(), error @ active, error.sum(keepdims=True)])

    return start, lambda x, a, y: (forward(x, a, y)[1] ** 2).mean() / 2, gradient


def update(optimizer, xp):
    """One step of torch.optim's rule: (x, m, v) from (x, m, v, gradient, step size, step)."""

    def gd(x, m, v, g, size, k):
        return x - size * g, m, v

    def momentum(x, m, v, g, size, k):
        m = 0.9 * m + g
        return x - size * m, m, v

    def nesterov(x, m, v, g, size, k):
        m = 0.9 * m + g
        return x - size * (g + 0.9 * m), m, v

    def rmsprop(x, m, v, g, size, k):
        v = 0.9 * v + 0.1 * g * g
        return x - size * g / (xp.sqrt(v) + 1e-8), m, v

    def adam(x, m, v, g, size, k):
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
        return x - size / (1 - 0.9**k) * m / (xp.sqrt(v / (1 - 0.999**k)) + 1e-8), m, v

    return {rule.__name__: rule for rule in (gd, momentum, nesterov, rmsprop, adam)}[optimizer]


def prepared(work, features, target):
    """The features with a column of ones, and the rows of each step."""
    if not work.rows:
        return None, None, None
    ones = np.ones((work.rows, 1))
    if work.entries:
        from scipy import sparse

        features = sparse.hstack([features, sparse.csr_array(ones)], format="csr")
    else:
        features = np.hstack([features, ones])
    shape = (work.steps, work.batch_size)
    batches = np.random.default_rng(0).integers(work.rows, size=shape) if work.batch_size else None
    return features, target, batches


def trainer(work, data):
    """A serial run as a generator of (step, loss on all data), ten times a run."""
    a, y, batches = prepared(work, *data)
    (start, loss, gradient), step = model(work, np), update(work.optimizer, np)
    if work.entries and batches is None:
        a = Sparse(a)

    def train(size):
        x, m, v = start, 0.0, 0.0
        for k in range(1, work.steps + 1):
            if batches is None:
                g = gradient(x, a, y)
            else:
                g = gradient(x, a[batches[k - 1]], y[batches[k - 1]])
            x, m, v = step(x, m, v, g, size, k)
            if k % (work.steps // REPORTS) == 0:
                yield k, float(loss(x, a, y))

    return train, float(loss(start, a, y))


class Sparse:
    """A sparse matrix with its transpose made once, not at every step."""

    __array_ufunc__ = None

    def __init__(self, matrix):
        self.matrix, self.transpose = matrix, matrix.T.tocsr()

    def __matmul__(self, other):
        return self.matrix @ other

    def __rmatmul__(self, other):
        return (self.transpose @ other.T).T


@dataclass
class Padded:
    """Sparse rows padded to one length, for jax, whose own sparse arrays are slow to index."""

    places: np.ndarray
    values: np.ndarray
    columns: int

    @classmethod
    def of(cls, matrix):
        counts = np.diff(matrix.indptr)
        filled = np.arange(counts.max()) < counts[:, None]
        places, values = np.zeros(filled.shape, np.int32), np.zeros(filled.shape)
        places[filled], values[filled] = matrix.indices, matrix.data
        return cls(places, values, matrix.shape[1])

    def __getitem__(self, rows):
        return Padded(self.places[rows], self.values[rows], self.columns)

    def __matmul__(self, x):
        return (self.values * x[self.places]).sum(axis=1)

    def __rmatmul__(self, slopes):
        from jax.ops import segment_sum

        terms = self.values * slopes[:, None]
        return segment_sum(terms.ravel(), self.places.ravel(), self.columns)


def with_optuna(work, data, folder):
    """64 random trials on SQLite, each left as soon as its loss is not finite."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    # halfstep is timed with its storage made and its modules loaded, so this is too.
    storage = optuna.storages.RDBStorage(f"sqlite:///{folder}/peer-{time.time_ns()}.db")
    began = time.perf_counter()
    train, start = trainer(work, data)

    def objective(trial):
        for step, loss in train(trial.suggest_float("step_size", LOW, HIGH, log=True)):
            if not math.isfinite(loss):
                return math.inf
            trial.report(loss, step)
        return loss

    study = optuna.create_study(storage=storage, sampler=optuna.samplers.RandomSampler(0))
    with np.errstate(all="ignore"):
        study.optimize(objective, n_trials=TRIALS)
    return {"best": study.best_value, "start": start, "seconds": time.perf_counter() - began}


def with_jax(work, data, folder):
    """One jitted scan, vmapped over 64 step sizes, in float64."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    jax.tree_util.register_dataclass(Padded, ["places", "values"], ["columns"])
    jnp.zeros(1).block_until_ready()
    began = time.perf_counter()
    a, y, batches = prepared(work, *data)
    if work.entries:
        a = Padded.of(a)
    (start, loss, gradient), step = model(work, jnp), update(work.optimizer, jnp)

    def run(size, a, y, batches):
        def one(state, k):
            rows = (a, y) if batches is None else (a[batches[k - 1]], y[batches[k - 1]])
            return step(*state, gradient(state[0], *rows), size, k), None

        zeros = jnp.zeros(start.shape)
        (x, _, _), _ = jax.lax.scan(one, (start, zeros, zeros), jnp.arange(1, work.steps + 1))
        return loss(x, a, y)

    sweep = jax.jit(jax.vmap(run, in_axes=(0, None, None, None)))
    arguments = jax.device_put((np.geomspace(LOW, HIGH, TRIALS), a, y, batches))
    compiled = sweep.lower(*arguments).compile()
    ready = time.perf_counter()
    best = float(np.nanmin(np.asarray(compiled(*arguments))))
    end = time.perf_counter()
    return {"best": best, "seconds": end - began, "compiled_seconds": end - ready}


def load(work, folder):
    if not work.rows:
        return None, None
    if work.entries:
        from scipy import sparse

        return sparse.load_npz(folder / "features.npz"), np.load(folder / "target.npy")
    table = np.load(folder / "data.npy")
    return table[:, :-1], np.ascontiguousarray(table[:, -1])


if __name__ == "__main__":
    peer, work, folder = sys.argv[1], WORKLOADS[int(sys.argv[2])], Path(sys.argv[3])
    run = {"optuna": with_optuna, "jax": with_jax}[peer]
    print(json.dumps(run(work, load(work, folder), folder)))
